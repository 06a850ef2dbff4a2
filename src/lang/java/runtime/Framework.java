package seed_runtime;

import java.util.List;

/** A test framework. Its implementations are compiled against the project's own version of it. */
interface Framework {
    /** Sends the id and name of each test of a class, if it has any. Tags are those of JUnit 5, or categories. */
    void list(Class<?> type, List<String> tags, List<String> excludedTags) throws ReflectiveOperationException;

    /** Runs tests of one class. */
    void run(Class<?> type, Batch batch) throws ReflectiveOperationException;
}
