package seed_runtime;

import java.util.StringJoiner;

/** What instrumented code calls. See weave.rs. */
public final class Probes {
    /** A byte for each region of the sources. */
    public static final byte[] REACHED = new byte[Integer.getInteger("seed.regions")];
    /** The fault that is switched on; 0 for none. */
    public static int slot;

    static final byte[] ENTERED = new byte[Integer.getInteger("seed.entries")];
    /** Calls and turns of loops, since the JVM started. */
    static long steps;
    /** Any step past this one is stopped. */
    static volatile long lastStep = Long.MAX_VALUE;
    /** A hash of the branches that were taken. */
    static long path;
    static volatile boolean hasStopped;
    /** A static initialiser was stopped, which leaves its class unusable. */
    static volatile boolean hasBrokenClass;

    private Probes() {
    }

    public static void enter(int function) {
        ENTERED[function] = 1;
        if (++steps > lastStep) {
            stop();
        }
    }

    public static void step() {
        if (++steps > lastStep) {
            stop();
        }
    }

    public static void take(int branch) {
        REACHED[branch] = 1;
        path = (path ^ branch + 1) * 0x100000001b3L;
    }

    /** For the two branches of a conditional expression. */
    public static boolean choose(int first, boolean condition) {
        take(condition ? first : first + 1);
        return condition;
    }

    /** For an operand that may be skipped. */
    public static boolean reach(int region) {
        REACHED[region] = 1;
        return true;
    }

    static String marked(byte[] marks) {
        var positions = new StringJoiner("-");
        for (int at = 0; at < marks.length; at++) {
            if (marks[at] != 0) {
                positions.add(Integer.toString(at));
            }
        }
        return positions.toString();
    }

    /** The subject may catch the error, but its next step throws another. */
    private static void stop() {
        if (!hasStopped) {
            hasStopped = true;
            for (StackTraceElement frame : new Throwable().getStackTrace()) {
                hasBrokenClass |= frame.getMethodName().equals("<clinit>");
            }
        }
        throw new Stop();
    }

    private static final class Stop extends Error {
        private static final long serialVersionUID = 1;

        Stop() {
            super("stopped by seed", null, false, false);
        }
    }
}
