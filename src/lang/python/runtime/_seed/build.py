"""Compiles the sources and their faults. Run as `-m _seed.build REQUEST`, it prints its answer."""

from __future__ import annotations
import __future__

import ast
import marshal
import os
import sys
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from . import loader
from .instrument import FUNCTIONS, Instrumenter, Offsets, Region
from .plan import Fault, Plan, Source

UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# A function, with the classes around it.
Nested = tuple[Any, list[str]]


def instrumented(
    path: str, text: bytes, entry_at: Callable[[int], int | None], first_region: int | None
) -> tuple[CodeType, list[Region]]:
    tree = ast.parse(text, path)
    instrumenter = Instrumenter(text, entry_at, first_region)
    instrumenter.visit(tree)
    return compile(tree, path, "exec", dont_inherit=True), instrumenter.regions


def inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def function_at(code: CodeType, line: int) -> CodeType | None:
    """The outermost function of a module that starts on this line."""
    for inner in inner_code(code):
        is_function = inner.co_flags & 1 and not inner.co_name.startswith("<")
        if is_function and inner.co_firstlineno == line:
            return inner
        found = None if is_function else function_at(inner, line)
        if found:
            return found
    return None


def outermost_functions(node: ast.AST, classes: list[str]) -> Iterator[Nested]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FUNCTIONS):
            yield child, classes
        elif isinstance(child, ast.ClassDef):
            yield from outermost_functions(child, [*classes, child.name])
        elif not isinstance(child, ast.expr):
            yield from outermost_functions(child, classes)


class Module:
    """A source, ready to compile one faulty function at a time."""

    def __init__(self, path: str, source: Source) -> None:
        self.path, self.source, self.text = path, source, loader.read(path)
        self.offsets = Offsets(self.text)
        self.functions = list(outermost_functions(ast.parse(self.text, path), []))
        self.bodies = [self.offsets.start(function.body[0]) for function, _ in self.functions]
        self.flags = loader.plain_code(path).co_flags & __future__.annotations.compiler_flag

    def faulty_function(self, fault: Fault) -> tuple[int, CodeType] | None:
        """None if the fault is in no function's body. Fails if it does not compile."""
        before = bisect_right(self.bodies, fault.start)
        if not before or fault.start >= self.offsets.end(self.functions[before - 1][0]):
            compile(fault.edited(self.text), self.path, "exec", dont_inherit=True)
            return None
        function, classes = self.functions[before - 1]
        line = min(node.lineno for node in [function, *function.decorator_list])
        start = self.offsets.lines[line - 1]
        own = self.text[start : fault.start] + fault.replacement
        own += self.text[fault.end : max(fault.end, self.offsets.end(function))]
        opening = b"if 1:" if function.col_offset else b""
        text = opening + b"\n" * (line - 1) + own
        tree: Any = ast.parse(text, self.path)
        entry = self.source.entry_at(fault.start)
        Instrumenter(text, lambda _: entry, None).visit(tree)
        # Its classes give it `super()`, and the names of its private fields.
        for name in reversed(classes):
            outer: Any = ast.parse(f"class {name}: pass").body[0]
            outer.body, tree.body = tree.body, [outer]
        code = function_at(compile(tree, self.path, "exec", self.flags, dont_inherit=True), line)
        return code and (line, code)


def write(folder: str, name: str, content: Any) -> None:
    with open(os.path.join(folder, name), "wb") as file:
        marshal.dump(content, file)


def describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: {error.msg}"
    return f"{type(error).__name__}: {error}"


def check(paths: list[str]) -> list[str | None]:
    """Why each file does not compile, if it does not."""
    errors: list[str | None] = []
    for path in paths:
        try:
            loader.plain_code(path)
            errors.append(None)
        except UNCOMPILABLE as error:
            errors.append(describe(error))
    return errors


def build_sources(folder: str, sources: list[tuple[str, list[list[int]]]]) -> list[list[Region]]:
    """The regions of each source. One that cannot be instrumented has none."""
    found, planned, count = [], {}, 0
    for path, functions in sources:
        text, regions = loader.read(path), list[Region]()
        try:
            code, regions = instrumented(path, text, Source(count, functions).entry_at, count)
            loader.cached((path, text, False), lambda: code)  # noqa: B023
            planned[path] = (count, functions)
        except UNCOMPILABLE:
            pass
        found.append(regions)
        count += len(regions)
    write(folder, "sources", (count + 1, planned))
    return found


def build_faults(folder: str, faults: list[tuple[int, str, int, int, str, int]]) -> list[int]:
    """The slots of those that compile."""
    plan, modules, built = Plan(folder), dict[str, Module](), []
    for slot, path, start, end, replacement, region in faults:
        if path not in modules:
            modules[path] = Module(path, plan.sources[path])
        edit = (start, end, replacement.encode())
        try:
            function = modules[path].faulty_function(Fault(path, edit, region, None))
        except UNCOMPILABLE:
            continue
        write(folder, str(slot), (path, edit, region, function))
        built.append(slot)
    return built


def equivalent(faults: list[tuple[str, int, int, str]]) -> list[bool]:
    from .proofs import are_same

    proved = []
    for path, start, end, replacement in faults:
        text = loader.read(path)
        try:
            proved.append(are_same(text, text[:start] + replacement.encode() + text[end:]))
        except UNCOMPILABLE:
            proved.append(False)
    return proved


def prepare(paths: list[str]) -> list[str | None]:
    """Also compiles this package, which every process of every test imports."""
    import py_compile

    here = os.path.dirname(__file__)
    for name in ["../sitecustomize.py", *os.listdir(here)]:
        if name.endswith(".py"):
            py_compile.compile(os.path.normpath(os.path.join(here, name)))
    return check(paths)


def main() -> None:
    import json

    warnings.simplefilter("ignore")
    # Compiling a tree goes deeper than compiling text does.
    sys.setrecursionlimit(4000)
    with open(sys.argv[1], encoding="utf-8") as file:
        step, arguments = json.load(file)
    print("\n" + json.dumps(globals()[step](*arguments)))


if __name__ == "__main__":
    main()
