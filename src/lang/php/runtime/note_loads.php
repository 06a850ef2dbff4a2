<?php

// Runs before each script on the original, so that seed can tell whether the project's own files are loaded.

declare(strict_types=1);

register_shutdown_function(static function (): void {
    @file_put_contents(__DIR__ . '/loaded', implode("\n", get_included_files()) . "\n", FILE_APPEND | LOCK_EX);
});
