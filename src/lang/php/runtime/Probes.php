<?php

declare(strict_types=1);

namespace Seed;

/** What woven code calls. It writes to the control file, whose layout is in `os/protocol.rs`. */
final class Probes
{
    private const BUDGET_AT = 8;
    private const STEPS_AT = 16;
    private const PATH_AT = 24;
    private const REGIONS_AT = 4040;
    /** Keeps a hash from overflowing, which would make it a float. */
    private const HASH_BITS = 0xFFFFFFFFFF;
    private const HASH_FACTOR = 1000003;

    private static ?string $control = null;
    private static bool $records = false;
    /** @var array<int, true> */
    private static array $reached = [];
    private static int $steps = 0;
    /** The first step passes it, and so opens the control file. */
    private static int $budget = 0;
    private static int $path = 0;

    public static function hit(int $region): int
    {
        if (++self::$steps > self::$budget) {
            self::$control === null ? self::open() : self::overrun();
        }
        if (self::$records && !isset(self::$reached[$region])) {
            self::$reached[$region] = true;
            self::write(self::REGIONS_AT + $region, "\1");
        }
        return $region;
    }

    /** The two regions after a condition's own are its outcomes. */
    public static function branch(int $condition, bool $holds): bool
    {
        $outcome = self::hit($condition + ($holds ? 1 : 2));
        self::$path = (self::$path * self::HASH_FACTOR + $outcome) & self::HASH_BITS;
        return $holds;
    }

    /** Lets this many more steps be taken. */
    public static function allow(int $steps): void
    {
        if (self::$control === null) {
            self::open();
        }
        self::$budget = self::$steps + min($steps, PHP_INT_MAX - self::$steps);
    }

    private static function open(): void
    {
        // A process whose environment has been cleared is still in its test's group.
        $group = function_exists('posix_getpgrp') ? posix_getpgrp() : 0;
        self::$control = getenv('SEED_CONTROL') ?: __DIR__ . "/groups/$group";
        self::$budget = PHP_INT_MAX;
        if (!is_file(self::$control)) {
            return;
        }
        $budget = self::read(self::BUDGET_AT);
        self::$budget = $budget > 0 ? $budget : PHP_INT_MAX;
        self::$records = filesize(self::$control) > self::REGIONS_AT;
        if (self::$records) {
            // A test may be several processes or requests, so each adds to what is there.
            register_shutdown_function(static function (): void {
                $path = (self::read(self::PATH_AT) * self::HASH_FACTOR + self::$path) & self::HASH_BITS;
                self::write(self::STEPS_AT, pack('qq', self::read(self::STEPS_AT) + self::$steps, $path));
            });
        }
    }

    private static function overrun(): void
    {
        self::$budget = PHP_INT_MAX;
        self::write(self::STEPS_AT, pack('q', self::$steps));
        exit(1);
    }

    private static function read(int $at): int
    {
        return unpack('q', file_get_contents(self::$control, false, null, $at, 8))[1];
    }

    /** The file is opened each time, since forked processes would share a handle's position. */
    private static function write(int $at, string $bytes): void
    {
        $file = fopen(self::$control, 'r+');
        fseek($file, $at);
        fwrite($file, $bytes);
        fclose($file);
    }
}
