"""Gives the functions that exist after an import other code, however they are wrapped or stored."""

from __future__ import annotations

import gc
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from . import loader
from .build import function_at, inner_code
from .plan import Fault

Swaps = list[tuple[FunctionType, CodeType]]
SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


def place(code: CodeType) -> tuple[str, int, str]:
    return code.co_filename, code.co_firstlineno, code.co_name


class Functions:
    """Those of the modules that have been loaded with instrumented code."""

    def __init__(self) -> None:
        self.modules = dict(loader.loaded)
        self.by_code: dict[int, list[FunctionType]] = {}
        # Code that is under way, or that a decorator has made its own version of.
        self.fixed: set[tuple[str, int, str]] = set()
        due, known = list(self.modules.values()), set()
        while due:
            known.add(id(due[-1]))
            due += inner_code(due.pop())
        for found in gc.get_objects():
            kind = type(found)
            if kind is FunctionType and id(found.__code__) in known:
                self.by_code.setdefault(id(found.__code__), []).append(found)
            elif kind is FunctionType and found.__code__.co_filename in self.modules:
                self.fixed.add(place(found.__code__))
            elif type(kind) is type and kind in SUSPENDED:
                self.fixed.add(place(getattr(found, SUSPENDED[kind])))

    def paired(self, old: CodeType, new: CodeType, swaps: Swaps) -> bool:
        """Adds the swaps that put `new` for `old`. Says whether they leave none of `old` to run."""
        olds, news = inner_code(old), inner_code(new)
        functions = self.by_code.get(id(old), [])
        if old.co_name != new.co_name or (functions and old.co_freevars != new.co_freevars):
            return False
        swaps += [(function, new) for function in functions]
        if len(olds) != len(news):
            return not olds
        inner = [self.paired(*pair, swaps) for pair in zip(olds, news)]
        return all(inner) and place(old) not in self.fixed

    def set_instrumented(self, is_instrumented: bool) -> None:
        swaps: Swaps = []
        for path, code in self.modules.items():
            self.paired(code, code if is_instrumented else loader.plain_code(path), swaps)
        apply(swaps)

    def swaps_for(self, fault: Fault) -> Swaps | None:
        """None if the fault's module must be imported anew."""
        if fault.path not in self.modules:
            return []
        if not fault.function:
            return None
        line, new = fault.function
        old = function_at(self.modules[fault.path], line)
        swaps: Swaps = []
        return swaps if old and self.paired(old, new, swaps) else None


def apply(swaps: Swaps) -> None:
    for function, code in swaps:
        function.__code__ = code
