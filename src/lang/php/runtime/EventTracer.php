<?php

declare(strict_types=1);

namespace Seed;

use PHPUnit\Event\Event;
use PHPUnit\Event\Test as TestEvent;
use PHPUnit\Event\TestSuite as SuiteEvent;
use PHPUnit\Event\Tracer\Tracer;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestSuite;

/** Tells the session what PHPUnit 10 or later does. */
final class EventTracer implements Tracer
{
    public function trace(Event $event): void
    {
        $kind = get_class($event);
        $name = static fn (): string => method_exists($event, 'test') ? $event->test()->id() : '';
        if ($event instanceof SuiteEvent\Started) {
            Session::enter(self::runningSuite(), static fn (Test $test): string => $test->valueObjectForEvents()->id());
        } elseif ($event instanceof SuiteEvent\Finished) {
            Session::leave();
        } elseif ($event instanceof TestEvent\PreparationStarted) {
            Session::start($name());
        } elseif ($event instanceof TestEvent\Finished) {
            Session::end();
        } elseif (preg_match('/Test.(Failed|Errored|(BeforeFirst|AfterLast)TestMethod(Errored|Failed))$/', $kind)) {
            Session::fail($name(), $event->throwable()->message());
        } elseif (preg_match('/Test.(Skipped|ConsideredRisky|MarkedIncomplete|\w+Triggered)$/', $kind)) {
            Session::doubt($name());
        }
    }

    /** An event holds only a description of it. */
    private static function runningSuite(): TestSuite
    {
        $objects = array_column(debug_backtrace(), 'object');
        return current(array_filter($objects, static fn (object $own): bool => $own instanceof TestSuite));
    }
}
