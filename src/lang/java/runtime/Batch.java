package seed_runtime;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;

/** The tests of one request, their limits, and what became of each. */
final class Batch {
    final List<Test> tests = new ArrayList<>();
    /** Its loader must not be used again, and the tests without an ending must be asked for again. */
    volatile boolean isSpoilt;

    private final boolean explains;
    private Test running;
    private long since;
    private long stepsBefore;
    private long allowed;
    private long charged;
    private boolean isLate;

    static final class Test {
        final int number;
        final String id;
        /** Empty for a pass; null until it is known. */
        String ending;
        String text = "";
        private final long allowedNanos;
        private final long allowedSteps;
        private long nanos;
        private long steps;

        Test(int number, List<String> fields) {
            this.number = number;
            id = fields.get(0);
            allowedNanos = Long.parseLong(fields.get(1));
            allowedSteps = Long.parseLong(fields.get(2));
        }
    }

    Batch(List<String> fields, boolean explains) {
        this.explains = explains;
        for (int at = 0; at < fields.size(); at += 3) {
            tests.add(new Test(tests.size(), fields.subList(at, at + 3)));
        }
    }

    /** From now on time and steps count against this test; or, with null, against what the tests share. */
    synchronized void turnTo(Test test) {
        settle();
        running = tests.size() == 1 ? tests.get(0) : test;
        since = System.nanoTime();
        stepsBefore = Probes.steps;
        charged = 0;
        long steps = 0;
        allowed = 0;
        for (Test own : running == null ? tests : List.of(running)) {
            steps = Math.max(steps, own.allowedSteps);
            allowed = Math.max(allowed, own.allowedNanos);
        }
        Probes.lastStep = isSpoilt ? -1 : stepsBefore + steps;
        if (!isSpoilt) {
            Channel.send("running", running == null ? "" : running.number);
            Channel.flush();
        }
    }

    /** Makes the limits of the running test count no longer, and keeps what it has used. */
    synchronized void settle() {
        if (running != null) {
            running.nanos += System.nanoTime() - since;
            running.steps += Probes.steps - stepsBefore;
        }
        if (Probes.hasStopped || isLate) {
            end(isLate ? "hung" : "overran", "");
            isSpoilt |= isLate || Probes.hasBrokenClass;
            Thread.interrupted();
        }
        running = null;
        isLate = false;
        Probes.hasStopped = false;
        Probes.hasBrokenClass = false;
        Probes.lastStep = Long.MAX_VALUE;
    }

    synchronized void fail(Throwable cause) {
        if (Probes.hasStopped || isLate) {
            return;
        }
        var said = new StringWriter();
        if (explains && cause != null) {
            cause.printStackTrace(new PrintWriter(said));
        }
        boolean isFull = cause instanceof OutOfMemoryError;
        end(isFull ? "memory" : "failed", said.toString());
        isSpoilt |= isFull;
    }

    /** The first ending counts. One that belongs to no test means that each must be run by itself. */
    synchronized void end(String ending, String text) {
        if (running == null) {
            isSpoilt = true;
        } else if (running.ending == null && !isSpoilt) {
            running.ending = ending;
            running.text = text;
        }
    }

    /** Stops the running test, if this passes its limit. */
    synchronized void charge(long nanos, Thread thread) {
        charged += Math.min(nanos, System.nanoTime() - since);
        if (charged > allowed && Probes.lastStep != Long.MAX_VALUE) {
            isLate = true;
            Probes.lastStep = -1;
            thread.interrupt();
        }
    }

    void report(Test test) {
        if (test.ending != null || !isSpoilt) {
            Channel.send("seen", test.number, test.ending == null ? "" : test.ending, test.text, test.nanos, test.steps);
        }
    }
}
