<?php
// Runs inside the sandbox: run_phpunit.php AUTOLOAD KEY REPORT TEST_FILE...
// It calls the test cases itself, since PHPUnit's own reports are files that a solution can write.

namespace Evaluator;

use PHPUnit\Framework\{IncompleteTest, SkippedTest, TestCase};
use SebastianBergmann\Comparator\{Comparator, ComparisonFailure, Factory};
use ReflectionClass;
use ReflectionMethod;
use Throwable;

require __DIR__ . '/shared.php';
require __DIR__ . '/phpunit_guard.php';
require $argv[1];

final class TrueIsNotEverything extends Comparator
{
    public function accepts($expected, $actual): bool
    {
        return trueStandsIn($expected, $actual);
    }

    public function assertEquals($expected, $actual, $delta = 0.0, $canonicalize = false, $ignoreCase = false): void
    {
        throw new ComparisonFailure($expected, $actual, '', '');
    }
}

/** In a scope of its own, which a test file shares with all that it requires. */
function load(string $path): void
{
    require $path;
}

/** The arguments of a method's attributes of one name, and of its annotations of that name. */
function marks(ReflectionMethod $method, string $name): array
{
    \preg_match_all("/@$name\\b[ \\t]*([\\w:]*)/i", (string) $method->getDocComment(), $found);
    $attributes = $method->getAttributes("PHPUnit\\Framework\\Attributes\\$name");
    return [...$found[1], ...\array_map(fn ($each) => $each->getArguments()[0] ?? '', $attributes)];
}

/** Label => arguments. A test that has no data runs once. */
function dataSets(ReflectionClass $class, ReflectionMethod $method): array
{
    $sets = \array_values(\array_filter(marks($method, 'TestWith'), '\is_array'));
    \preg_match('/@testWith\s+((?:\[.*\][\s*]*)+)/', (string) $method->getDocComment(), $rows);
    foreach (\preg_split('/\n[\s*]*/', \rtrim($rows[1] ?? '', "* \n\r"), -1, PREG_SPLIT_NO_EMPTY) as $row) {
        $sets[] = \json_decode($row, true, 512, JSON_THROW_ON_ERROR);
    }
    foreach (marks($method, 'DataProvider') as $name) {
        $provider = $class->getMethod($name);
        foreach ($provider->invoke($provider->isStatic() ? null : $class->newInstance($name)) as $key => $set) {
            \is_int($key) ? $sets[] = $set : $sets[$key] = $set;
        }
    }
    return $sets ?: ['' => []];
}

function runTest(ReflectionClass $class, string $method, $label, array $data, array $inputs): mixed
{
    $test = $class->newInstance($method, $data, $label);
    if ($data && $class->hasMethod('setData')) {
        $test->setData($label, $data); // From PHPUnit 10 on, the constructor doesn't take them.
    }
    $test->setDependencyInput($inputs);
    $test->runBare();
    return $class->hasMethod('getResult') ? $test->getResult() : $test->result();
}

function explained(Throwable $error, string $library): string
{
    $difference = \method_exists($error, 'getComparisonFailure') ? $error->getComparisonFailure()?->getDiff() : '';
    $kind = \str_starts_with($error::class, 'PHPUnit\\') ? '' : $error::class . ': ';
    $lines = [\rtrim($kind . $error->getMessage() . $difference)];
    foreach ([['file' => $error->getFile(), 'line' => $error->getLine()], ...$error->getTrace()] as $frame) {
        $file = $frame['file'] ?? __FILE__;
        if ($file !== __FILE__ && !\str_starts_with($file, $library) && \count($lines) < 6) {
            $lines[] = "  at $file:{$frame['line']}";
        }
    }
    return \implode("\n", $lines);
}

/** Yields the records of one class. */
function classResults(ReflectionClass $class, string $library): iterable
{
    $returned = [];
    $setUp = null;
    try {
        $class->name::setUpBeforeClass();
    } catch (Throwable $setUp) {
    }
    foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
        if (!\str_starts_with($method->name, 'test') && !marks($method, 'Test')) {
            continue;
        }
        $inputs = \array_map(fn ($name) => $returned[$name] ?? null, marks($method, 'Depends'));
        foreach (dataSets($class, $method) as $label => $data) {
            $name = "$class->name::$method->name" . ($label === '' ? '' : "[$label]");
            yield [$name, 'started', ''];
            try {
                $setUp && throw $setUp;
                $returned[$method->name] = runTest($class, $method->name, $label, $data, $inputs);
                $record = [$name, 'passed', ''];
            } catch (SkippedTest | IncompleteTest $error) {
                $record = [$name, 'skipped', $error->getMessage()];
            } catch (Throwable $error) {
                $record = [$name, 'failed', explained($error, $library)];
            }
            yield $record;
        }
    }
    $setUp || $class->name::tearDownAfterClass();
}

function results(array $tests, string $library): iterable
{
    $sources = \array_map('\file_get_contents', $tests);
    \array_map('\unlink', $tests);
    try {
        foreach ($tests as $number => $path) {
            HiddenFile::serve($sources[$number]);
            load($path);
        }
    } catch (Throwable $error) {
        yield ['', 'unloadable', explained($error, $library)];
        return;
    }
    foreach (\get_declared_classes() as $name) {
        $class = new ReflectionClass($name);
        if ($class->isSubclassOf(TestCase::class) && $class->isInstantiable() && \in_array($class->getFileName(), $tests)) {
            foreach (classResults($class, $library) as $record) {
                yield $record;
            }
        }
    }
}

function main(string $autoload, string $keyPath, string $reportPath, string ...$tests): void
{
    // A local variable is out of the reach of reflection and backtraces.
    ($signer = signer($keyPath, $reportPath))->current();
    $library = \dirname($autoload, 2) . '/';
    $tests = \array_map('\realpath', $tests);
    $isSolutions = fn ($file) => $file !== __FILE__ && !\str_starts_with($file, $library) && !\in_array($file, $tests);
    Factory::getInstance()->register(new TrueIsNotEverything());
    foreach (results($tests, $library) as $record) {
        if ($record[1] === 'passed' && isTamperedWith($isSolutions)) {
            $record = ['', 'tampered', 'It replaced a part of PHPUnit.'];
        }
        $record[2] = \substr($record[2], 0, 20000);
        $signer->send($record);
    }
}

main(...\array_slice($argv, 1));
