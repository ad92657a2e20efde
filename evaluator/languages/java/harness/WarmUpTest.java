package evaluator;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.*;
import java.util.function.*;
import java.util.stream.*;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

/** Compiled and run once, so that the classes which javac and JUnit load get archived. */
class WarmUpTest {
    enum Colour { RED, GREEN }

    record Pair<T extends Comparable<T>>(T left, int right) {}

    @BeforeEach
    void setUp() {}

    @Test
    @DisplayName("language features")
    void usesCommonFeatures() {
        Supplier<List<? extends Number>> numbers = () -> Arrays.asList(1, 2.0);
        Map<Boolean, List<String>> groups = IntStream.range(0, 9).mapToObj(n -> "n" + n)
                .sorted(Comparator.comparing(String::length))
                .collect(Collectors.groupingBy(s -> s.matches("n[0-4]")));
        for (var entry : groups.entrySet()) {
            int size = switch (Colour.values()[0]) {
                case RED -> entry.getValue().size();
                default -> numbers.get().size();
            };
            assertEquals(new Pair<>("a", size), new Pair<>(String.format("%s", "a"), size));
        }
        assertThrows(NoSuchElementException.class, () -> Optional.empty().get());
        assertEquals(1, 2);
    }

    /** By reflection, because an exercise need not have AssertJ. */
    @Test
    void usesAssertJ() throws Exception {
        Class<?> assertions = Class.forName("org.assertj.core.api.Assertions");
        assertions.getMethods();
        Map<Class<?>, Object> samples = Map.of(int.class, 1, long.class, 1L, boolean.class, true,
                String.class, "", List.class, List.of(), Map.class, Map.of(), Object.class, "",
                Throwable.class, new Error(), int[].class, new int[0], double.class, 1.0);
        for (var sample : samples.entrySet()) {
            Object check = assertions.getMethod("assertThat", sample.getKey()).invoke(null, sample.getValue());
            check.getClass().getMethod("isEqualTo", Object.class).invoke(check, sample.getValue());
        }
        assertions.getMethod("assertThatExceptionOfType", Class.class).invoke(null, Error.class);
    }
}
