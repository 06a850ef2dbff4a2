"""Puts probes into a syntax tree. Lines and columns stay as they are."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.While, ast.For, ast.AsyncFor)
# An annotation may be read as text, and a pattern is no expression.
UNTOUCHED = frozenset(["annotation", "returns", "pattern", "type_params", "ctx", "op", "ops"])
LEAVES = frozenset(["Name", "Constant", "JoinedStr", "TemplateStr", "TypeAlias"])

# An expression without one of these words counts no steps.
DEFERRING = re.compile(rb"for|lambda")

Made = TypeVar("Made", bound=ast.AST)


class Region(NamedTuple):
    """Code that starts to run whenever its probe does. Offsets count bytes."""

    start: int
    end: int
    # "statement" or "branch" if it counts for coverage.
    kind: str


class Offsets:
    def __init__(self, source: bytes) -> None:
        first = 3 if source.startswith(b"\xef\xbb\xbf") else 0
        self.lines = [first, *(end.end() for end in re.finditer(rb"\r\n?|\n", source))]

    def start(self, node: Any) -> int:
        first = (getattr(node, "decorator_list", None) or [node])[0]
        offset: int = self.lines[first.lineno - 1] + first.col_offset
        return offset

    def end(self, node: Any) -> int:
        offset: int = self.lines[node.end_lineno - 1] + node.end_col_offset
        return offset


class Instrumenter:
    """Every function records its entry and counts steps. Regions get probes if `first_region` is
    given. `entry_at` gives the entry of the function around an offset, if there is one."""

    def __init__(
        self, source: bytes, entry_at: Callable[[int], int | None], first_region: int | None
    ) -> None:
        self.source, self.offsets = source, Offsets(source)
        self.entry_at = entry_at
        self.first_region = first_region
        self.regions: list[Region] = []

    def visit(self, tree: ast.AST) -> None:
        # No recursion, since a long chain of operators is a deep tree.
        due: list[tuple[Any, bool]] = [(tree, False)]
        while due:
            node, is_in_function = due.pop()
            if self.first_region is None and isinstance(node, ast.expr) and not self.defers(node):
                continue
            is_in_function = is_in_function or isinstance(node, FUNCTIONS)
            for name in node._fields:
                if name not in UNTOUCHED:
                    part = getattr(node, name, None)
                    for child in part if isinstance(part, list) else [part]:
                        if isinstance(child, ast.AST) and type(child).__name__ not in LEAVES:
                            due.append((child, is_in_function))
            if isinstance(node, ast.expr):
                self.in_expression(node, is_in_function)
            elif isinstance(getattr(node, "body", None) or getattr(node, "cases", None), list):
                self.in_statement(node, is_in_function)

    def defers(self, node: ast.expr) -> bool:
        return bool(DEFERRING.search(self.source, self.offsets.start(node), self.offsets.end(node)))

    def in_statement(self, node: Any, is_in_function: bool) -> None:
        is_choice = isinstance(node, (ast.If, *LOOPS))
        is_arm = type(node).__name__ in ("ExceptHandler", "match_case")
        for name in ("body", "orelse", "finalbody"):
            block = getattr(node, name, None)
            if block is None or not (block or is_choice):
                continue
            at = block[0] if block else node
            opening: list[ast.stmt] = []
            if name == "body" and isinstance(node, (*FUNCTIONS, *LOOPS)):
                opening.append(made(ast.Expr, at, self.call(at, "__seed_step__")))
            if isinstance(node, FUNCTIONS):
                entry = self.entry_at(self.offsets.start(block[-1]))
                opening += [] if entry is None else [self.store(at, "__seed_entered__", entry)]
            if (is_choice or is_arm) and is_in_function and self.first_region is not None:
                number = self.number(Region(0, 0, "branch"))
                opening.append(self.store(at, "__seed_reached__", number))
                opening.append(made(ast.Expr, at, self.taken(at, number)))
            kept = preamble(block)
            probed = [own for line in block[kept:] for own in self.probed(line, is_in_function)]
            block[kept:] = opening + probed

    def probed(self, statement: ast.stmt, is_in_function: bool) -> list[ast.stmt]:
        # A string after an assignment may be read as its documentation, and does nothing.
        if self.first_region is None or is_string(statement):
            return [statement]
        number = self.number(self.region(statement, "statement" if is_in_function else ""))
        return [self.store(statement, "__seed_reached__", number), statement]

    def in_expression(self, node: Any, is_in_function: bool) -> None:
        if isinstance(node, ast.BoolOp):
            node.values[1:] = [self.guarded(value) for value in node.values[1:]]
        elif isinstance(node, ast.IfExp):
            kind = "branch" if is_in_function else ""
            node.body, node.orelse = self.guarded(node.body, kind), self.guarded(node.orelse, kind)
        elif isinstance(node, ast.Lambda):
            node.body = self.deferred(node.body)
        elif isinstance(node, ast.DictComp):
            node.key, node.value = self.deferred(node.key), self.guarded(node.value)
        elif isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
            node.elt = self.deferred(node.elt)

    def deferred(self, node: ast.expr) -> ast.expr:
        """For code that may run any number of times, after the function around it has returned."""
        return after([self.call(node, "__seed_step__")], self.guarded(node))

    def guarded(self, node: ast.expr, kind: str = "") -> ast.expr:
        if self.first_region is None:
            return node
        number = self.number(self.region(node, kind))
        probes = [self.call(node, "__seed_reach__", number, 1)]
        return after(probes + ([self.taken(node, number)] if kind else []), node)

    def region(self, node: ast.AST, kind: str) -> Region:
        return Region(self.offsets.start(node), self.offsets.end(node), kind)

    def number(self, region: Region) -> int:
        self.regions.append(region)
        return (self.first_region or 0) + len(self.regions) - 1

    def taken(self, at: ast.AST, branch: int) -> ast.expr:
        return self.call(at, "__seed_branch__", b"%d " % branch)

    @staticmethod
    def call(at: ast.AST, name: str, *arguments: object) -> ast.expr:
        constants = [made(ast.Constant, at, argument) for argument in arguments]
        return made(ast.Call, at, made(ast.Name, at, name, ast.Load()), constants, [])

    @staticmethod
    def store(at: ast.AST, name: str, index: int) -> ast.stmt:
        array, position = made(ast.Name, at, name, ast.Load()), made(ast.Constant, at, index)
        target = made(ast.Subscript, at, array, position, ast.Store())
        return made(ast.Assign, at, [target], made(ast.Constant, at, 1))


def made(kind: type[Made], at: Any, *fields: Any) -> Made:
    node: Any = kind(*fields)
    node.lineno, node.end_lineno = at.lineno, at.end_lineno
    node.col_offset, node.end_col_offset = at.col_offset, at.end_col_offset
    return node  # type: ignore[no-any-return]


def after(probes: list[ast.expr], node: ast.expr) -> ast.expr:
    """Probes return None, so the value is the node's, and its truth is not asked for."""
    return made(ast.BoolOp, node, ast.Or(), [*probes, node])


def is_string(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def preamble(block: list[ast.stmt]) -> int:
    """How many statements must stay first."""
    for at, statement in enumerate(block):
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if not (is_future or (at == 0 and is_string(statement))):
            return at
    return len(block)
