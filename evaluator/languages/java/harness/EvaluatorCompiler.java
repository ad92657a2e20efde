import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** For each list of arguments in the pipe `ask`, runs javac and writes its exit code to `answer`. */
public final class EvaluatorCompiler {
    public static void main(String[] unused) throws Exception {
        var javac = ToolProvider.getSystemJavaCompiler();
        while (true) {
            String[] arguments = Files.readAllLines(Path.of("ask")).toArray(String[]::new);
            int code;
            try (var log = new PrintStream("job/log", StandardCharsets.UTF_8)) {
                code = javac.run(null, log, log, arguments);
            }
            Files.writeString(Path.of("answer"), Integer.toString(code));
        }
    }
}
