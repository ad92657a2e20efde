<?php
// A project's vendor/autoload.php. Its packages have Composer's, in the cache. Its own classes are
// found here, as composer.json says, since a solution may add some.

(static function (string $top, array $libraries): void {
    \array_map(fn ($library) => require_once $library, $libraries);
    $manifest = \json_decode(\file_get_contents("$top/composer.json"), true);
    $rules = \array_merge_recursive($manifest['autoload'] ?? [], $manifest['autoload-dev'] ?? []);
    $mapped = [];
    foreach ($rules['classmap'] ?? [] as $place) {
        $below = fn () => new \RecursiveIteratorIterator(new \RecursiveDirectoryIterator("$top/$place"));
        foreach (\is_dir("$top/$place") ? $below() : \glob("$top/$place") as $path) {
            $code = \preg_match('/\.(php|inc)$/', $path) ? \file_get_contents($path) : '';
            $space = \preg_match('/^(?:<\?php)?\s*namespace\s+([\w\\\\]+)/m', $code, $found) ? "$found[1]\\" : '';
            \preg_match_all('/^(?:<\?php)?[\w\s]*?\b(?:class|interface|trait|enum)\s+(\w+)/m', $code, $found);
            $mapped += \array_fill_keys(\array_map(fn ($name) => $space . $name, $found[1]), (string) $path);
        }
    }
    \spl_autoload_register(static function (string $class) use ($top, $rules, $mapped): void {
        $paths = isset($mapped[$class]) ? [$mapped[$class]] : [];
        foreach (['psr-4', 'psr-0'] as $standard) {
            foreach ($rules[$standard] ?? [] as $prefix => $folders) {
                $rest = $standard === 'psr-4'
                    ? \substr($class, \strlen($prefix))
                    : \preg_replace('/_(?!.*\\\\)/', '/', $class);
                foreach (\str_starts_with($class, $prefix) ? (array) $folders : [] as $folder) {
                    $paths[] = "$top/$folder/" . \strtr($rest, '\\', '/') . '.php';
                }
            }
        }
        if ($path = \current(\array_filter($paths, '\is_file'))) {
            require_once $path;
        }
    });
    \array_map(fn ($file) => require_once "$top/$file", $rules['files'] ?? []);
})(\dirname(__DIR__), \array_filter(\explode(':', (string) \getenv('EVALUATOR_AUTOLOAD'))));
