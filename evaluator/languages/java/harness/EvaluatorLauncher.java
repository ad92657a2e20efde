import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Supplier;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * EvaluatorLauncher KEY REPORT CLASS...: runs the classes and writes a signed report (see reports.py).
 * No static field leads to the key, so reflection does not find it.
 */
public final class EvaluatorLauncher implements TestExecutionListener {
    private final EvaluatorReport report;

    private EvaluatorLauncher(EvaluatorReport report) {
        this.report = report;
    }

    public static void main(String[] arguments) throws Exception {
        var launcher = new EvaluatorLauncher(new EvaluatorReport(arguments[0], arguments[1]));
        var request = LauncherDiscoveryRequestBuilder.request();
        for (int i = 2; i < arguments.length; i++) {
            request.selectors(DiscoverySelectors.selectClass(arguments[i]));
        }
        Supplier<?> watcher = watchAssertJ();
        LauncherFactory.create().execute(request.build(), launcher);
        if (watcher != null && watcher.get() instanceof String how) launcher.report.write("", "tampered", how);
        launcher.report.write("", "finished", "");
        // Threads that a solution left running must not hold up the verdict.
        System.exit(0);
    }

    /** Null if the exercise has no AssertJ, or one that is built differently. */
    private static Supplier<?> watchAssertJ() {
        try {
            return (Supplier<?>) Class.forName("EvaluatorAssertJ").getConstructor().newInstance();
        } catch (ReflectiveOperationException absent) {
            return null;
        }
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) write(test, "started", "");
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
        report.write(name.toString(), outcome, message);
    }

    private static String describe(Throwable error) {
        var text = new StringBuilder();
        for (int depth = 0; error != null && depth < 3; error = error.getCause(), depth++) {
            text.append(depth == 0 ? "" : "Caused by: ").append(error).append('\n');
            for (String frame : frames(error)) text.append("  ").append(frame).append('\n');
        }
        return text.toString();
    }

    /** Those of the solution and the tests, each once. */
    private static List<String> frames(Throwable error) {
        var counts = new LinkedHashMap<StackTraceElement, Integer>();
        var trace = error.getStackTrace();
        for (int i = trace.length - 1; i >= 0; i--) counts.put(trace[i], counts.getOrDefault(trace[i], 0) + 1);
        var frames = new ArrayList<String>();
        boolean recursing = false;
        for (var entry : counts.entrySet()) {
            var frame = entry.getKey();
            if (frame.getModuleName() != null || frame.getClassName().matches("org\\.(junit|assertj)\\..*|Evaluator(Launcher|AssertJ)")) continue;
            boolean repeats = entry.getValue() > 2;
            // Where exactly the stack ran out differs from run to run.
            if (recursing && !repeats && error instanceof StackOverflowError) continue;
            recursing |= repeats;
            frames.add("at ".concat(frame.toString()).concat(repeats ? " [repeated]" : ""));
        }
        Collections.reverse(frames);
        if (frames.size() > 9) {
            frames.subList(5, frames.size() - 3).clear();
            frames.add(5, "...");
        }
        return frames;
    }
}
