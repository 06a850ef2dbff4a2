package seed_runtime;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringReader;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.inject.Inject;
import javax.inject.Named;
import javax.inject.Singleton;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.artifact.DependencyResolutionRequiredException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.project.MavenProject;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.resolution.ArtifactRequest;
import org.eclipse.aether.resolution.ArtifactResolutionException;

/**
 * Writes down how Maven compiles each module and how Surefire would test it, in the format of modules.rs. It keeps
 * to Java 8, since Maven overlooks an extension whose classes are newer than it knows.
 */
@Named
@Singleton
public final class MavenExtension extends AbstractMavenLifecycleParticipant implements MojoExecutionListener {
    /** Plugins that only check or measure, and so take time or get in the way of the probes. */
    private static final String CHECKERS = "(maven-)?(apache-rat|checkstyle|jacoco|cobertura|enforcer|animal-sniffer"
        + "|spotless|pmd|spotbugs|findbugs|license|formatter|fmt|modernizer|japicmp|artifact)(-maven)?-plugin";

    private final RepositorySystem repositories;
    private final StringBuilder lines = new StringBuilder();

    @Inject
    public MavenExtension(RepositorySystem repositories) {
        this.repositories = repositories;
    }

    @Override
    public void afterProjectsRead(MavenSession session) {
        for (MavenProject project : session.getProjects()) {
            project.getBuild().getPlugins().removeIf(plugin -> plugin.getArtifactId().matches(CHECKERS));
            project.getBuild().flushPluginMap();
        }
    }

    @Override
    public synchronized void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        String plugin = event.getExecution().getArtifactId();
        Object mojo = event.getMojo();
        try {
            if (plugin.equals("maven-compiler-plugin")) {
                describeSources(event, mojo);
            } else if (plugin.equals("maven-surefire-plugin")) {
                if (!isSet(mojo, "skip") && !isSet(mojo, "skipTests")) {
                    describeTests(event, mojo);
                }
                mojo.getClass().getMethod("setSkipTests", boolean.class).invoke(mojo, true);
            }
            try (OutputStream file = new FileOutputStream(System.getProperty("seed.description"), true)) {
                file.write(lines.toString().getBytes(StandardCharsets.UTF_8));
                lines.setLength(0);
            }
        } catch (IOException | ReflectiveOperationException | DependencyResolutionRequiredException
                | ArtifactResolutionException failure) {
            throw new MojoExecutionException("seed cannot read the settings of " + plugin + ": " + failure, failure);
        }
    }

    private void describeSources(MojoExecutionEvent event, Object mojo)
            throws IOException, ReflectiveOperationException, DependencyResolutionRequiredException {
        MavenProject project = event.getProject();
        boolean isTest = event.getExecution().getGoal().equals("testCompile");
        if (isSet(mojo, "multiReleaseOutput") || isSet(mojo, "skip") || isSet(mojo, "skipMain")) {
            return;
        }
        write(isTest ? "test-sources" : "sources", field(mojo, "outputDirectory"));
        write("root", field(mojo, "compileSourceRoots"));
        write("path", isTest ? project.getTestClasspathElements() : project.getCompileClasspathElements());
        write("encoding", field(mojo, "encoding"));
        Object release = call(mojo, "getRelease");
        if (release == null || release.toString().isEmpty()) {
            writeFlag("-source", call(mojo, "getSource"));
            writeFlag("-target", call(mojo, "getTarget"));
        } else {
            writeFlag("--release", release);
        }
        write("flag", isSet(mojo, "parameters") ? "-parameters" : null);
        write("flag", isSet(mojo, "enablePreview") ? "--enable-preview" : null);
        write("flag", field(mojo, "proc") == null ? null : "-proc:" + field(mojo, "proc"));
        write("flag", field(mojo, "compilerArgs"));
        write("flag", call(mojo, "getCompilerArgument"));
        @SuppressWarnings("unchecked")
        Collection<String> processors = (Collection<String>) call(mojo, "resolveProcessorPathEntries");
        writeFlag("-processorpath", processors == null ? null : String.join(File.pathSeparator, processors));
    }

    private void describeTests(MojoExecutionEvent event, Object mojo) throws IOException,
            ReflectiveOperationException, DependencyResolutionRequiredException, ArtifactResolutionException {
        MavenProject project = event.getProject();
        write("tests", field(mojo, "testClassesDirectory"));
        write("folder", field(mojo, "workingDirectory") == null ? project.getBasedir() : field(mojo, "workingDirectory"));
        write("path", project.getTestClasspathElements());
        write("path", field(mojo, "additionalClasspathElements"));
        addLauncher(event);
        writeFrameworks(event);
        write("flag", isSet(mojo, "enableAssertions") ? "-ea" : null);
        write("flag", "-Dbasedir=" + project.getBasedir());
        if (field(mojo, "argLine") != null) {
            String words = field(mojo, "argLine").toString();
            for (String name : project.getProperties().stringPropertyNames()) {
                words = words.replace("@{" + name + "}", project.getProperties().getProperty(name));
            }
            // What is left was for a plugin that has been taken out.
            write("flags", words.replaceAll("[@$]\\{[^}]*\\}", ""));
        }
        Properties junit = new Properties();
        Properties given = (Properties) field(mojo, "properties");
        junit.load(new StringReader(given == null ? "" : given.getProperty("configurationParameters", "")));
        writePairs("flag", "-D", junit);
        writePairs("flag", "-D", field(mojo, "systemProperties"));
        writePairs("flag", "-D", field(mojo, "systemPropertyVariables"));
        writePairs("variable", "", field(mojo, "environmentVariables"));
        Properties filed = new Properties();
        filed.load(new StringReader(String.join("\n", linesOf(field(mojo, "systemPropertiesFile")))));
        writePairs("flag", "-D", filed);
        if (field(mojo, "test") != null) {
            write("include", field(mojo, "test"));
        } else {
            writePatterns("include", mojo, "**/Test*.java,**/*Test.java,**/*Tests.java,**/*TestCase.java");
            writePatterns("exclude", mojo, "**/*$*");
        }
        write("tags", field(mojo, "groups"));
        write("excluded-tags", field(mojo, "excludedGroups"));
    }

    /** Beside JUnit 5, older tests run only with its vintage engine, which Surefire adds if it must add any. */
    private void writeFrameworks(MojoExecutionEvent event) throws IOException {
        Map<String, Artifact> named = event.getProject().getArtifactMap();
        boolean predates5 = event.getExecution().getVersion().matches("2\\.(\\d|1\\d|2[01])(\\..*)?");
        boolean has5 = named.containsKey("org.junit.platform:junit-platform-commons")
            && !(predates5 && named.containsKey("junit:junit"));
        boolean hasVintage = (named.keySet() + " " + event.getExecution().getPlugin().getDependencies())
            .contains("junit-vintage");
        write("framework", has5 ? "Junit5" : null);
        boolean hasEngine = named.containsKey("org.junit.platform:junit-platform-engine");
        write("framework", !has5 || hasVintage || !hasEngine ? "Junit4" : null);
    }

    /** Surefire brings the parts of JUnit 5 that a project does not name. */
    private void addLauncher(MojoExecutionEvent event) throws IOException, ArtifactResolutionException {
        Map<String, Artifact> named = event.getProject().getArtifactMap();
        String[][] parts = {
            {"org.junit.jupiter:junit-jupiter-engine", "org.junit.jupiter:junit-jupiter-api"},
            {"org.junit.platform:junit-platform-engine", "org.junit.platform:junit-platform-commons"},
            {"org.junit.platform:junit-platform-launcher", "org.junit.platform:junit-platform-commons"},
        };
        for (String[] part : parts) {
            if (!named.containsKey(part[0]) && named.containsKey(part[1])) {
                ArtifactRequest request = new ArtifactRequest(
                    new DefaultArtifact(part[0] + ":" + named.get(part[1]).getVersion()),
                    event.getProject().getRemoteProjectRepositories(), null);
                write("path", repositories.resolveArtifact(event.getSession().getRepositorySession(), request)
                    .getArtifact().getFile());
            }
        }
    }

    private void write(String key, Object values) throws IOException {
        Collection<?> all = values instanceof Collection ? (Collection<?>) values
            : values instanceof Object[] ? Arrays.asList((Object[]) values) : Collections.singleton(values);
        for (Object value : all) {
            if (value != null && !value.toString().isEmpty()) {
                lines.append(key).append('\t').append(URLEncoder.encode(value.toString(), "UTF-8")).append('\n');
            }
        }
    }

    private void writeFlag(String flag, Object value) throws IOException {
        write("flag", value == null || value.toString().isEmpty() ? null : new Object[] {flag, value});
    }

    private void writePatterns(String key, Object mojo, String usual) throws IOException, IllegalAccessException {
        List<Object> all = new ArrayList<>(linesOf(field(mojo, key + "sFile")));
        all.removeIf(line -> line.toString().trim().isEmpty() || line.toString().trim().startsWith("#"));
        all.addAll(field(mojo, key + "s") == null ? Collections.emptyList() : (Collection<?>) field(mojo, key + "s"));
        write(key, all.isEmpty() ? usual : all);
    }

    private static List<String> linesOf(Object file) throws IOException {
        return file == null || !((File) file).isFile() ? Collections.emptyList()
            : Files.readAllLines(((File) file).toPath(), StandardCharsets.ISO_8859_1);
    }

    private void writePairs(String key, String prefix, Object pairs) throws IOException {
        for (Map.Entry<?, ?> pair : (pairs == null ? Collections.emptyMap() : (Map<?, ?>) pairs).entrySet()) {
            write(key, prefix + pair.getKey() + "=" + (pair.getValue() == null ? "" : pair.getValue()));
        }
    }

    private static boolean isSet(Object mojo, String name) throws IllegalAccessException {
        return Boolean.TRUE.equals(field(mojo, name));
    }

    /** Null where this version of the plugin lacks it. */
    private static Object field(Object mojo, String name) throws IllegalAccessException {
        for (Class<?> type = mojo.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field.get(mojo);
                }
            }
        }
        return null;
    }

    private static Object call(Object mojo, String name) throws ReflectiveOperationException {
        for (Class<?> type = mojo.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == 0) {
                    method.setAccessible(true);
                    return method.invoke(mojo);
                }
            }
        }
        return null;
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
        // All is known beforehand.
    }

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {
        // Maven reports it.
    }
}
