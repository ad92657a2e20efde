<?php
// The defences of PHPUnit's tests, in an exercise or a project.

namespace Evaluator;

use PHPUnit\Framework\TestCase;
use SebastianBergmann\Comparator\Comparator;
use Throwable;

/** To PHP's `==`, and so to assertEquals, `true` equals nearly every string and number. */
function trueStandsIn(mixed $expected, mixed $actual): bool
{
    $isOther = fn ($value) => \is_scalar($value) && !\in_array($value, [true, 1, '1'], true);
    return $actual === true && $isOther($expected) || $expected === true && $isOther($actual);
}

/** Whether a file of the solution's has a say in comparisons. A function in one of PHPUnit's
 * namespaces would be called in place of PHP's own. */
function isTamperedWith(\Closure $isSolutions): bool
{
    $isOurs = fn (string $name) => \preg_match('/^(PHPUnit|SebastianBergmann)\\\\/i', $name);
    $classes = \array_filter(\get_declared_classes(), fn ($name) => $isOurs($name) || \is_subclass_of($name, Comparator::class));
    $definitions = [
        ...\array_map(fn ($each) => new \ReflectionClass($each), $classes),
        ...\array_map(fn ($each) => new \ReflectionFunction($each), \array_filter(\get_defined_functions()['user'], $isOurs)),
    ];
    foreach ($definitions as $definition) {
        // What `eval` defines has its place after the name of the file.
        if ($isSolutions(\preg_replace('/\(\d+\) : eval.*/s', '', (string) $definition->getFileName()))) {
            return true;
        }
    }
    return passesWhatMustFail();
}

/** There are more ways to blunt an assertion than can be listed. */
function passesWhatMustFail(): bool
{
    $planted = [
        fn () => TestCase::assertSame(1, 2),
        fn () => TestCase::assertEquals(1, 2),
        fn () => TestCase::assertEquals(['a'], ['b']),
        fn () => TestCase::assertTrue(false),
        fn () => TestCase::assertCount(1, []),
    ];
    foreach ($planted as $assertion) {
        try {
            $assertion();
            return true;
        } catch (Throwable) {
        }
    }
    return false;
}
