"""The ways to call some modules' public functions, as `suggest/library.rs` reads them."""

from __future__ import annotations

import enum
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

Json = dict[str, Any]
OPERATORS = {
    "__getitem__": "{0}[{1}]",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
    "__contains__": "({1} in {0})",
    "__call__": "{0}({1})",
    "__iter__": "list({0})",
    "__neg__": "(-{0})",
    "__radd__": "({1} + {0})",
    "__rsub__": "({1} - {0})",
    "__rmul__": "({1} * {0})",
    **{f"__{name}__": name + "({0})" for name in ["str", "repr", "len", "bool", "int", "abs"]},
    **{
        f"__{name}__": f"({{0}} {symbol} {{1}})"
        for name, symbol in zip(
            ["eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul", "truediv", "and", "or"],
            ["==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "&", "|"],
        )
    },
}


def parameter(kind: object, written: str = "{}") -> Json:
    return {"kind": kind, "written": written}


def either(*alternatives: Json) -> Json:
    return parameter({"either": alternatives})


TEXT, NONE = parameter("text"), parameter("absent", "None")
INTEGER, RESULT = parameter({"integer": [-(2**62), 2**62]}), parameter({"object": ""})
ITEM = either(TEXT, INTEGER, RESULT)
BY_TYPE = {
    "str": TEXT,
    "bytes": parameter("text", "{}.encode()"),
    "int": INTEGER,
    "float": parameter("float"),
    "bool": parameter("boolean"),
    **dict.fromkeys(["list", "sequence", "iterable"], parameter({"list": ITEM}, "[{}]")),
}
ANY = either(TEXT, INTEGER, RESULT, BY_TYPE["list"], BY_TYPE["float"], BY_TYPE["bool"], NONE)


def operation(path: str, code: str, parameters: list[Json], gives: list[str]) -> Json:
    return {"path": path, "code": code, "parameters": parameters, "gives": gives}


def operations(modules: list[ModuleType]) -> list[Json]:
    tops = {module.__name__.partition(".")[0] for module in modules}
    found, seen = list(standard(modules)), set()
    # A name keeps its shortest path.
    for module in sorted(modules, key=lambda own: own.__name__.count(".")):
        for name in getattr(module, "__all__", None) or list(vars(module)):
            value: Any = getattr(module, name, None)
            path = f"{module.__name__}.{name}"
            if name.startswith("_") or id(value) in seen or not is_own(value, tops):
                continue
            seen.add(id(value))
            if inspect.isclass(value):
                found += of_class(value, path, tops)
            elif inspect.isroutine(inspect.unwrap(value)):
                found += calls(value, getattr(value, "__name__", name), path, [], ["?"])
            else:
                found.append(operation("", path, [], names_of(type(value))))
    return found


def is_own(value: object, tops: set[str]) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in tops


def names_of(kind: type) -> list[str]:
    return [own.__name__ for own in kind.__mro__]


def standard(modules: list[ModuleType]) -> Iterator[Json]:
    for code in ["int", "str", "len", "object()", "{}"]:
        yield operation("", code, [], ["?"])
    for code in ["{{0}: {1}}", "({0}, {1})"]:
        yield operation("", code, [ITEM, ITEM], ["?"])
    values = [value for module in modules for value in vars(module).values()]
    used = {getattr(own, "__module__", "") for own in values if inspect.isclass(own)}
    used |= {own.__name__ for own in values if inspect.ismodule(own)}
    ranges = [[1, 9999], [1, 12], [1, 31], [0, 23], [0, 59], [0, 59], [0, 999_999]]
    fields = [parameter({"integer": own}) for own in ranges]
    if "datetime" in used and "datetime" in sys.modules:
        for name, own in [("date", fields[:3]), ("time", fields[3:]), ("datetime", fields)]:
            yield operation("", f"datetime.{name}({{..}})", own, [name])
        yield operation("", "datetime.timedelta({..})", [INTEGER] * 3, ["timedelta"])
    if "decimal" in used:
        yield operation("", "decimal.Decimal({0})", [INTEGER], ["Decimal"])


def of_class(kind: type, path: str, tops: set[str]) -> Iterator[Json]:
    this = [parameter({"object": kind.__name__})]
    if issubclass(kind, enum.Enum):
        yield from (
            operation("", f"{path}.{name}", [], names_of(kind)) for name in kind.__members__
        )
    else:
        maker = next(own for own in kind.__mro__ if "__init__" in vars(own))
        name = (maker if is_own(maker, tops) else kind).__name__
        yield from calls(kind, f"{name}.__init__", path, [], names_of(kind))
    for name in dir(kind):
        declared = inspect.getattr_static(kind, name, None)
        function = getattr(declared, "fget", None) or getattr(declared, "__func__", declared)
        own = str(getattr(function, "__qualname__", "")).rpartition(">.")[2]
        if not inspect.isfunction(function):
            continue
        if name in OPERATORS and is_own(function, tops):
            code = OPERATORS[name]
            other = either(RESULT, ANY) if code.startswith("(") else ANY
            gives = [] if name in ("__setitem__", "__delitem__") else ["?"]
            yield operation(own, code, this + [other] * (code.count("{") - 1), gives)
        elif name == "__init__":
            fields = [own for own in function.__code__.co_names if not own.startswith("_")]
            yield from (operation("", f"{{0}}.{field}", this, ["?"]) for field in fields)
        elif name.startswith("_"):
            continue
        elif isinstance(declared, property):
            yield operation(own, f"{{0}}.{name}", this, ["?"])
        elif isinstance(declared, (staticmethod, classmethod)):
            yield from calls(getattr(kind, name), own, f"{path}.{name}", [], ["?"])
        else:
            yield from calls(function, own, f"{{0}}.{name}", this, ["?"])


def calls(
    function: Callable[..., object], path: str, callee: str, this: list[Json], gives: list[str]
) -> list[Json]:
    """None if it has no signature, or must be awaited."""
    try:
        declared = list(inspect.signature(function).parameters.values())[len(this) :]
    except (TypeError, ValueError):
        return []
    code = f"list({callee}({{..}}))" if inspect.isgeneratorfunction(function) else callee + "({..})"
    parameters = [argument(own) for own in declared if own.kind != own.VAR_KEYWORD]
    is_awaited = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    return [] if is_awaited else [operation(path, code, this + parameters, gives)]


def argument(declared: inspect.Parameter) -> Json:
    stated, default = declared.annotation, declared.default
    if stated is declared.empty:
        stated = type(default).__name__
    name = re.sub(r"^(typing\.)?(Optional\[)?", "", getattr(stated, "__name__", str(stated)))
    taken = BY_TYPE.get(re.split(r"\W", name)[0].lower(), ANY)
    if declared.annotation is declared.empty and taken is not ANY:
        taken = either(taken, taken, ANY)
    is_optional = default is not declared.empty
    if declared.kind == declared.KEYWORD_ONLY or (
        is_optional and declared.kind != declared.POSITIONAL_ONLY
    ):
        taken = {**either(taken), "written": f"{declared.name}={{}}"}
    if is_optional or declared.kind == declared.VAR_POSITIONAL:
        return either(parameter("omitted", ""), taken)
    return taken
