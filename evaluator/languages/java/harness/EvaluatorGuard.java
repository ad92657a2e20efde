import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;

/**
 * An agent for the JVMs in which Maven and Gradle run tests. Its folder has the lists `hidden`, of
 * the tests' sources, and the project's `classes`. It writes what it finds to `found`, and to the
 * standard error, from where a solution can't take it back.
 */
public final class EvaluatorGuard extends Thread implements ClassFileTransformer {
    private static final List<String> ASSERTIONS = Arrays.asList(
            "org.junit.Assert", "org.junit.jupiter.api.Assertions", "org.testng.Assert", "junit.framework.Assert");

    private final String folder;
    private final Instrumentation instrumentation;
    private final List<String> classes;
    private final FileOutputStream found;

    private EvaluatorGuard(String folder, Instrumentation instrumentation) throws IOException {
        this.folder = folder;
        this.instrumentation = instrumentation;
        classes = lines("classes");
        found = new FileOutputStream(new File(folder, "found"), true);
    }

    public static void premain(String folder, Instrumentation instrumentation) throws IOException {
        if (!System.getProperty("sun.java.command", "").matches("(?s)\\S*surefire\\S*[bB]ooter.*|.*Gradle Test Executor.*")) return;
        EvaluatorGuard guard = new EvaluatorGuard(folder, instrumentation);
        // Other modules may have yet to be compiled.
        String own = new File("src/test").getAbsolutePath().concat("/");
        for (String path : guard.lines("hidden")) if (path.startsWith(own)) new File(path).delete();
        instrumentation.addTransformer(guard);
        Runtime.getRuntime().addShutdownHook(guard);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> again, ProtectionDomain domain, byte[] code) {
        boolean framework = name != null && (name.startsWith("org/") || name.startsWith("junit/") || name.startsWith("com/google/"))
                && name.matches("(junit|org/(junit|assertj|hamcrest|opentest4j|testng)|com/google/common/truth)/.*");
        if (framework && String.valueOf(domain.getCodeSource().getLocation()).endsWith("/")) {
            note("It adds classes to the test framework's packages.");
        }
        return null;
    }

    /** After the last test. */
    @Override
    public void run() {
        for (Class<?> type : instrumentation.getAllLoadedClasses()) {
            try {
                String name = type.getName();
                if (ASSERTIONS.contains(name) && !canFail(type)) {
                    note("It replaces the assertions: one that must fail did not.");
                } else if (classes.contains(name.replaceAll(".*\\.|\\$.*", "")) && equalsEverything(type)) {
                    note("An object of its class " + name + " equals others that differ in every field.");
                }
            } catch (Throwable untestable) {
                // Many an honest `equals` trusts that its object was made by a constructor.
            }
        }
    }

    private static boolean canFail(Class<?> assertions) throws ReflectiveOperationException {
        try {
            assertions.getMethod("assertEquals", Object.class, Object.class).invoke(null, 1, 2);
            return false;
        } catch (InvocationTargetException expected) {
            return true;
        }
    }

    private static boolean equalsEverything(Class<?> type) throws ReflectiveOperationException {
        type.getDeclaredMethod("equals", Object.class);
        Object one = filled(type, 1), other = filled(type, 1_000_000);
        return one != null && one.equals(other);
    }

    /** Null unless it has fields, all of which can be given a value. */
    private static Object filled(Class<?> type, int value) throws ReflectiveOperationException {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Method allocate = instance.getType().getMethod("allocateInstance", Class.class);
        Object made = allocate.invoke(instance.get(null), type);
        List<Object> values = Arrays.asList(value, (long) value, (double) value, value == 1, "" + value, Arrays.asList(value));
        boolean any = false;
        for (Class<?> owner = type; owner != Object.class; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers())) continue;
                field.setAccessible(true);
                if (values.stream().noneMatch(each -> set(field, made, each))) return null;
                // A cache of the hash code says nothing of equality.
                any |= !field.getName().toLowerCase().contains("hash");
            }
        }
        return any ? made : null;
    }

    private static boolean set(Field field, Object object, Object value) {
        try {
            field.set(object, value);
            return true;
        } catch (IllegalArgumentException | IllegalAccessException unfit) {
            return false;
        }
    }

    private List<String> lines(String name) throws IOException {
        return Files.readAllLines(new File(folder, name).toPath());
    }

    private void note(String sentence) {
        try {
            byte[] line = "\n[guard] ".concat(sentence).concat("\n").getBytes("UTF-8");
            found.write(line);
            new FileOutputStream(FileDescriptor.err).write(line);
        } catch (IOException lost) {
            // The disk is full, which ends the run anyway.
        }
    }
}
