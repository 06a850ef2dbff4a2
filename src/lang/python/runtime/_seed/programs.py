"""Runs the programs of `seed suggest`. `suggest/library.rs` says how a step is reported."""

from __future__ import annotations

import dis
import importlib
import json
import math
import os
import re
import sys
import warnings
from functools import lru_cache
from types import CodeType
from typing import Any

from .operations import operations

# A test that expected more would be hard to read.
LONGEST_SHOWN = 600
# These mean that an argument has the wrong type, unless the subject raises them on purpose.
MISFITS = (TypeError, AttributeError, NameError)
NO_RESULT = (MemoryError, RecursionError, SystemExit, KeyboardInterrupt)
# Of the interpreter's audit events, those that change something outside the process.
EFFECTS = re.compile(
    r"(subprocess|socket|shutil|sqlite3|tempfile|webbrowser)\.|os\.(remove|rename|rmdir|mkdir|ch|link"
    r"|symlink|truncate|utime|system|exec|spawn|posix_spawn|fork|kill)"
)
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Programs:
    def __init__(self, words: list[str]) -> None:
        mode, *names = words
        self.is_running = self.has_refused = False
        if mode == "guarded":
            sys.addaudithook(self.guard)
        self.modules = []
        for name in names:
            try:
                self.modules.append(importlib.import_module(name))
            except BaseException:  # noqa: S112
                continue
        tops = {name.partition(".")[0] for name in [*names, "datetime", "decimal"]}
        self.scope = {name: sys.modules[name] for name in tops if name in sys.modules}

    def guard(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Stops what the names in the source did not give away, as within another's library."""
        if self.is_running and (
            arguments[2] & WRITING if event == "open" else EFFECTS.match(event)
        ):
            self.has_refused = True
            raise PermissionError(event)

    def observe(self, row: list[str]) -> tuple[str, str]:
        warnings.simplefilter("ignore")
        if row == ["describe"]:
            return "", json.dumps(operations(self.modules))
        scope: dict[str, Any] = dict(self.scope)
        seen = []
        for at, step in enumerate(row[0].split("\x1e")):
            self.is_running, self.has_refused = True, False
            try:
                code, has_result = compiled(step)
                scope[f"v{at}"] = result = eval(code, scope)
                own = f"{shown(result)}\x1d{type(result).__name__}" if has_result else "-"
            except BaseException as error:
                own = raised(error)
            self.is_running = False
            seen.append("?" if self.has_refused else own)
            if seen[-1][0] in "?!":
                break
        return "", "\x1e".join(seen)


@lru_cache(maxsize=4096)
def compiled(step: str) -> tuple[CodeType, bool]:
    try:
        return compile(step, "<step>", "eval"), True
    except SyntaxError:
        return compile(step, "<step>", "exec"), False


def raised(error: BaseException) -> str:
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    is_meant = last and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    if isinstance(error, NO_RESULT) or (isinstance(error, MISFITS) and not is_meant):
        return "?"
    kind = next(own for own in type(error).__mro__ if own.__qualname__.isidentifier())
    return f"!{kind.__module__}.{kind.__name__}".replace("!builtins.", "!")


def is_literal(value: Any, depth: int = 0) -> bool:
    kind = type(value)
    if kind in (list, tuple, dict):
        parts = [*value, *value.values()] if kind is dict else value
        return depth < 8 and all(is_literal(own, depth + 1) for own in parts)
    return (
        value is None or kind in (bool, int, str, bytes) or (kind is float and math.isfinite(value))
    )


def shown(value: Any) -> str:
    try:
        text = repr(value)
    except Exception:
        return "-"
    if len(text) > LONGEST_SHOWN or " at 0x" in text or not text.isprintable():
        return "-"
    return f"={text}" if is_literal(value) else f"~{text}"
