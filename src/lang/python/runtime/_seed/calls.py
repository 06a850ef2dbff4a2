"""The rows of `call` units."""

from __future__ import annotations

import importlib
import os
import traceback
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .session import Outcome, Session
from .values import Call

if TYPE_CHECKING:
    from .programs import Programs


class Calls:
    def __init__(self, units: dict[str, tuple[str, list[tuple[int, str, str | None]]]]) -> None:
        self.calls: dict[str, Call | Programs] = {}
        self.errors: dict[str, str] = {}
        for unit, (text, values) in units.items():
            try:
                if unit == "seed suggest":
                    self.calls[unit] = importlib.import_module("_seed.programs").Programs(
                        text.split()
                    )
                else:
                    self.calls[unit] = Call(text, values)
            except BaseException as error:
                self.errors[unit] = "".join(traceback.format_exception_only(type(error), error))

    def run(self, tests: list[tuple[str, list[str]]], request: dict[str, Any]) -> Iterator[Outcome]:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        for unit, values in tests:
            if unit in self.calls:
                ending, output = self.calls[unit].observe(values)
                yield Outcome(ending, output.encode(errors="backslashreplace").decode())
            else:
                yield Outcome("failed", remarks=self.errors[unit])


def serve(session: Session) -> None:
    calls = Calls(session.settings["units"])
    session.serve(calls, {"errors": calls.errors})
