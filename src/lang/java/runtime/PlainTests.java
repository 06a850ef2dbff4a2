package seed_runtime;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Calls those tests of JUnit 5 that use nothing of it but its four methods around them. Its engine would take
 * longer than most tests do, above all with classes that it has not seen before.
 */
final class PlainTests {
    private static final Pattern ID = Pattern.compile("\\[engine:junit-jupiter]/\\[class:[^]]+]/\\[method:(\\w+)\\(\\)]");
    private static final Pattern HARMLESS = Pattern.compile(
        "java\\..*|org\\.junit\\.jupiter\\.api\\.(Test|(Before|After)(Each|All)|DisplayName|Tags?)");

    /** Settings may add extensions and time limits to every test. */
    private final boolean isConfigured = ClassLoader.getSystemResource("junit-platform.properties") != null
        || ClassLoader.getSystemResource("META-INF/services/org.junit.platform.launcher.LauncherSessionListener") != null
        || System.getProperties().stringPropertyNames().stream().anyMatch(name -> name.startsWith("junit."));
    /** By name, since these outlast the class loaders. Empty for what is not plain. */
    private final Map<String, Optional<Map<String, List<Name>>>> classes = new HashMap<>();
    private final Map<String, Optional<Name>> tests = new HashMap<>();

    private static final class Name {
        private final String owner;
        private final String name;

        Name(Method method) {
            owner = method.getDeclaringClass().getName();
            name = method.getName();
        }

        void call(Class<?> type, Object object) throws Throwable {
            Method method = Class.forName(owner, false, type.getClassLoader()).getDeclaredMethod(name);
            method.setAccessible(true);
            try {
                method.invoke(object);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        }
    }

    boolean has(Class<?> type, Batch.Test test) {
        return !isConfigured
            && tests.computeIfAbsent(test.id, id -> method(type, id)).isPresent()
            && classes.computeIfAbsent(type.getName(), name -> methodsAround(type)).isPresent();
    }

    private static Optional<Name> method(Class<?> type, String id) {
        Matcher parts = ID.matcher(id);
        return !parts.matches() ? Optional.empty()
            : ReflectionSupport.findMethod(type, parts.group(1), new Class<?>[0]).filter(PlainTests::isPlain).map(Name::new);
    }

    /** Empty if this version of JUnit lacks it. */
    static Optional<Class<? extends Annotation>> annotation(String name) {
        try {
            return Optional.of(Class.forName("org.junit.jupiter.api." + name).asSubclass(Annotation.class));
        } catch (ClassNotFoundException missing) {
            return Optional.empty();
        }
    }

    private static boolean isPlain(AnnotatedElement element) {
        return Arrays.stream(element.getAnnotations())
            .allMatch(mark -> HARMLESS.matcher(mark.annotationType().getName()).matches());
    }

    private static Optional<Map<String, List<Name>>> methodsAround(Class<?> type) {
        Constructor<?>[] constructors = type.getDeclaredConstructors();
        boolean isPlain = constructors.length == 1 && constructors[0].getParameterCount() == 0;
        var types = new ArrayList<Class<?>>(List.of(type));
        for (int at = 0; at < types.size(); at++) {
            Class<?> own = types.get(at);
            isPlain &= isPlain(own) && Arrays.stream(own.getDeclaredFields()).allMatch(PlainTests::isPlain);
            types.addAll(Arrays.asList(own.getInterfaces()));
            Optional.<Class<?>>ofNullable(own.getSuperclass()).ifPresent(types::add);
        }
        var around = new HashMap<String, List<Name>>();
        for (String phase : List.of("BeforeAll", "BeforeEach", "AfterEach", "AfterAll")) {
            var order = phase.startsWith("Before") ? HierarchyTraversalMode.TOP_DOWN : HierarchyTraversalMode.BOTTOM_UP;
            around.put(phase, new ArrayList<>());
            for (Method method : AnnotationSupport.findAnnotatedMethods(type, annotation(phase).orElseThrow(), order)) {
                isPlain &= isPlain(method) && method.getParameterCount() == 0;
                around.get(phase).add(new Name(method));
            }
        }
        return isPlain ? Optional.of(around) : Optional.empty();
    }

    void run(Class<?> type, List<Batch.Test> chosen, Batch batch) {
        Map<String, List<Name>> around = classes.get(type.getName()).orElseThrow();
        if (callAll(around.get("BeforeAll"), type, null, batch)) {
            for (Batch.Test test : chosen) {
                batch.turnTo(test);
                runOne(type, around, tests.get(test.id).orElseThrow(), batch);
            }
            batch.turnTo(null);
        }
        around.get("AfterAll").forEach(method -> callAll(List.of(method), type, null, batch));
    }

    private static void runOne(Class<?> type, Map<String, List<Name>> around, Name test, Batch batch) {
        Object object;
        try {
            Constructor<?> constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            object = constructor.newInstance();
        } catch (ReflectiveOperationException | LinkageError failure) {
            note(failure instanceof InvocationTargetException ? failure.getCause() : failure, batch);
            return;
        }
        if (callAll(around.get("BeforeEach"), type, object, batch)) {
            callAll(List.of(test), type, object, batch);
        }
        around.get("AfterEach").forEach(method -> callAll(List.of(method), type, object, batch));
        Thread.interrupted();
    }

    /** Stops at the first that throws, and says whether none did. */
    private static boolean callAll(List<Name> methods, Class<?> type, Object object, Batch batch) {
        try {
            for (Name method : methods) {
                method.call(type, object);
            }
            return true;
        } catch (Throwable failure) {
            note(failure, batch);
            return false;
        }
    }

    /** A failed assumption is no failure. */
    private static void note(Throwable thrown, Batch batch) {
        for (Class<?> type = thrown.getClass(); type != null; type = type.getSuperclass()) {
            if (type.getName().endsWith(".TestAbortedException") || type.getName().endsWith(".AssumptionViolatedException")) {
                return;
            }
        }
        batch.fail(thrown);
    }
}
