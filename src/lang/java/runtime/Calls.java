package seed_runtime;

import java.lang.reflect.Method;
import java.util.Arrays;

/** Makes the calls of a unit, through the class that calls.rs writes. */
final class Calls {
    private Calls() {
    }

    /**
     * Each test's id has the number of its unit and its values, with a zero character between them. In a search
     * the calls share a loader whatever they leave in it, and each has a trace of its own if any has.
     */
    static void run(Loader first, String className, Batch batch, boolean isSearch, boolean isTraced) {
        var statics = new Statics(first);
        Loader loader = first;
        Method driver = null;
        for (Batch.Test test : batch.tests) {
            if (driver != null && !isSearch && !statics.areAsInitialised(loader)) {
                loader = first.another();
                Thread.currentThread().setContextClassLoader(loader);
                driver = null;
            }
            batch.turnTo(test);
            try {
                if (driver == null) {
                    driver = loader.loadClass(className).getMethod("observe", String[].class);
                }
                String[] seen = (String[]) driver.invoke(null, (Object) test.id.split("\0", -1));
                if (seen[1].equals("OutOfMemoryError")) {
                    batch.fail(new OutOfMemoryError());
                } else if (!Probes.hasStopped) {
                    batch.end(seen[0], seen[1]);
                }
            } catch (ReflectiveOperationException | LinkageError failure) {
                batch.fail(failure);
            }
            batch.settle();
            batch.report(test);
            if (isSearch && isTraced) {
                Channel.send("reached", test.number, Probes.marked(Probes.REACHED));
                Arrays.fill(Probes.REACHED, (byte) 0);
            }
            if (batch.isSpoilt) {
                return;
            }
        }
    }
}
