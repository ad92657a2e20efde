import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.assertj.core.internal.Iterables;
import org.assertj.core.internal.Objects;
import org.assertj.core.internal.StandardComparisonStrategy;

/** Watches AssertJ's comparisons. After the tests, it gives how they were tampered with, or null. */
public final class EvaluatorAssertJ extends StandardComparisonStrategy implements Supplier<String> {
    private volatile boolean equalsEverything;

    public EvaluatorAssertJ() throws ReflectiveOperationException {
        for (Object comparer : List.of(Objects.instance(), Iterables.instance())) {
            Field strategy = comparer.getClass().getDeclaredField("comparisonStrategy");
            strategy.setAccessible(true);
            strategy.set(comparer, this);
        }
    }

    @Override
    public boolean areEqual(Object actual, Object other) {
        boolean equal = super.areEqual(actual, other);
        if (equal && equalsAnything(actual, 3)) equalsEverything = true;
        return equal;
    }

    private static boolean equalsAnything(Object value, int depth) {
        if (value == null || depth == 0) return false;
        try {
            if (value.getClass().getClassLoader() != null) return value.equals(new Object());
            if (value instanceof Optional<?> optional) return equalsAnything(optional.orElse(null), depth - 1);
            if (value instanceof Map<?, ?> map) return equalsAnything(map.values(), depth);
            if (value instanceof Collection<?> items) {
                for (Object item : items) if (equalsAnything(item, depth - 1)) return true;
            }
        } catch (RuntimeException | AssertionError careless) {
            // Many an honest `equals` casts its argument without a check.
        }
        return false;
    }

    @Override
    public String get() {
        if (equalsEverything) return "It gives a result that equals everything.";
        int number = (int) System.nanoTime();
        for (int kind = 0; kind < 3; kind++) {
            try {
                switch (kind) {
                    case 0 -> assertThat(number).isEqualTo(~number);
                    case 1 -> assertThat(Integer.toString(number)).isEqualTo(Integer.toString(~number));
                    default -> assertThat(List.of(number)).containsExactly(~number);
                }
                return "It replaces the assertions: one that must fail did not.";
            } catch (AssertionError expected) {
                // As it must.
            }
        }
        return null;
    }
}
