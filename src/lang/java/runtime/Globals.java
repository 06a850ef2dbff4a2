package seed_runtime;

import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.sql.Driver;
import java.util.Arrays;
import java.util.Locale;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.TimeZone;

/** What tests can leave behind in the JVM, where no new class loader gets rid of it. */
final class Globals {
    private static final int MOST_THREADS = 256;
    private static final long MOST_BYTES = 500L << 20;
    private static final int WAIT_MILLISECONDS = 50;

    /** Those that tests start. */
    final ThreadGroup threads = new ThreadGroup("main");

    private final TimeZone zone = TimeZone.getDefault();
    private final Properties properties = (Properties) System.getProperties().clone();
    private final Locale locale = Locale.getDefault();
    private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
    private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
    private final MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    private final boolean hasDrivers = ClassLoader.getSystemResource("META-INF/services/java.sql.Driver") != null;

    Globals() {
        silence();
    }

    private static void silence() {
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    }

    /** Puts back what it can. False if a thread still runs or memory has leaked, so that a new JVM is needed. */
    boolean restore() throws InterruptedException {
        silence();
        if (!System.getProperties().equals(properties)) {
            System.setProperties((Properties) properties.clone());
        }
        Locale.setDefault(locale);
        Locale.setDefault(Locale.Category.FORMAT, format);
        Locale.setDefault(Locale.Category.DISPLAY, display);
        TimeZone.setDefault(zone);
        Thread.setDefaultUncaughtExceptionHandler(null);

        Thread[] left = new Thread[MOST_THREADS];
        int count = threads.enumerate(left);
        for (int at = 0; at < count; at++) {
            if (!isIdle(left[at])) {
                left[at].join(WAIT_MILLISECONDS);
                if (!isIdle(left[at])) {
                    return false;
                }
            }
        }
        if (isFull()) {
            memory.gc();
        }
        return count < MOST_THREADS && !isFull();
    }

    /** Whether it would stay as it is for ever, or only waits for a pool to let it end. */
    private static boolean isIdle(Thread thread) {
        Thread.State state = thread.getState();
        if (state != Thread.State.TIMED_WAITING) {
            return state == Thread.State.WAITING || state == Thread.State.TERMINATED;
        }
        String stack = Arrays.toString(thread.getStackTrace());
        return !stack.contains("DelayedWorkQueue") && (stack.contains("Executor.getTask") || stack.contains("Pool.runWorker")
            && !stack.contains("Task.doExec"));
    }

    private boolean isFull() {
        return memory.getHeapMemoryUsage().getUsed() + memory.getNonHeapMemoryUsage().getUsed() > MOST_BYTES;
    }

    /** The JDK looks for database drivers only once, and lends them only to the loader that had them. */
    void registerDrivers(ClassLoader loader) {
        if (hasDrivers) {
            ServiceLoader.load(Driver.class, loader).forEach(driver -> { });
        }
    }
}
