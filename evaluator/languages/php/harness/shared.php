<?php
// What the two harnesses share.

namespace Evaluator;

/** Writes each record that it is sent to the signed report that runners/reports.py describes.
 * Reflection shows the variables of a closure or a class, but not those of a generator. */
function signer(string $keyPath, string $reportPath): \Generator
{
    $key = \file_get_contents($keyPath);
    \unlink($keyPath);
    for ($number = 0; ; $number++) {
        $signed = "$number " . \json_encode(yield, \JSON_INVALID_UTF8_SUBSTITUTE);
        \file_put_contents($reportPath, \hash_hmac('sha256', $signed, $key) . " $signed\n", \FILE_APPEND);
    }
}

/** Serves the next `require` from memory, so that its file can be gone before any solution runs. */
final class HiddenFile
{
    private static string $next = '';
    public $context;
    private string $rest;

    public static function serve(string $source): void
    {
        self::$next = $source;
        \stream_wrapper_unregister('file');
        \stream_wrapper_register('file', self::class);
    }

    public function stream_open(string $path, string $mode, int $options, ?string &$opened): bool
    {
        [$this->rest, self::$next, $opened] = [self::$next, '', $path];
        return \stream_wrapper_restore('file');
    }

    public function stream_read(int $count): string
    {
        [$start, $this->rest] = [\substr($this->rest, 0, $count), \substr($this->rest, $count)];
        return $start;
    }

    public function stream_eof(): bool { return $this->rest === ''; }
    public function stream_stat(): array { return ['size' => \strlen($this->rest)]; }
    public function stream_set_option(): bool { return false; }
}
