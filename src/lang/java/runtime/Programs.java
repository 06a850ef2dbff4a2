package seed_runtime;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Runs the programs of seed suggest by reflection. suggest/library.rs says how a step is reported. */
public final class Programs {
    /** A test that expected more would be hard to read. */
    private static final int LONGEST_SHOWN = 600;
    /** An address, a separator, or half of a character. */
    private static final Pattern UNFIT = Pattern.compile("@\\p{XDigit}{4}|\\$\\$Lambda|[\\x1d\\x1e\\p{Cs}]");
    /** By id, those of the last loader. */
    private static final Map<String, Member> MEMBERS = new HashMap<>();
    private static ClassLoader loader;

    private final List<Object> results = new ArrayList<>();
    private Iterator<String> words;

    private Programs() {
    }

    /** The classes are those to describe, if the program asks for that. */
    public static String run(String program, String... classes) throws ReflectiveOperationException {
        if (loader != Thread.currentThread().getContextClassLoader()) {
            loader = Thread.currentThread().getContextClassLoader();
            MEMBERS.clear();
        }
        if (program.equals("describe")) {
            return Operations.of(Arrays.asList(String.join("", classes).split(" ")), loader);
        }
        var machine = new Programs();
        var seen = new StringJoiner("\u001e");
        try {
            for (String step : program.split("\u001e")) {
                machine.words = Arrays.asList(step.split("\u001f", -1)).iterator();
                seen.add(machine.step());
            }
        } catch (InvocationTargetException failure) {
            seen.add(raised(failure.getCause()));
        } catch (IllegalArgumentException | NullPointerException | LinkageError misfit) {
            seen.add("?");
        }
        return seen.toString();
    }

    private static String raised(Throwable thrown) {
        if (thrown instanceof OutOfMemoryError) {
            throw (OutOfMemoryError) thrown;
        }
        // These are seldom meant, so no test should expect them.
        if (thrown instanceof Error || thrown instanceof NullPointerException || thrown instanceof ClassCastException) {
            return "?";
        }
        Class<?> type = thrown.getClass();
        while (!Modifier.isPublic(type.getModifiers())) {
            type = type.getSuperclass();
        }
        return "!" + type.getCanonicalName();
    }

    private String step() throws ReflectiveOperationException {
        String id = words.next();
        if (!MEMBERS.containsKey(id)) {
            MEMBERS.put(id, Operations.member(id, loader));
            ((AccessibleObject) MEMBERS.get(id)).trySetAccessible();
        }
        Member member = MEMBERS.get(id);
        if (member instanceof Field) {
            return keep(((Field) member).get(null), ((Field) member).getType());
        }
        Object receiver = member instanceof Method && !Modifier.isStatic(member.getModifiers()) ? next(Object.class) : null;
        Object[] arguments = Arrays.stream(((Executable) member).getParameterTypes()).map(this::next).toArray();
        if (member instanceof Method) {
            return keep(((Method) member).invoke(receiver, arguments), ((Method) member).getReturnType());
        }
        return keep(((Constructor<?>) member).newInstance(arguments), Object.class);
    }

    private Object next(Class<?> type) {
        String word = words.next();
        String content = word.substring(1);
        switch (word.charAt(0)) {
            case 'b':
                return Boolean.valueOf(content);
            case 'c':
                return content.length() == 1 ? content.charAt(0) : '?';
            case 'f':
                double number = Double.parseDouble(content);
                return type == float.class || type == Float.class ? (Object) (float) number : (Object) number;
            case 'i':
                return integer(Long.parseLong(content), type);
            case 'l':
                return list(Integer.parseInt(content), type);
            case 'v':
                return results.get(Integer.parseInt(content));
            default:
                return word.equals("n") ? null : content.intern();
        }
    }

    private static Object integer(long number, Class<?> type) {
        if (type == long.class || type == Long.class) {
            return number;
        }
        return type == byte.class ? (Object) (byte) number
            : type == short.class ? (Object) (short) number : (Object) (int) number;
    }

    private Object list(int length, Class<?> type) {
        Class<?> item = type.isArray() ? type.getComponentType() : Object.class;
        Object items = Array.newInstance(item, length);
        for (int at = 0; at < length; at++) {
            Array.set(items, at, next(item));
        }
        return type.isArray() ? items : new ArrayList<>(Arrays.asList((Object[]) items));
    }

    private String keep(Object result, Class<?> declared) {
        results.add(result);
        if (result == null) {
            return declared == void.class ? "-" : "=null";
        }
        String text;
        try {
            text = declared.isArray() ? Arrays.deepToString(new Object[] {result}) : String.valueOf(result.toString());
        } catch (RuntimeException | StackOverflowError failure) {
            return "-";
        }
        if (text.length() > LONGEST_SHOWN || UNFIT.matcher(text).find() || text.startsWith("[[[")) {
            return "-";
        } else if (declared.isArray()) {
            return "~" + text.substring(1, text.length() - 1);
        }
        return declared == boolean.class || declared == int.class ? "=" + text
            : declared == long.class ? "=" + text + "L" : "~" + text;
    }
}
