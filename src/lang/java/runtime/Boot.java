package seed_runtime;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/**
 * Starts the server, and keeps it off the class path. A test that loads the subject from there, or starts a JVM
 * with it, would miss the fault. Without the probes it fails instead, and seed rebuilds the faults for it.
 */
public final class Boot {
    private Boot() {
    }

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        URL[] path = {Path.of(arguments[0]).toUri().toURL(), Path.of(arguments[1]).toUri().toURL()};
        Class<?> server = Class.forName("seed_runtime.Server", true, new URLClassLoader(path));
        server.getMethod("serve").invoke(null);
    }
}
