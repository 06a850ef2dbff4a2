"""A project's own tests, where the interpreter has no pytest."""

from __future__ import annotations

import importlib
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any

from .listing import Listing
from .session import Outcome, Session


def cases(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def imported(file: str) -> Any:
    """By its name within its package, as pytest would."""
    folder, name = os.path.split(os.path.abspath(file).removesuffix(".py"))
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return importlib.import_module(name)


def is_for_pytest(name: str, value: Any, module: Any) -> bool:
    if getattr(value, "__module__", None) != module.__name__:
        return False
    if isinstance(value, type):
        is_used = issubclass(value, unittest.TestCase) or bool(type.__subclasses__(value))
        return name.startswith("Test") and not is_used and any(n[:4] == "test" for n in dir(value))
    return name.startswith("test_") and name != "test_suite" and callable(value)


class Cases:
    def __init__(self, session: Session) -> None:
        self.errors: dict[str, str] = {}
        self.needing_pytest: list[str] = []
        found = []
        for file in session.settings["files"]:
            try:
                module = imported(file)
                for case in cases(unittest.defaultTestLoader.loadTestsFromModule(module)):
                    name = case.id().removeprefix(f"{module.__name__}.").replace(".", "::")
                    found.append((f"{file}::{name}", case))
                if any(is_for_pytest(name, own, module) for name, own in vars(module).items()):
                    self.needing_pytest.append(file)
            except unittest.SkipTest:
                pass
            except BaseException as error:
                self.errors[file] = traceback.format_exc()
                if isinstance(error, ImportError) and error.name == "pytest":
                    self.needing_pytest.append(file)
        self.listing = Listing(session.settings["listed"], found)

    def run(self, tests: list[int], request: dict[str, Any]) -> Iterator[Outcome]:
        for test in tests:
            result = unittest.TestResult()
            unittest.TestSuite(self.listing.tests[test]).run(result)
            is_collected = self.listing.names[test].partition("::")[0] not in self.errors
            remarks = "\n".join(text for _, text in result.errors + result.failures)
            yield Outcome("" if is_collected and result.wasSuccessful() else "failed", "", remarks)


def serve(session: Session) -> None:
    tests = Cases(session)
    found = {"tests": tests.listing.names, "errors": tests.errors}
    session.serve(tests, {**found, "needing_pytest": tests.needing_pytest})
