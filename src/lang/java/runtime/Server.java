package seed_runtime;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** Finds and runs the tests of one module, on one fault after another. See jvm.rs. */
public final class Server {
    private static final int TICK_MILLISECONDS = 10;

    private final Map<String, Framework> frameworks = new HashMap<>();
    private final Globals globals = new Globals();
    private final ThreadMXBean clocks = ManagementFactory.getThreadMXBean();
    private ClassLoader loader;
    private String overlayPath = "";
    private Map<String, byte[]> overlay = Map.of();

    private Server() {
    }

    public static void serve() throws IOException, InterruptedException {
        var server = new Server();
        Channel.send("ready");
        for (List<String> request = Channel.receive(); !request.isEmpty(); request = Channel.receive()) {
            if (request.get(0).equals("list")) {
                server.list(request);
            } else {
                server.run(request);
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static List<String> split(String joined, String separator) {
        return joined.isEmpty() ? List.of() : Arrays.asList(joined.split(separator));
    }

    /** A framework starts with the shared loader, or it would keep the first fault's. */
    private Framework framework(String name) throws ReflectiveOperationException {
        if (!frameworks.containsKey(name)) {
            Thread thread = Thread.currentThread();
            ClassLoader own = thread.getContextClassLoader();
            thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
            frameworks.put(name, (Framework) Class.forName("seed_runtime." + name).getDeclaredConstructor().newInstance());
            thread.setContextClassLoader(own);
        }
        return frameworks.get(name);
    }

    private void list(List<String> request) {
        List<String> tags = split(request.get(2), " *, *");
        List<String> excludedTags = split(request.get(3), " *, *");
        ClassLoader own = new Loader(Map.of());
        Thread.currentThread().setContextClassLoader(own);
        for (String name : request.subList(4, request.size())) {
            for (String framework : split(request.get(1), ",")) {
                Channel.send("class", framework, name);
                try {
                    framework(framework).list(Class.forName(name, false, own), tags, excludedTags);
                } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
                    Channel.send("error", failure.getCause() == null ? failure : failure + ": " + failure.getCause());
                }
            }
        }
        Channel.send("done");
    }

    private void run(List<String> request) throws IOException, InterruptedException {
        String kind = request.get(0);
        String loading = request.get(2);
        boolean isTraced = Boolean.parseBoolean(request.get(5));
        if (!request.get(3).equals(overlayPath)) {
            overlayPath = request.get(3);
            overlay = Loader.classesIn(split(overlayPath, File.pathSeparator));
        }
        if (loading.equals("system")) {
            loader = ClassLoader.getSystemClassLoader();
        } else if (loading.equals("new")) {
            if (!globals.restore()) {
                Channel.send("retired");
                return;
            }
            loader = new Loader(overlay);
        }
        Probes.slot = Integer.parseInt(request.get(4));
        if (isTraced) {
            Arrays.fill(Probes.REACHED, (byte) 0);
            Probes.path = 0;
        }
        var batch = new Batch(request.subList(7, request.size()), Boolean.parseBoolean(request.get(6)));
        // A new thread has no thread-local state.
        var thread = new Thread(globals.threads, () -> work(kind, request.get(1), loading, batch, isTraced), "main");
        thread.setContextClassLoader(loader);
        thread.start();
        watch(thread, batch);
        if (isTraced) {
            var classes = new LinkedHashSet<String>();
            ((Loader) loader).defined.forEach(own -> classes.add(own.getName()));
            Channel.send("trace", Probes.marked(Probes.REACHED), Long.toUnsignedString(Probes.path), String.join("/", classes));
        }
        Channel.send("done", Probes.marked(Probes.ENTERED), batch.isSpoilt);
        Arrays.fill(Probes.ENTERED, (byte) 0);
    }

    private void work(String kind, String className, String loading, Batch batch, boolean isTraced) {
        if (kind.equals("calls") || kind.equals("search")) {
            Calls.run((Loader) loader, className, batch, kind.equals("search"), isTraced);
            return;
        }
        batch.turnTo(null);
        try {
            if (loading.equals("new")) {
                globals.registerDrivers(loader);
            }
            framework(kind).run(Class.forName(className, false, loader), batch);
        } catch (Throwable failure) {
            batch.fail(failure);
        }
        batch.settle();
        batch.tests.forEach(batch::report);
    }

    /** Time counts while the thread computes or waits, but not while it queues for a processor. */
    private void watch(Thread thread, Batch batch) throws InterruptedException {
        long computed = 0;
        long last = System.nanoTime();
        for (thread.join(TICK_MILLISECONDS); thread.isAlive(); thread.join(TICK_MILLISECONDS)) {
            @SuppressWarnings("deprecation")
            long computedNow = clocks.getThreadCpuTime(thread.getId());
            long now = System.nanoTime();
            batch.charge(thread.getState() == Thread.State.RUNNABLE ? computedNow - computed : now - last, thread);
            computed = computedNow;
            last = now;
        }
    }
}
