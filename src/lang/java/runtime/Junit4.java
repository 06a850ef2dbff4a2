package seed_runtime;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.Filterable;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** JUnit 4, which also runs the tests of JUnit 3. A test is a method with all its parameters, or a whole class. */
final class Junit4 implements Framework {
    @Override
    public void list(Class<?> type, List<String> tags, List<String> excludedTags) throws ReflectiveOperationException {
        List<Method> methods = Arrays.asList(type.getMethods());
        boolean isSuite = methods.stream().anyMatch(own -> own.getName().equals("suite")
            && junit.framework.Test.class.isAssignableFrom(own.getReturnType()));
        boolean isOld = junit.framework.Test.class.isAssignableFrom(type)
            && methods.stream().anyMatch(own -> own.getName().startsWith("test"));
        boolean hasTests = isSuite || isOld || type.isAnnotationPresent(RunWith.class)
            || methods.stream().anyMatch(own -> own.isAnnotationPresent(Test.class));
        if (!hasTests || Modifier.isAbstract(type.getModifiers()) || !Modifier.isPublic(type.getModifiers())) {
            return;
        }
        Runner runner = Request.aClass(type).getRunner();
        boolean isWhole = isSuite || !(runner instanceof Filterable)
            || find(Arrays.asList(type.getAnnotations()), "FixMethodOrder") != null;
        var due = new ArrayList<>(List.of(runner.getDescription()));
        for (int at = 0; at < due.size(); at++) {
            Description node = due.get(at);
            due.addAll(node.getChildren());
            var categories = new ArrayList<Class<?>>();
            for (var marks : List.of(node.getAnnotations(), Arrays.asList(type.getAnnotations()))) {
                Annotation mark = find(marks, "Category");
                if (mark != null) {
                    categories.addAll(Arrays.asList((Class<?>[]) mark.annotationType().getMethod("value").invoke(mark)));
                }
            }
            if (node.isTest() && (tags.isEmpty() || isIn(categories, tags)) && !isIn(categories, excludedTags)) {
                Channel.send("test", isWhole ? "" : id(node), isWhole ? type.getName() : id(node));
            }
        }
    }

    /** By its name, since old versions of JUnit lack it. */
    private static Annotation find(Iterable<Annotation> marks, String name) {
        for (Annotation mark : marks) {
            if (mark.annotationType().getSimpleName().equals(name)) {
                return mark;
            }
        }
        return null;
    }

    private static boolean isIn(List<Class<?>> categories, List<String> tags) {
        return categories.stream()
            .anyMatch(own -> tags.contains(own.getName()) || isIn(Arrays.asList(own.getInterfaces()), tags));
    }

    private static String id(Description node) {
        String method = String.valueOf(node.getMethodName());
        int parameters = method.indexOf('[');
        return node.getClassName() + "#" + (parameters < 0 ? method : method.substring(0, parameters));
    }

    @Override
    public void run(Class<?> type, Batch batch) {
        Map<String, Batch.Test> byId = new HashMap<>();
        batch.tests.forEach(test -> byId.put(test.id, test));
        Filter chosen = new Filter() {
            @Override
            public boolean shouldRun(Description node) {
                if (!node.isTest()) {
                    return node.getChildren().stream().anyMatch(this::shouldRun);
                }
                // These two stand for tests that could not be made.
                return byId.containsKey(id(node)) || id(node).matches(".*#(warning|initializationError)");
            }

            @Override
            public String describe() {
                return "chosen by seed";
            }
        };
        var core = new JUnitCore();
        core.addListener(new RunListener() {
            @Override
            public void testStarted(Description node) {
                batch.turnTo(byId.get(id(node)));
            }

            @Override
            public void testFailure(Failure failure) {
                batch.fail(failure.getException());
            }

            @Override
            public void testFinished(Description node) {
                batch.turnTo(null);
            }
        });
        Runner runner = Request.aClass(type).getRunner();
        try {
            if (!byId.containsKey("")) {
                chosen.apply(runner);
            }
        } catch (NoTestsRemainException none) {
            // A fault may leave a test without parameters, which is no failure.
            return;
        }
        core.run(runner);
    }
}
