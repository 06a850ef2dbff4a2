"""Writes two diffs for `--in-diff`: the lines that run while pytest collects, and all the others.

Its arguments are the package's folder, and the two files to write.
"""

import ast
import os
import sys
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

package, at_import, later = map(Path, sys.argv[1:])
traced: set[tuple[str, int]] = set()


def trace(frame: FrameType, event: str, argument: Any) -> Any:
    traced.add((frame.f_code.co_filename, frame.f_lineno))
    return trace if frame.f_code.co_filename.startswith(os.getcwd()) else None


def lines_run_later(file: Path) -> set[int]:
    """Those of the statements in functions, unless the statement has been seen to run."""
    lines: set[int] = set()
    for function in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)):
            lines |= set(range(function.body[0].lineno, (function.end_lineno or 0) + 1))
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.stmt):
            body: Any = getattr(node, "body", None)
            own = set(range(node.lineno, body[0].lineno if body else (node.end_lineno or 0) + 1))
            if any((str(file.absolute()), line) in traced for line in own):
                lines -= own
    return lines


def diff(file: Path, chosen: set[int]) -> str:
    lines = file.read_text().split("\n")
    hunks = (f"@@ -{at},1 +{at},1 @@\n-\n+{lines[at - 1]}\n" for at in sorted(chosen))
    return f"--- a/{file}\n+++ b/{file}\n{''.join(hunks)}" if chosen else ""


sys.settrace(trace)
pytest.main(["--collect-only", "-q", "--no-cov", "-p", "no:cacheprovider"])
sys.settrace(None)
with at_import.open("w") as first, later.open("w") as second:
    for source in sorted(package.rglob("*.py")):
        every, own = set(range(1, source.read_text().count("\n") + 1)), lines_run_later(source)
        first.write(diff(source, every - own))
        second.write(diff(source, own))
