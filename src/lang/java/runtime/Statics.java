package seed_runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells whether calls have changed the subject's static fields. Until they do, the next can use the same loader. */
final class Statics {
    /** Classes of the JDK whose text is all their state. */
    private static final Pattern PLAIN = Pattern.compile(
        "java\\.(lang\\.[A-Z][a-z]+|math\\..*|time\\..*|util\\.(BitSet|Locale|UUID|regex\\.Pattern))");
    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            var fields = new ArrayList<Field>();
            for (Field field : type.getDeclaredFields()) {
                if (!(field.isSynthetic() && Modifier.isStatic(field.getModifiers()))) {
                    field.setAccessible(true);
                    fields.add(field);
                }
            }
            return fields;
        }
    };
    private static final long FACTOR = 0x9e3779b97f4a7c15L;

    /** It makes no call. */
    private final Loader unused;
    private final Map<String, Long> initial = new HashMap<>();

    Statics(Loader like) {
        unused = like.another();
    }

    /** False too where that cannot be told. */
    boolean areAsInitialised(Loader loader) {
        try {
            for (Class<?> type : loader.defined) {
                String name = type.getName();
                if (!initial.containsKey(name)) {
                    initial.put(name, ofFields(unused.loadClass(name), null, new IdentityHashMap<>()));
                }
                if (initial.get(name) != ofFields(type, null, new IdentityHashMap<>())) {
                    return false;
                }
            }
            return true;
        } catch (ReflectiveOperationException | RuntimeException | Error unknown) {
            return false;
        }
    }

    /** A hash of an object's fields, or with null of the static ones. */
    private static long ofFields(Class<?> type, Object owner, Map<Object, Long> seen) throws IllegalAccessException {
        long hash = 0;
        for (Field field : FIELDS.get(type)) {
            if (Modifier.isStatic(field.getModifiers()) == (owner == null)) {
                hash = mixed(hash, of(field.get(owner), seen));
            }
        }
        return hash;
    }

    private static long mixed(long hash, long next) {
        return Long.rotateLeft(hash ^ next, 27) * FACTOR + 1;
    }

    private static long of(Object value, Map<Object, Long> seen) throws IllegalAccessException {
        if (value == null) {
            return -1;
        }
        Class<?> type = value.getClass();
        if (value instanceof String || value instanceof Number && type.getClassLoader() == null) {
            return value.toString().hashCode();
        } else if (seen.containsKey(value)) {
            return seen.get(value);
        }
        long hash = value instanceof Enum ? ((Enum<?>) value).ordinal() : 0;
        seen.put(value, hash);
        if (type.isArray()) {
            for (int at = 0; at < Array.getLength(value); at++) {
                hash = mixed(hash, of(Array.get(value, at), seen));
            }
        } else if (type.getClassLoader() == null && value instanceof Map) {
            for (var entry : ((Map<?, ?>) value).entrySet()) {
                hash += mixed(mixed(0, of(entry.getKey(), seen)), of(entry.getValue(), seen));
            }
        } else if (type.getClassLoader() == null && value instanceof Collection) {
            for (Object item : (Collection<?>) value) {
                hash = value instanceof Set ? hash + mixed(0, of(item, seen)) : mixed(hash, of(item, seen));
            }
        } else if (type != Object.class && PLAIN.matcher(type.getName()).matches()) {
            hash = value.toString().hashCode();
        } else if (!type.getName().contains("Logger")) {
            // The JDK refuses to show the fields of its own classes.
            for (; type != Object.class && type != Enum.class; type = type.getSuperclass()) {
                hash = mixed(hash, ofFields(type, value, seen));
            }
        }
        seen.put(value, hash);
        return hash;
    }
}
