package seed_runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.BaseStream;

/** Makes a unit's values from text, and text from its results. It keeps to Java 8, since exported tests hold it. */
public final class Values {
    private Values() {
    }

    /** A subclass states a type. */
    public abstract static class As<T> {
        @SuppressWarnings("unchecked")
        public T of(String name, String text) {
            return (T) parsed(name, text, ((ParameterizedType) getClass().getGenericSuperclass()).getActualTypeArguments()[0]);
        }
    }

    private static final class Unparsed extends Error {
        private static final long serialVersionUID = 1;

        Unparsed(String message) {
            super(message);
        }
    }

    /** The compiler infers the type from the parameter, and shows it in the empty array. */
    @SuppressWarnings("unchecked")
    public static <T> T of(String name, String text, T... none) {
        return (T) parsed(name, text, none.getClass().getComponentType());
    }

    /** How a call ends, and with what. */
    public static String[] observe(Callable<Object> call) {
        try {
            Object value = call.call();
            String text = value == null ? "(null)" : value instanceof String ? (String) value
                : show(value, Collections.newSetFromMap(new IdentityHashMap<>()));
            return new String[] {"", new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8)};
        } catch (Unparsed failure) {
            return new String[] {"unparsed", failure.getMessage()};
        } catch (Throwable failure) {
            return new String[] {"panic", failure.getClass().getSimpleName()};
        }
    }

    private static Object parsed(String name, String text, Type type) {
        if (type instanceof Class && ((Class<?>) type).getTypeParameters().length > 0 && type != Comparable.class) {
            throw new Unparsed(name + " needs its type stated, as in {" + name + " as List<Integer>}");
        }
        try {
            return parse(text, type);
        } catch (ReflectiveOperationException | RuntimeException failure) {
            throw new Unparsed(name + " does not parse");
        }
    }

    private static Object parse(String text, Type type) throws ReflectiveOperationException {
        if (type instanceof WildcardType) {
            return parse(text, ((WildcardType) type).getUpperBounds()[0]);
        } else if (type instanceof ParameterizedType) {
            Type outer = ((ParameterizedType) type).getRawType();
            Type inner = ((ParameterizedType) type).getActualTypeArguments()[0];
            if (outer == Optional.class) {
                return text.isEmpty() ? Optional.empty() : Optional.of(parse(text, inner));
            }
            return outer == Set.class ? new LinkedHashSet<>(items(text, inner)) : items(text, inner);
        }
        Class<?> wanted = (Class<?>) type;
        if (wanted.isAssignableFrom(String.class)) {
            return text;
        } else if (wanted.isPrimitive()) {
            return parse(text, Array.get(Array.newInstance(wanted, 1), 0).getClass());
        } else if (wanted.isArray()) {
            List<Object> items = items(text, wanted.getComponentType());
            Object array = Array.newInstance(wanted.getComponentType(), items.size());
            for (int at = 0; at < items.size(); at++) {
                Array.set(array, at, items.get(at));
            }
            return array;
        } else if (wanted == Character.class && text.length() == 1) {
            return text.charAt(0);
        } else if (wanted == Boolean.class && !text.trim().matches("(?i)true|false")) {
            throw new IllegalArgumentException(text);
        }
        String trimmed = text.trim();
        for (Object constant : wanted.isEnum() ? wanted.getEnumConstants() : new Object[0]) {
            if (((Enum<?>) constant).name().equalsIgnoreCase(trimmed)) {
                trimmed = ((Enum<?>) constant).name();
            }
        }
        if (wanted == Double.class || wanted == Float.class) {
            trimmed = trimmed.replaceAll("inf$", "Infinity");
        }
        for (String factory : new String[] {"valueOf", "parse", "of", "fromString"}) {
            for (Method method : wanted.getMethods()) {
                if (method.getName().equals(factory) && Modifier.isStatic(method.getModifiers())
                        && method.getParameterCount() == 1 && method.getParameterTypes()[0].isInstance(text)) {
                    method.setAccessible(true);
                    return method.invoke(null, trimmed);
                }
            }
        }
        return wanted.getConstructor(String.class).newInstance(text);
    }

    private static List<Object> items(String text, Type type) throws ReflectiveOperationException {
        List<Object> items = new ArrayList<>();
        for (String item : text.isEmpty() ? new String[0] : text.split(",", -1)) {
            items.add(parse(item.trim(), type));
        }
        return items;
    }

    /** As toString, but the same in every JVM: with no addresses, and with sets and maps in order. */
    private static String show(Object value, Set<Object> around) throws ReflectiveOperationException {
        if (value == null || value instanceof String) {
            return value == null ? "null" : "\"" + value + "\"";
        } else if (!around.add(value)) {
            return "...";
        }
        Class<?> type = value.getClass();
        List<String> parts = new ArrayList<>();
        String shown;
        if (value instanceof Optional) {
            shown = "Optional[" + show(((Optional<?>) value).orElse(null), around) + "]";
        } else if (value instanceof Map.Entry) {
            shown = show(((Map.Entry<?, ?>) value).getKey(), around) + "=" + show(((Map.Entry<?, ?>) value).getValue(), around);
        } else if (iterator(value) != null) {
            for (Iterator<?> items = iterator(value); items.hasNext();) {
                parts.add(show(items.next(), around));
            }
            if ((value instanceof Set || value instanceof Map) && !type.getName().matches(".*(Linked|Tree|Sorted).*")) {
                Collections.sort(parts);
            }
            shown = parts.toString();
        } else if (value instanceof BaseStream) {
            List<Object> items = new ArrayList<>();
            ((BaseStream<?, ?>) value).iterator().forEachRemaining(items::add);
            shown = show(items, around);
        } else if (showsFields(type)) {
            for (Class<?> own = type; own.getClassLoader() != null; own = own.getSuperclass()) {
                for (Field field : own.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
                        field.setAccessible(true);
                        parts.add(field.getName() + "=" + show(field.get(value), around));
                    }
                }
            }
            shown = type.getName().replaceAll("\\$\\$Lambda.*", "").replaceAll(".*[.$]", "") + parts;
        } else {
            shown = String.valueOf(value.toString()).replaceAll("(?<=[\\w;])@[0-9a-f]{5,8}\\b", "");
        }
        around.remove(value);
        return shown;
    }

    private static boolean showsFields(Class<?> type) throws NoSuchMethodException {
        Method own = type.getMethod("toString");
        // A record's own is final, and shows an array by its address.
        boolean isRecord = type != Object.class && type.getSuperclass().getName().equals("java.lang.Record");
        return own.getDeclaringClass() == Object.class || isRecord && Modifier.isFinal(own.getModifiers());
    }

    /** Null for what has no items. */
    private static Iterator<?> iterator(Object value) {
        if (value.getClass().isArray()) {
            List<Object> items = new ArrayList<>();
            for (int at = 0; at < Array.getLength(value); at++) {
                items.add(Array.get(value, at));
            }
            return items.iterator();
        }
        return value instanceof Map ? ((Map<?, ?>) value).entrySet().iterator()
            : value instanceof Collection ? ((Collection<?>) value).iterator()
            : value instanceof Iterator ? (Iterator<?>) value : null;
    }
}
