import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** EvaluatorLauncher REPORT CLASS...: runs the classes and writes one JSON line for each test. */
public final class EvaluatorLauncher implements TestExecutionListener {
    private final PrintStream report;

    private EvaluatorLauncher(PrintStream report) {
        this.report = report;
    }

    public static void main(String[] arguments) throws Exception {
        var request = LauncherDiscoveryRequestBuilder.request();
        for (int i = 1; i < arguments.length; i++) {
            request.selectors(DiscoverySelectors.selectClass(arguments[i]));
        }
        var report = new PrintStream(new FileOutputStream(arguments[0]), true, StandardCharsets.UTF_8);
        LauncherFactory.create().execute(request.build(), new EvaluatorLauncher(report));
        // Threads that a solution left running must not hold up the verdict.
        System.exit(0);
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        write(test, "skipped", reason);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String message = result.getThrowable().map(EvaluatorLauncher::describe).orElse("");
        switch (result.getStatus()) {
            case FAILED -> write(test, "failed", message);
            case ABORTED -> write(test, "skipped", message);
            default -> {
                if (test.isTest()) write(test, "passed", "");
            }
        }
    }

    private void write(TestIdentifier test, String outcome, String message) {
        var name = new StringBuilder(test.getDisplayName());
        if (test.getSource().orElse(null) instanceof MethodSource method) {
            name = new StringBuilder(method.getClassName()).append('.').append(method.getMethodName());
        }
        var line = new StringBuilder("[").append(quoted(name.toString())).append(',');
        report.println(line.append(quoted(outcome)).append(',').append(quoted(message)).append(']'));
    }

    private static String describe(Throwable error) {
        var text = new StringBuilder();
        for (int depth = 0; error != null && depth < 3; error = error.getCause(), depth++) {
            text.append(depth == 0 ? "" : "Caused by: ").append(error).append('\n');
            int shown = 0;
            for (var frame : error.getStackTrace()) {
                boolean ours = frame.getModuleName() == null
                        && !frame.getClassName().matches("org\\.(junit|assertj)\\..*|EvaluatorLauncher");
                if (ours && shown++ < 5) text.append("  at ").append(frame).append('\n');
            }
        }
        return text.toString();
    }

    private static String quoted(String text) {
        String cut = text.substring(0, Math.min(text.length(), 20_000));
        String escaped = cut.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
        return "\"".concat(escaped).concat("\"");
    }
}
