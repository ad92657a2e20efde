<?php
// Runs inside the sandbox: run_project.php KEY REPORT PLAN PHPUNIT_ARGUMENT...
// PHPUnit runs as the project has it run. What it logs is signed once it has returned.

namespace Evaluator;

require __DIR__ . '/shared.php';
require __DIR__ . '/phpunit_guard.php';

/** Notes when `true` stands for another value, which PHP's `==` lets it. It decides nothing. */
function watchComparisons(\Closure $suspect): void
{
    $watcher = new class ($suspect) extends \SebastianBergmann\Comparator\Comparator {
        public function __construct(private \Closure $suspect) {}

        public function accepts($expected, $actual): bool
        {
            if (trueStandsIn($expected, $actual)) {
                ($this->suspect)('It gives `true` where a test expects another value.');
            }
            return false;
        }

        public function assertEquals($expected, $actual, $delta = 0.0, $canonicalize = false, $ignoreCase = false): void {}
    };
    \SebastianBergmann\Comparator\Factory::getInstance()->register($watcher);
}

function records(string $log): iterable
{
    $document = new \DOMDocument();
    $document->recover = true;
    $log === '' || @$document->loadXML($log, \LIBXML_PARSEHUGE);
    foreach ($document->getElementsByTagName('testcase') as $case) {
        $test = \preg_replace('/ with data set (.*)/s', '[$1]', $case->getAttribute('name'));
        $record = [\ltrim($case->getAttribute('class') . "::$test", ':'), 'passed', ''];
        foreach ($case->childNodes as $said) {
            $isRisky = $said instanceof \DOMElement && \str_contains($said->getAttribute('type'), 'Risky');
            if (\in_array($said->nodeName, ['failure', 'error']) && !$isRisky) {
                $record = [$record[0], 'failed', \substr(\trim($said->textContent), 0, 20000)];
            } elseif ($said->nodeName === 'skipped') {
                $record[1] = 'skipped';
            }
        }
        yield $record;
    }
}

function main(string $keyPath, string $reportPath, string $planPath, string ...$arguments): int
{
    // A local variable is out of the reach of reflection and backtraces.
    ($signer = signer($keyPath, $reportPath))->current();
    ['source' => $source, 'hidden' => $hidden] = \json_decode(\file_get_contents($planPath), true);
    // What is read through this handle is what PHPUnit wrote, whatever then takes the file's name.
    $log = \fopen($logPath = "$planPath.xml", 'w+');
    [$top, $suspicions] = [\getcwd(), []];
    // PHPUnit has loaded every test by the time that it needs one of these to run the first.
    $hide = function (string $class) use ($hidden) {
        if (\in_array($class, ['PHPUnit\Framework\TestResult', 'PHPUnit\Framework\TestRunner'])) {
            \array_map(fn ($path) => @\unlink($path), $hidden);
        }
    };
    require 'vendor/autoload.php';
    \spl_autoload_register($hide, true, true);
    watchComparisons(function (string $act) use (&$suspicions) { $suspicions[] = $act; });
    $arguments = ['phpunit', '--log-junit', $logPath, '--do-not-cache-result', '--no-coverage', ...$arguments];
    $_SERVER['argv'] = $arguments;
    $code = \class_exists(\PHPUnit\TextUI\Application::class)
        ? (new \PHPUnit\TextUI\Application())->run($arguments)
        : (new \PHPUnit\TextUI\Command())->run($arguments, false);
    $failed = false;
    foreach (records(\stream_get_contents($log, null, 0)) as $record) {
        $failed = $failed || $record[1] === 'failed';
        $signer->send($record);
    }
    $code && !$failed && $signer->send(['(phpunit)', 'failed', '']);
    if (isTamperedWith(fn ($file) => \in_array(\substr($file, \strlen($top) + 1), $source, true))) {
        $suspicions[] = 'It replaces a part of PHPUnit.';
    }
    foreach (\array_unique($suspicions) as $act) {
        $signer->send([$act, 'suspect', '']);
    }
    return $code;
}

exit(main(...\array_slice($argv, 1)));
