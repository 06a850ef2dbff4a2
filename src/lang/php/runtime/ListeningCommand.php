<?php

declare(strict_types=1);

namespace Seed;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\SelfDescribing;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Framework\Warning;
use PHPUnit\TextUI\Command;
use Throwable;

/** PHPUnit 9, telling the session what it does. */
final class ListeningCommand extends Command implements TestListener
{
    public static function nameOf(Test $test): string
    {
        if ($test instanceof TestCase) {
            return get_class($test) . '::' . $test->getName(false) . self::dataSet($test);
        }
        return $test instanceof SelfDescribing ? $test->toString() : '';
    }

    public function startTestSuite(TestSuite $suite): void
    {
        Session::enter($suite, [self::class, 'nameOf']);
    }

    public function endTestSuite(TestSuite $suite): void
    {
        Session::leave();
    }

    public function startTest(Test $test): void
    {
        Session::start(self::nameOf($test));
    }

    public function endTest(Test $test, float $time): void
    {
        Session::end();
    }

    public function addError(Test $test, Throwable $t, float $time): void
    {
        Session::fail(self::nameOf($test), $t->getMessage());
    }

    public function addFailure(Test $test, AssertionFailedError $e, float $time): void
    {
        Session::fail(self::nameOf($test), $e->getMessage());
    }

    public function addWarning(Test $test, Warning $e, float $time): void
    {
        Session::doubt(self::nameOf($test));
    }

    public function addIncompleteTest(Test $test, Throwable $t, float $time): void
    {
        Session::doubt(self::nameOf($test));
    }

    public function addRiskyTest(Test $test, Throwable $t, float $time): void
    {
        Session::doubt(self::nameOf($test));
    }

    public function addSkippedTest(Test $test, Throwable $t, float $time): void
    {
        Session::doubt(self::nameOf($test));
    }

    /** @param list<string> $argv */
    protected function handleArguments(array $argv): void
    {
        parent::handleArguments($argv);
        $this->arguments['listeners'][] = $this;
    }

    /** As later versions write it. */
    private static function dataSet(TestCase $test): string
    {
        return $test->usesDataProvider() ? '#' . $test->dataName() : '';
    }
}
