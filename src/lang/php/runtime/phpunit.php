<?php

// Starts the project's PHPUnit, or else the machine's, with a session listening to it.
// phpcs:disable PSR1.Files.SideEffects -- its one symbol is a constant that PHPUnit asks its script for

declare(strict_types=1);

namespace Seed;

use PHPUnit\Event\Facade;
use PHPUnit\Runner\Version;
use PHPUnit\TextUI\Application;

(static function (): void {
    $own = realpath('vendor/autoload.php');
    $installed = is_dir('vendor/phpunit/phpunit') ? $own : stream_resolve_include_path('PHPUnit/Autoload.php');
    if ($installed !== false) {
        // A test that asks for a process of its own is loaded through this.
        define('PHPUNIT_COMPOSER_INSTALL', $installed);
    }
    foreach (array_filter([$installed, $own]) as $autoloader) {
        require_once $autoloader;
    }
})();

if (!class_exists(Version::class) || version_compare(Version::series(), '9.3', '<')) {
    echo "There is no PHPUnit 9.3 or later in vendor/ or on PHP's include path. Run `composer install`, ",
        "or describe the tests in seed.toml.\n";
    exit(1);
}

require_once __DIR__ . '/Probes.php';
require __DIR__ . '/Session.php';

if (class_exists(Application::class)) {
    require __DIR__ . '/EventTracer.php';
    Facade::instance()->registerTracer(new EventTracer());
    exit((new Application())->run($_SERVER['argv']));
}
require __DIR__ . '/ListeningCommand.php';
ListeningCommand::main();
