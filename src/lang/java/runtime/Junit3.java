package seed_runtime;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Enumeration;
import java.util.List;
import junit.framework.Test;
import junit.framework.TestCase;
import junit.framework.TestFailure;
import junit.framework.TestResult;
import junit.framework.TestSuite;

/** JUnit 3, for a project that has no later one. A test is a method, or a whole suite. */
final class Junit3 implements Framework {
    private static final String SUITE = "suite";

    @Override
    public void list(Class<?> type, List<String> tags, List<String> excludedTags) {
        if (Modifier.isAbstract(type.getModifiers())) {
            return;
        }
        for (Method method : type.getMethods()) {
            if (method.getName().equals(SUITE) && Test.class.isAssignableFrom(method.getReturnType())) {
                Channel.send("test", SUITE, type.getName());
                return;
            }
        }
        for (Method method : TestCase.class.isAssignableFrom(type) ? type.getMethods() : new Method[0]) {
            if (method.getName().startsWith("test") && method.getParameterCount() == 0) {
                Channel.send("test", method.getName(), type.getName() + "#" + method.getName());
            }
        }
    }

    @Override
    public void run(Class<?> type, Batch batch) throws ReflectiveOperationException {
        for (Batch.Test test : batch.tests) {
            batch.turnTo(test);
            var result = new TestResult();
            boolean isSuite = test.id.equals(SUITE);
            (isSuite ? (Test) type.getMethod(SUITE).invoke(null) : TestSuite.createTest(type, test.id)).run(result);
            if (!result.wasSuccessful()) {
                Enumeration<?> failures = result.errorCount() > 0 ? result.errors() : result.failures();
                batch.fail(((TestFailure) failures.nextElement()).thrownException());
            }
        }
    }
}
