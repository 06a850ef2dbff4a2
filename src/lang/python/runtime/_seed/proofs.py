"""Proves faults equivalent, by rules that hold whatever the types of the values are."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from types import CodeType
from typing import Any

from .instrument import FUNCTIONS, LOOPS

# With any of these, a function's locals can be read without naming them.
PEEKS = frozenset(
    ["locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe", "f_locals"]
)


def are_same(original: bytes, faulty: bytes) -> bool:
    return essence(simplified(original)) == essence(simplified(faulty))


@lru_cache(maxsize=2)
def simplified(text: bytes) -> CodeType:
    tree = ast.parse(text)
    nodes: list[Any] = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, FUNCTIONS):
            drop_dead_stores(node)
        elif isinstance(node, LOOPS):
            drop_last_continue(node.body)
    # Lines would otherwise keep instructions that do nothing.
    for node in ast.walk(tree):
        for name in node._attributes:
            setattr(node, name, 1)
    return compile(tree, "", "exec", dont_inherit=True)


def drop_dead_stores(function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    """A constant does not matter if it is stored in a local that nothing reads."""
    read = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            read.add(node.id)
        elif isinstance(node, ast.AugAssign):
            read.add(ast.unparse(node.target))
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            read.update(node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # A library may look it up by its name, as in a pandas query.
            read.update(re.findall(r"\w+", node.value))
        elif isinstance(node, ast.Name) and node.id.startswith("__"):
            read.add(node.id)
        elif isinstance(node, ast.Attribute) and node.attr in PEEKS:
            return
    due: list[ast.AST] = [] if read & PEEKS else list(function.body)
    while due:
        node = due.pop()
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            if all(isinstance(own, ast.Name) and own.id not in read for own in node.targets):
                node.value.value = None
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            due.extend(ast.iter_child_nodes(node))


def drop_last_continue(block: list[ast.stmt]) -> None:
    """A loop goes on in any case at the end of its body."""
    last = block[-1] if block else None
    if isinstance(last, ast.Continue):
        block[-1] = ast.Pass()
    elif isinstance(last, ast.If):
        drop_last_continue(last.body)
        drop_last_continue(last.orelse)


def essence(value: object) -> object:
    """Tells apart what `==` does not, such as 1 and True."""
    if not isinstance(value, CodeType):
        return repr(value)
    parts = [getattr(value, name) for name in dir(value) if name.startswith("co_")]
    plain = [part for part in parts if not callable(part) and part is not value.co_consts]
    return plain, [essence(constant) for constant in value.co_consts]
