import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Writes a signed report (see reports.py), from the launcher or from Gradle's own process. */
public final class EvaluatorReport {
    private final MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
    private final FileOutputStream report;
    private final byte[] key;
    private int records;

    public EvaluatorReport(String keyFile, String reportFile) throws Exception {
        key = Files.readAllBytes(Path.of(keyFile));
        Files.delete(Path.of(keyFile));
        report = new FileOutputStream(reportFile, true);
    }

    public synchronized void write(String name, String outcome, String message) {
        var text = new StringBuilder().append(records++).append(" [").append(quoted(name)).append(',');
        text.append(quoted(outcome)).append(',').append(quoted(message)).append(']');
        byte[] signature = keyed(0x5c, keyed(0x36, text.toString().getBytes(StandardCharsets.UTF_8)));
        text.insert(0, ' ').insert(0, HexFormat.of().formatHex(signature)).append('\n');
        try {
            report.write(text.toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Half of an HMAC. The JDK's own takes longer to load than most tests take to run. */
    private byte[] keyed(int pad, byte[] text) {
        for (byte each : key) sha256.update((byte) (each ^ pad));
        return sha256.digest(text);
    }

    private static String quoted(String text) {
        String cut = text.substring(0, Math.min(text.length(), 20_000));
        String escaped = cut.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
        return "\"".concat(escaped).concat("\"");
    }
}
