<?php

declare(strict_types=1);

namespace Seed;

use PHPUnit\Framework\Reorderable;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestSuite;

/**
 * Takes over once PHPUnit has loaded the tests. For each request of `session.rs` it forks, and the child
 * goes on as PHPUnit would, with a suite that is cut down to the tests that were asked for.
 */
final class Session
{
    /** @var resource|null */
    private static $socket = null;
    /** @var array<string, list<Test>> For each test: the suites around it, outermost first, and itself. */
    private static array $chains = [];
    /** @var array<string, list<string>> The tests that a dependency on a method or a class means. */
    private static array $providers = [];
    /** @var array<string, int> */
    private static array $budgets = [];
    private static ?string $running = null;
    private static ?string $root = null;
    private static int $depth = 0;

    /** @param callable(Test): string $nameOf */
    public static function enter(TestSuite $suite, callable $nameOf): void
    {
        if (self::$depth++ > 0) {
            return;
        }
        self::collect([$suite], $nameOf);
        $forks = function_exists('pcntl_fork');
        self::$socket = fopen('php://fd/3', 'r+');
        self::send(['loaded' => ['tests' => array_keys(self::$chains), 'forks' => $forks]]);
        stream_set_timeout(self::$socket, 86400);
        while (($request = fgets(self::$socket)) !== false) {
            $child = $forks ? pcntl_fork() : 0;
            if ($child === 0) {
                self::$budgets = array_column(json_decode($request), 1, 0);
                self::keepOnly(array_keys(self::$budgets));
                return;
            }
            $hasExited = pcntl_waitpid($child, $status) > 0 && pcntl_wifexited($status);
            self::send(['exited' => $hasExited ? pcntl_wexitstatus($status) : -1]);
        }
        exit(1);
    }

    public static function leave(): void
    {
        self::end();
        if (--self::$depth === 0) {
            self::send('done');
        }
    }

    public static function start(string $name): void
    {
        self::end();
        self::$running = self::key($name);
        self::send(['started' => self::$running]);
        Probes::allow(self::$budgets[self::$running] ?? PHP_INT_MAX);
    }

    public static function fail(string $name, string $message): void
    {
        self::send(['failed' => [self::key($name), substr("$name: $message", 0, 2000)]]);
    }

    public static function doubt(string $name): void
    {
        self::send(['doubtful' => self::key($name)]);
    }

    public static function end(): void
    {
        if (self::$running !== null) {
            Probes::allow(PHP_INT_MAX);
            self::send(['ended' => self::$running]);
            self::$running = null;
        }
    }

    /**
     * @param list<Test> $chain
     * @param callable(Test): string $nameOf
     */
    private static function collect(array $chain, callable $nameOf): void
    {
        $test = end($chain);
        if ($test instanceof TestSuite) {
            foreach ($test as $part) {
                self::collect([...$chain, $part], $nameOf);
            }
            return;
        }
        $name = self::key($nameOf($test));
        self::$chains[$name] ??= $chain;
        self::$providers[get_class($test) . '::class'][] = $name;
        foreach ($test instanceof Reorderable ? $test->provides() : [] as $provided) {
            self::$providers[$provided->getTarget()][] = $name;
        }
    }

    /** @param list<string> $names */
    private static function keepOnly(array $names): void
    {
        [$seen, $suites, $parts] = [[], [], []];
        $add = static function (string $name) use (&$add, &$seen, &$suites, &$parts): void {
            if (isset($seen[$name])) {
                return;
            }
            $seen[$name] = true;
            $chain = self::$chains[$name];
            $test = end($chain);
            foreach ($test instanceof Reorderable ? $test->requires() : [] as $required) {
                array_map($add, self::$providers[$required->getTarget()] ?? []);
            }
            foreach (array_slice($chain, 1) as $at => $part) {
                $suites[spl_object_id($chain[$at])] = $chain[$at];
                $parts[spl_object_id($chain[$at])][spl_object_id($part)] = $part;
            }
        };
        array_map($add, $names);
        foreach ($suites as $id => $suite) {
            $suite->setTests(array_values($parts[$id]));
        }
    }

    /** A name that is the same in every working copy. A `.phpt` test has its path, and a data set any bytes. */
    private static function key(string $name): string
    {
        self::$root ??= getcwd() . '/';
        return json_decode(json_encode(str_replace(self::$root, '', $name), JSON_INVALID_UTF8_SUBSTITUTE));
    }

    /** @param string|array<string, mixed> $message */
    private static function send($message): void
    {
        // PHPUnit also has things to say while it loads the tests.
        if (self::$socket !== null) {
            fwrite(self::$socket, json_encode($message, JSON_INVALID_UTF8_SUBSTITUTE) . "\n");
        }
    }
}
