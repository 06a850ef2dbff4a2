package seed_runtime;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Lists the ways to call some classes' public members, as suggest/library.rs reads them. */
final class Operations {
    /** The JDK's, with which arguments are made and results are read. */
    private static final List<String> STANDARD = List.of(
        "java.lang.StringBuilder#new#", "java.lang.StringBuilder#toString#",
        "java.io.StringReader#new#java.lang.String",
        "java.io.StringWriter#new#", "java.io.StringWriter#toString#", "java.io.PrintWriter#new#java.io.Writer",
        "java.math.BigInteger#valueOf#long", "java.math.BigDecimal#valueOf#long,int", "java.math.RoundingMode#HALF_UP",
        "java.util.Locale#US", "java.util.Locale#GERMANY", "java.util.HashMap#new#", "java.util.Properties#new#",
        "java.util.Map#put#java.lang.Object,java.lang.Object", "java.util.Iterator#hasNext#", "java.util.Iterator#next#");
    /** effects.rs counts on it that no method is given one of these. */
    private static final List<String> PLACES = List.of("File", "Path", "URL");
    private static final Map<Class<?>, String> SCALARS = Map.of(
        boolean.class, parameter("'boolean'", "{}"),
        char.class, parameter("'character'", "{}"),
        double.class, parameter("'float'", "{}"),
        float.class, parameter("'float'", "(float) {}"),
        byte.class, integer(Byte.MAX_VALUE, "(byte) {}"),
        short.class, integer(Short.MAX_VALUE, "(short) {}"),
        int.class, integer(Integer.MAX_VALUE, "{}"),
        long.class, integer(Long.MAX_VALUE, "{}L"));
    private static final Map<Class<?>, Class<?>> BOXED = Map.of(
        Boolean.class, boolean.class, Character.class, char.class, Double.class, double.class, Float.class, float.class,
        Integer.class, int.class, Long.class, long.class);

    private final StringJoiner found = new StringJoiner(",", "[", "]");

    private Operations() {
    }

    /** As JSON. No name holds a quote, so one kind stands for the other until the end. */
    static String of(List<String> classes, ClassLoader loader) throws ReflectiveOperationException {
        var operations = new Operations();
        for (String id : STANDARD) {
            operations.add(Class.forName(id.split("#")[0]), member(id, loader), false);
        }
        for (String name : classes) {
            try {
                operations.addAll(Class.forName(name, false, loader));
            } catch (ClassNotFoundException | LinkageError notBuilt) {
                continue;
            }
        }
        return operations.found.toString().replace('\'', '"');
    }

    static Member member(String id, ClassLoader loader) throws ReflectiveOperationException {
        Class<?> owner = Class.forName(id.substring(0, id.indexOf('#')), false, loader);
        return members(owner).filter(own -> id.contains(own.getName()) && id(owner, own).equals(id))
            .findFirst().orElseThrow(NoSuchMethodException::new);
    }

    private static Stream<Member> members(Class<?> owner) {
        return Stream.<Member[]>of(owner.getConstructors(), owner.getMethods(), owner.getFields())
            .flatMap(Arrays::stream).filter(own -> !own.isSynthetic());
    }

    private static String id(Class<?> owner, Member member) {
        String name = member instanceof Constructor ? "new" : member.getName();
        var id = new StringJoiner(",", owner.getName() + "#" + name + "#", "");
        if (member instanceof Field) {
            return owner.getName() + "#" + member.getName();
        }
        Arrays.stream(((Executable) member).getParameterTypes()).forEach(own -> id.add(own.getName()));
        return id.toString();
    }

    private static boolean isPublic(Class<?> type) {
        return type == null || Modifier.isPublic(type.getModifiers()) && isPublic(type.getEnclosingClass());
    }

    private void addAll(Class<?> owner) {
        if (!isPublic(owner)) {
            return;
        }
        boolean hasOuter = owner.isMemberClass() && !Modifier.isStatic(owner.getModifiers());
        members(owner)
            .filter(own -> own.getDeclaringClass() == owner || !isPublic(own.getDeclaringClass()))
            .filter(own -> !(own instanceof Constructor) || !hasOuter && !Modifier.isAbstract(owner.getModifiers()))
            .filter(own -> !(own instanceof Field) || Modifier.isStatic(own.getModifiers()))
            .filter(own -> !List.of("main", "hashCode").contains(own.getName()))
            .sorted(Comparator.comparing(own -> id(owner, own)))
            .forEach(own -> add(owner, own, true));
        Arrays.stream(owner.getDeclaredClasses()).sorted(Comparator.comparing(Class::getName)).forEach(this::addAll);
    }

    private void add(Class<?> owner, Member member, boolean isOwn) {
        var parameters = new StringJoiner(",");
        String callee = owner.getCanonicalName() + "." + member.getName();
        Class<?> result = member instanceof Field ? ((Field) member).getType() : owner;
        if (member instanceof Method && !Modifier.isStatic(member.getModifiers())) {
            callee = "{0}." + member.getName();
            parameters.add(object(owner, "{}"));
        }
        if (member instanceof Executable) {
            var called = (Executable) member;
            boolean isOverloaded = members(owner).anyMatch(own -> own instanceof Executable && !own.equals(member)
                && own.getName().equals(member.getName())
                && ((Executable) own).getParameterCount() == called.getParameterCount());
            for (var own : called.getParameters()) {
                if (!isPublic(own.getType()) || PLACES.contains(own.getType().getSimpleName().replace("[]", ""))) {
                    return;
                }
                parameters.add(argument(own.getType(), own.getParameterizedType(), isOverloaded));
            }
            callee = (member instanceof Method ? callee : "new " + owner.getCanonicalName()) + "({..})";
            result = member instanceof Method ? ((Method) member).getReturnType() : owner;
        }
        var gives = new LinkedHashSet<String>();
        if (isPublic(result) && !result.isPrimitive() && result != String.class && !result.isArray()) {
            addTypes(result, gives);
        }
        String name = member instanceof Constructor ? owner.getSimpleName() : member.getName();
        found.add(String.format("{'path':'%s','id':'%s','code':'%s','parameters':[%s],'gives':[%s],'note':'%s'}",
            isOwn ? member.getDeclaringClass().getSimpleName() + "." + name : "",
            id(owner, member), callee, parameters, String.join(",", gives), result.getCanonicalName()));
    }

    private static void addTypes(Class<?> type, Set<String> names) {
        if (type != null && type != Object.class && names.add("'" + type.getCanonicalName() + "'")) {
            addTypes(type.getSuperclass(), names);
            Arrays.stream(type.getInterfaces()).forEach(own -> addTypes(own, names));
        }
    }

    private static String argument(Class<?> type, Type generic, boolean isOverloaded) {
        String cast = isOverloaded ? "(" + type.getCanonicalName() + ") " : "";
        String value = value(type, generic, cast);
        String absent = parameter("'absent'", "(" + type.getCanonicalName() + ") null");
        return type.isPrimitive() ? value : either(value, value, value, absent);
    }

    private static String value(Class<?> type, Type generic, String cast) {
        if (type.isPrimitive()) {
            return SCALARS.get(type);
        } else if (BOXED.containsKey(type)) {
            return parameter("{'either':[" + SCALARS.get(BOXED.get(type)) + "]}", type.getSimpleName() + ".valueOf({})");
        } else if (type == String.class || type == CharSequence.class) {
            return parameter("'text'", type == String.class ? "{}" : cast + "{}");
        } else if (type == Object.class) {
            String written = cast.isEmpty() ? "{}" : cast + "({})";
            return either(parameter("'text'", written), parameter("{'object':''}", written), integer(Integer.MAX_VALUE, written));
        } else if (type.isArray()) {
            return list(type.getComponentType(), "new " + type.getCanonicalName() + " {{}}");
        } else if (Iterable.class.isAssignableFrom(type) && type.isAssignableFrom(ArrayList.class)) {
            Type item = generic instanceof ParameterizedType ? ((ParameterizedType) generic).getActualTypeArguments()[0] : null;
            boolean isWider = type == Iterable.class || type == Collection.class;
            return list(item instanceof Class ? (Class<?>) item : String.class,
                (isWider ? cast : "") + "new java.util.ArrayList<>(java.util.Arrays.asList({}))");
        }
        return object(type, cast + "{}");
    }

    private static String list(Class<?> item, String written) {
        return parameter("{'list':" + value(item, item, "") + "}", written);
    }

    private static String object(Class<?> type, String written) {
        return parameter("{'object':'" + type.getCanonicalName() + "'}", written);
    }

    private static String integer(long greatest, String written) {
        return parameter("{'integer':[" + (-greatest - 1) + "," + greatest + "]}", written);
    }

    private static String either(String... alternatives) {
        return parameter("{'either':[" + String.join(",", alternatives) + "]}", "{}");
    }

    private static String parameter(String kind, String written) {
        return "{'kind':" + kind + ",'written':'" + written + "'}";
    }
}
