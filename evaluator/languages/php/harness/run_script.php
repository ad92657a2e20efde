<?php
// Runs inside the sandbox: run_script.php PLAN SCRIPT SOLUTION
// Empties the script's file before it runs, and signs its result line, since a solution can
// rewrite what is printed.

namespace Evaluator;

require __DIR__ . '/shared.php';

/** Signs each result line that it is sent, and yields it without the mark. */
function results(string $planFile): \Generator
{
    $plan = \json_decode(\file_get_contents($planFile), true);
    \unlink($planFile);
    ($signer = signer($plan['key'], $plan['report']))->current();
    for ($text = yield; ; $text = yield $text) {
        if (\preg_match("/{$plan['result']}/", $text)) {
            $signer->send(['', 'result', $text]);
            $text = \str_replace($plan['mark'], '', $text);
        }
    }
}

/** The host has put this before each statement that prints the marked word. The newest buffer
 * sees the output first. */
function capture(): void
{
    \ob_start(static fn (string $text): string => RESULTS->send($text));
}

function hide(string $path): string
{
    $source = \file_get_contents($path);
    \file_put_contents($path, '');
    HiddenFile::serve($source);
    return $path;
}

\define('Evaluator\RESULTS', results($argv[1]));
RESULTS->current();
$_SERVER['argv'] = $argv = \array_slice($argv, 2);
$_SERVER['argc'] = $argc = \count($argv);
$_SERVER['SCRIPT_FILENAME'] = $_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = $argv[0];
require hide(\getcwd() . "/$argv[0]");
