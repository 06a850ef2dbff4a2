package seed_runtime;

import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.security.cert.Certificate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Defines the subject, its tests and its libraries anew, so that their static fields start afresh. Only the JDK
 * and the test frameworks, which are slow to start, are shared with other loaders.
 */
final class Loader extends URLClassLoader {
    private static final Pattern FRAMEWORK = Pattern.compile(
        ".*/(junit(-jupiter|-platform|-vintage|-dep|-?\\d|\\.jar)|opentest4j|open-test-reporting|apiguardian|hamcrest"
            + "|assertj-core|mockito-(core|inline|all|junit)|byte-buddy|objenesis|easymock)[^/]*");
    private static final String ENDING = ".class";
    private static final Map<String, Optional<ClassFile>> FILES = new ConcurrentHashMap<>();

    static {
        registerAsParallelCapable();
    }

    /** The classes that it has defined, other than those in jars. */
    final Queue<Class<?>> defined = new ConcurrentLinkedQueue<>();
    /** By name, the classes that stand in for those on the class path. */
    private final Map<String, byte[]> overlay;

    Loader(Map<String, byte[]> overlay) {
        super(new URL[0], Loader.class.getClassLoader());
        this.overlay = overlay;
    }

    /** The classes in these folders, by name. */
    static Map<String, byte[]> classesIn(List<String> folders) throws IOException {
        var classes = new HashMap<String, byte[]>();
        for (String folder : folders) {
            try (Stream<Path> files = Files.walk(Path.of(folder))) {
                for (Path file : (Iterable<Path>) files.filter(Files::isRegularFile)::iterator) {
                    String name = Path.of(folder).relativize(file).toString().replace('/', '.');
                    classes.put(name.substring(0, name.length() - ENDING.length()), Files.readAllBytes(file));
                }
            }
        }
        return classes;
    }

    Loader another() {
        return new Loader(overlay);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
        byte[] replaced = overlay.get(name);
        Optional<ClassFile> file = FILES.computeIfAbsent(name, ClassFile::find);
        if (file.isEmpty() && replaced != null) {
            // A fault may bring a nested class of its own.
            file = FILES.computeIfAbsent(name.split("\\$")[0], ClassFile::find);
        }
        if (file.isEmpty()) {
            return getParent().loadClass(name);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> known = findLoadedClass(name);
            return known != null ? known : define(name, replaced != null ? replaced : file.get().bytes, file.get());
        }
    }

    private Class<?> define(String name, byte[] bytes, ClassFile file) {
        String owner = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        synchronized (defined) {
            if (file.manifest != null && getDefinedPackage(owner) == null) {
                definePackage(owner, file.manifest, file.source.getLocation());
            }
        }
        Class<?> made = defineClass(name, bytes, 0, bytes.length, new ProtectionDomain(file.source, null, this, null));
        if (!file.isInJar) {
            defined.add(made);
        }
        return made;
    }

    private static final class ClassFile {
        private byte[] bytes;
        private CodeSource source;
        private Manifest manifest;
        private boolean isInJar;

        /** Empty for a class that is shared, or unknown. */
        static Optional<ClassFile> find(String name) {
            String path = name.replace('.', '/') + ENDING;
            URL url = name.startsWith("java.") ? null : ClassLoader.getSystemResource(path);
            if (url == null || url.getProtocol().equals("jrt")) {
                return Optional.empty();
            }
            try {
                var connection = url.openConnection();
                var file = new ClassFile();
                URL root;
                file.isInJar = connection instanceof JarURLConnection;
                if (file.isInJar) {
                    root = ((JarURLConnection) connection).getJarFileURL();
                    if (FRAMEWORK.matcher(root.getPath()).matches()) {
                        return Optional.empty();
                    }
                    file.manifest = ((JarURLConnection) connection).getManifest();
                } else {
                    root = URI.create(url.toString()).resolve("./" + "../".repeat(path.split("/").length - 1)).toURL();
                }
                file.source = new CodeSource(root, (Certificate[]) null);
                try (InputStream stream = connection.getInputStream()) {
                    file.bytes = stream.readAllBytes();
                }
                return Optional.of(file);
            } catch (IOException failure) {
                throw new NoClassDefFoundError(name + ": " + failure);
            }
        }
    }
}
