<?php
// Runs inside the sandbox: run_script.php PLAN SCRIPT SOLUTION
// Empties the script's file before it runs, and signs its result line, since a solution can
// rewrite what is printed.

namespace Evaluator;

/** Serves the script from memory, once, under its own path. */
final class Script
{
    public static string $source = '';
    public $context;

    public function stream_open(string $path, string $mode, int $options, ?string &$opened): bool
    {
        \stream_wrapper_restore('file');
        $opened = $path;
        return true;
    }

    public function stream_read(int $count): string
    {
        [$chunk, self::$source] = [\substr(self::$source, 0, $count), \substr(self::$source, $count)];
        return $chunk;
    }

    public function stream_eof(): bool
    {
        return self::$source === '';
    }

    public function stream_stat(): array
    {
        return [];
    }

    public function stream_set_option(): bool
    {
        return false;
    }
}

/** Signs each result line that it is sent, and yields it without the mark. Reflection shows the
 * variables of a closure or a class, but not those of a generator. */
function signer(string $planFile): \Generator
{
    $plan = \json_decode(\file_get_contents($planFile), true);
    $key = \file_get_contents($plan['key']);
    \unlink($planFile);
    \unlink($plan['key']);
    $text = yield;
    for ($number = 0; ; $text = yield $text) {
        if (\preg_match("/{$plan['result']}/", $text)) {
            $signed = $number++ . ' ' . \json_encode(['', 'result', $text], \JSON_INVALID_UTF8_SUBSTITUTE);
            \file_put_contents($plan['report'], \hash_hmac('sha256', $signed, $key) . " $signed\n", \FILE_APPEND);
            $text = \str_replace($plan['mark'], '', $text);
        }
    }
}

/** The host has put this before each statement that prints the marked word. The newest buffer
 * sees the output first. */
function capture(): void
{
    \ob_start(static fn (string $text): string => SIGNER->send($text));
}

\define('Evaluator\SIGNER', signer($argv[1]));
SIGNER->current();
$_SERVER['argv'] = $argv = \array_slice($argv, 2);
$_SERVER['argc'] = $argc = \count($argv);
$_SERVER['SCRIPT_FILENAME'] = $_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = $argv[0];
Script::$source = \file_get_contents($argv[0]);
\file_put_contents($argv[0], '');
\stream_wrapper_unregister('file');
\stream_wrapper_register('file', Script::class);
require \getcwd() . "/$argv[0]";
