"""Makes a unit's call with values that are given as text. Exported test files include this."""

from __future__ import annotations

import ast
import builtins
import collections.abc
import enum
import importlib
import inspect
import re
import types
import typing
from collections.abc import Callable
from typing import Any


def parse(text: str, kind: Any) -> Any:
    """A value of this type. Where none is known, a number or constant if it reads as one."""
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if kind in (None, Any, object) or isinstance(kind, (str, typing.TypeVar)):
        is_literal = re.fullmatch(r"True|False|None|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", text)
        return ast.literal_eval(text) if is_literal else text
    if origin in (typing.Union, getattr(types, "UnionType", typing.Union)):
        if type(None) in parts and text in ("", "None"):
            return None
        for part in sorted(parts, key=lambda part: part is str):
            try:
                return parse(text, part)
            except (ValueError, TypeError, LookupError, ArithmeticError):
                pass
        raise ValueError(text)
    if origin is typing.Literal:
        return {str(part): part for part in parts}.get(text, text)
    if origin is bool:
        return {"true": True, "false": False}[text.strip().lower()]
    if origin in (bytes, bytearray):
        return origin(text.encode())
    if origin is not str and isinstance(origin, type):
        if issubclass(origin, enum.Enum):
            members = origin.__members__.items()
            return {key: own for name, own in members for key in (str(own.value), name)}[text]
        if origin in (list, tuple, set, frozenset) or issubclass(list, origin):
            pieces = [piece.strip() for piece in text.split(",")] if text else []
            kinds = (
                parts if len(parts) == len(pieces) and ... not in parts else parts[:1] * len(pieces)
            )
            items = map(parse, pieces, kinds or [None] * len(pieces))
            return origin(items) if origin in (tuple, set, frozenset) else list(items)
    return getattr(origin, "fromisoformat", origin)(text)


def show(value: Any, around: tuple[int, ...] = ()) -> str:
    """As `repr`, but the same in every process: with no addresses, and sets in order."""
    if id(value) in around:
        return "..."
    around, kind = (*around, id(value)), type(value)
    if kind is dict:
        pairs = (f"{show(key, around)}: {show(own, around)}" for key, own in value.items())
        return "{" + ", ".join(pairs) + "}"
    if kind in (set, frozenset):
        return "{" + ", ".join(sorted(show(item, around) for item in value)) + "}"
    if kind in (list, tuple) or isinstance(value, collections.abc.Iterator):
        inside = ", ".join([show(item, around) for item in value])
        return f"({inside})" if kind is tuple else f"[{inside}]"
    if not any("__repr__" in vars(own) for own in kind.__mro__[:-1]):
        names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
        fields = (f"{name}={show(getattr(value, name, None), around)}" for name in names)
        return f"{kind.__name__}({', '.join(fields)})"
    return repr(value) if kind in (str, bytes) else re.sub(r" at 0x[0-9a-f]+", "", repr(value))


class Call:
    """An expression in which `_0`, `_1` and so on stand for values, each given with the position
    and name of its parameter, and the type that the user stated for it, if any."""

    def __init__(self, text: str, values: list[tuple[int, str, str | None]]) -> None:
        tree = ast.parse(f"({text}\n)", mode="eval")
        self.code = compile(tree, "<call>", "eval")
        self.values = values
        self.scope: dict[str, Any] = {}
        stated = [ast.parse(kind or "None", mode="eval") for _, _, kind in values]
        for expression in [tree, *stated]:
            self.import_names(expression)
        self.kinds = [self.evaluate(kind.body) for kind in stated]
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                self.learn_types(node)

    def evaluate(self, node: ast.expr) -> Any:
        return eval(compile(ast.Expression(node), "<call>", "eval"), self.scope)

    def import_names(self, tree: ast.AST) -> None:
        nodes = list(ast.walk(tree))
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound |= {name.id for name in names if not isinstance(name.ctx, ast.Load)}
        for name in {name.id for name in names} - bound - set(vars(builtins)):
            if not re.fullmatch(r"_\d+", name):
                self.scope[name] = importlib.import_module(name)
        for node in reversed(nodes):
            path = ast.unparse(node) if isinstance(node, ast.Attribute) else ""
            if re.fullmatch(r"[\w.]+", path) and path.partition(".")[0] in self.scope:
                owner, name = self.evaluate(typing.cast(Any, node).value), path.rpartition(".")[2]
                if hasattr(owner, "__path__") and not hasattr(owner, name):
                    importlib.import_module(path)
                getattr(owner, name)

    def learn_types(self, call: ast.Call) -> None:
        """Of the values that are arguments of this call, from its function's signature."""
        given: list[Any] = list(call.args)
        callee = call.func
        if isinstance(callee, ast.Attribute) and isinstance(callee.value, ast.Call):
            # A method of a new object is looked up in its class.
            callee = ast.copy_location(
                ast.Attribute(callee.value.func, callee.attr, ast.Load()), callee
            )
            given.insert(0, None)
        try:
            if any(isinstance(node, ast.Call) for node in ast.walk(callee)):
                return
            function: Callable[..., Any] = self.evaluate(callee)
            signature = inspect.signature(function)
            keywords = {own.arg: own.value for own in call.keywords if own.arg}
            arguments = signature.bind_partial(*given, **keywords).arguments
        except (NameError, AttributeError, TypeError, ValueError):
            return
        scope = vars(inspect.getmodule(function) or builtins)
        for name, nodes in arguments.items():
            parameter = signature.parameters[name]
            for node in nodes if isinstance(nodes, tuple) else [nodes]:
                if isinstance(node, ast.Name) and re.fullmatch(r"_\d+", node.id):
                    at = int(node.id[1:])
                    self.kinds[at] = self.kinds[at] or type_of(parameter, scope)

    def observe(self, row: list[str]) -> tuple[str, str]:
        """How the call ends, and with what."""
        scope = dict(self.scope)
        for at, (position, name, _) in enumerate(self.values):
            try:
                scope[f"_{at}"] = parse(row[position], self.kinds[at])
            except Exception:
                return "unparsed", f"{name} does not parse"
        try:
            value = eval(self.code, scope)
            if inspect.iscoroutine(value):
                value = importlib.import_module("asyncio").run(value)
            return "", show(value)
        except BaseException as error:
            return "panic", type(error).__name__


def type_of(parameter: inspect.Parameter, scope: dict[str, Any]) -> Any:
    kind = parameter.annotation
    if kind is parameter.empty:
        default = type(parameter.default)
        return default if default in (str, bytes, bool, float) else None
    try:
        return eval(kind, dict(scope)) if isinstance(kind, str) else kind
    except Exception:
        return None
