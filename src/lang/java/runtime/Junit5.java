package seed_runtime;

import java.util.ArrayList;
import java.util.List;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The JUnit Platform. A test is a method with all its invocations, or a class whose methods have an order. */
final class Junit5 implements Framework {
    private final Launcher launcher = LauncherFactory.create();
    private final PlainTests plainTests = new PlainTests();

    private static LauncherDiscoveryRequestBuilder request() {
        return LauncherDiscoveryRequestBuilder.request()
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
    }

    @Override
    public void list(Class<?> type, List<String> tags, List<String> excludedTags) {
        var request = request().selectors(DiscoverySelectors.selectClass(type));
        if (ClassLoader.getSystemResource("org/junit/vintage/engine/VintageTestEngine.class") != null) {
            request.filters(EngineFilter.excludeEngines("junit-vintage"));
        }
        if (!tags.isEmpty()) {
            request.filters(TagFilter.includeTags(tags));
        }
        if (!excludedTags.isEmpty()) {
            request.filters(TagFilter.excludeTags(excludedTags));
        }
        TestPlan plan = launcher.discover(request.build());
        plan.getRoots().forEach(engine -> plan.getChildren(engine).forEach(node -> list(plan, node, type.getName())));
    }

    private static void list(TestPlan plan, TestIdentifier node, String around) {
        TestSource source = node.getSource().orElse(null);
        String id = node.getUniqueId();
        String owner = source instanceof ClassSource ? ((ClassSource) source).getClassName() : around;
        if (id.matches(".*/\\[nested-class:[^/]*")) {
            // It may be inherited.
            owner = around + owner.substring(Math.max(0, owner.lastIndexOf('$')));
        }
        if (source instanceof MethodSource) {
            Channel.send("test", id, owner + "#" + ((MethodSource) source).getMethodName());
        } else if (node.isTest()) {
            Channel.send("test", id, owner + "#" + node.getDisplayName());
        } else if (id.contains("class-template:") || source instanceof ClassSource && isOrdered((ClassSource) source)) {
            Channel.send("test", id, owner);
        } else {
            for (TestIdentifier child : plan.getChildren(node)) {
                list(plan, child, owner);
            }
        }
    }

    private static boolean isOrdered(ClassSource source) {
        return PlainTests.annotation("TestMethodOrder")
            .filter(order -> AnnotationSupport.findAnnotation(source.getJavaClass(), order).isPresent()).isPresent();
    }

    @Override
    public void run(Class<?> type, Batch batch) {
        var plain = new ArrayList<Batch.Test>();
        var others = new ArrayList<Batch.Test>();
        // With the system's loader seed asks what the build tool would see, so JUnit runs them all.
        for (Batch.Test test : batch.tests) {
            (type.getClassLoader() instanceof Loader && plainTests.has(type, test) ? plain : others).add(test);
        }
        if (!plain.isEmpty()) {
            plainTests.run(type, plain, batch);
        }
        if (!others.isEmpty()) {
            launch(others, batch);
        }
    }

    private void launch(List<Batch.Test> tests, Batch batch) {
        var request = request();
        tests.forEach(test -> request.selectors(DiscoverySelectors.selectUniqueId(test.id)));
        launcher.execute(request.build(), new TestExecutionListener() {
            @Override
            public void executionStarted(TestIdentifier node) {
                for (Batch.Test test : tests) {
                    if (test.id.equals(node.getUniqueId())) {
                        batch.turnTo(test);
                    }
                }
            }

            @Override
            public void executionFinished(TestIdentifier node, TestExecutionResult result) {
                if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                    batch.fail(result.getThrowable().orElse(null));
                }
                for (Batch.Test test : tests) {
                    if (test.id.equals(node.getUniqueId())) {
                        batch.turnTo(null);
                    }
                }
            }
        });
    }
}
