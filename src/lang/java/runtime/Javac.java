package seed_runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.util.JavacTask;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** The resident compiler. It is started from its source, and compiles all the rest. See compiler.rs. */
public final class Javac {
    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
    /** By the flags that they have taken after the class path. Each keeps its jars open. */
    private static final Map<List<String>, JavaFileManager> MANAGERS = new HashMap<>();

    private Javac() {
    }

    public static void main(String[] arguments) throws IOException {
        // Standard input is a socket.
        var answers = new PrintStream(new FileOutputStream(FileDescriptor.in), false, UTF_8);
        var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            var fields = new ArrayList<String>();
            for (String field : line.split("\t", -1)) {
                fields.add(URLDecoder.decode(field, UTF_8));
            }
            var errors = new StringBuilder();
            try {
                compile(fields, errors);
            } catch (IOException | RuntimeException | StackOverflowError failure) {
                errors.append(error("", 0, 0, failure.toString()));
            }
            answers.print(errors + "done\n");
            answers.flush();
        }
    }

    private static void compile(List<String> fields, StringBuilder errors) throws IOException {
        Charset charset = fields.get(1).isEmpty() ? Charset.defaultCharset() : Charset.forName(fields.get(1));
        int firstFile = 3 + Integer.parseInt(fields.get(2));
        List<String> flags = List.copyOf(fields.subList(3, firstFile));
        var sources = new ArrayList<Source>();
        for (int at = firstFile; at < fields.size(); at += 2) {
            sources.add(new Source(Path.of(fields.get(at)), Path.of(fields.get(at + 1)), charset));
        }
        var manager = MANAGERS.computeIfAbsent(
            flags.subList(flags.indexOf("-d"), flags.size()),
            key -> new Outputs(COMPILER.getStandardFileManager(null, Locale.ROOT, null)));
        var found = new DiagnosticCollector<JavaFileObject>();
        var task = (JavacTask) COMPILER.getTask(null, manager, found, flags, null, sources);
        if (fields.get(0).equals("check")) {
            task.analyze();
        } else {
            task.call();
        }
        for (var own : found.getDiagnostics()) {
            if (own.getKind() == Diagnostic.Kind.ERROR) {
                String file = "";
                int offset = 0;
                if (own.getSource() instanceof Source) {
                    var source = (Source) own.getSource();
                    file = source.path.toString();
                    offset = source.text.substring(0, (int) Math.max(0, own.getPosition())).getBytes(charset).length;
                }
                errors.append(error(file, offset, Math.max(0, own.getLineNumber()), own.getMessage(Locale.ROOT)));
            }
        }
    }

    private static String error(String file, int offset, long line, String message) {
        return "error\t" + URLEncoder.encode(file, UTF_8) + '\t' + offset + '\t' + line + '\t'
            + URLEncoder.encode(message, UTF_8) + '\n';
    }

    /** A source file, with the folder for its classes. */
    private static final class Source extends SimpleJavaFileObject {
        private final Path path;
        private final Path output;
        private final String text;

        Source(Path path, Path output, Charset charset) throws IOException {
            super(path.toUri(), Kind.SOURCE);
            this.path = path;
            this.output = output;
            this.text = new String(Files.readAllBytes(path), charset);
        }

        @Override
        public CharSequence getCharContent(boolean ignoresErrors) {
            return text;
        }
    }

    /** Keeps apart the classes of files that are compiled together. */
    private static final class Outputs extends ForwardingJavaFileManager<JavaFileManager> {
        Outputs(JavaFileManager standard) {
            super(standard);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject origin) throws IOException {
            if (!(origin instanceof Source) || kind != JavaFileObject.Kind.CLASS) {
                return super.getJavaFileForOutput(location, name, kind, origin);
            }
            Path file = ((Source) origin).output.resolve(name.replace('.', '/') + kind.extension);
            return new SimpleJavaFileObject(file.toUri(), kind) {
                @Override
                public OutputStream openOutputStream() throws IOException {
                    Files.createDirectories(file.getParent());
                    return Files.newOutputStream(file);
                }
            };
        }
    }
}
