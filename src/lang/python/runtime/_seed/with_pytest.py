"""A project's own tests, as pytest collects and runs them."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pytest

from . import direct
from .listing import Listing
from .session import Outcome, Session

# Whatever `addopts` says: one process, no coverage, no chance, and no end before the last test.
OPTIONS: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "looponfail": False,
    "forked": False,
    "cov_source": [],
    "random_order_enabled": False,
    "random_order_bucket": "default:none",
    "hypothesis_seed": "0",
    "maxfail": 0,
    "usepdb": False,
    "xmlpath": None,
    "htmlpath": None,
}
# These only report, and cost as much as a small test does.
REPORTERS = ["terminalreporter", "lfplugin", "nfplugin"]


def override(options: Any) -> None:
    vars(options).update({name: value for name, value in OPTIONS.items() if name in options})


class Plugin:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.errors: dict[str, str] = {}
        self.failures: list[Any] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None]:
        override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None]:
        override(config.option)
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.errors[report.nodeid] = report.longreprtext

    def pytest_runtest_logreport(self, report: Any) -> None:
        # A failed subtest is reported to no other hook.
        if report.failed:
            self.failures.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        self.pytest = session
        found = [(item.nodeid, item) for item in session.items]
        self.listing = Listing(self.session.settings["listed"], found)
        plugins = session.config.pluginmanager
        for name in filter(plugins.has_plugin, REPORTERS):
            for hook in plugins.get_hookcallers(plugins.get_plugin(name)):
                hook._remove_plugin(plugins.get_plugin(name))
        self.callable = direct.callable_items(session)
        self.session.serve(self, {"tests": self.listing.names, "errors": self.errors})

    def run(self, tests: list[int], request: dict[str, Any]) -> Iterator[Outcome]:
        if not request["explains"]:
            # Describing a failure takes longer than running a hundred tests.
            node: Any = pytest.Item.__mro__[1]
            node._repr_failure_py = lambda *_, **__: "failed"
        # What a test does in a batch is confirmed by itself, so there pytest has the last word.
        called = set() if request["isolated"] else self.callable
        items = (item for test in tests for item in self.listing.tests[test])
        following = islice((item for item in items if item not in called), 1, None)
        for test in tests:
            self.failures.clear()
            try:
                for item in self.listing.tests[test]:
                    if item in called:
                        direct.call(item)
                    else:
                        after = next(following, None)
                        item.config.hook.pytest_runtest_protocol(item=item, nextitem=after)
            except BaseException:
                raised = pytest.ExceptionInfo.from_current()
                self.failures.append(item.repr_failure(raised) if request["explains"] else None)
            if self.failures or self.is_uncollected(test):
                if request["may_stop"]:
                    with suppress(BaseException):
                        self.pytest._setupstate.teardown_exact(None)
                yield Outcome("failed", remarks=self.explanation() if request["explains"] else "")
            else:
                yield Outcome("")

    def is_uncollected(self, test: int) -> bool:
        name = self.listing.names[test]
        is_broken = any(name.startswith(part.rstrip(".")) for part in self.errors)
        return is_broken and not self.listing.tests[test]

    def explanation(self) -> str:
        return "\n".join(getattr(own, "longreprtext", None) or str(own) for own in self.failures)


def serve(session: Session) -> None:
    cache = os.path.join(os.environ["TMPDIR"], "cache")
    flags = ["--assert=plain", "--tb=short", "-p", "no:randomly", "-o", f"cache_dir={cache}"]
    if session.is_student:
        # The forks share pytest's file for output, which one test's flood would fill for all.
        flags.append("--capture=no")
    sys.argv = ["pytest"]
    flags += session.settings["files"] + session.settings["arguments"]
    sys.exit(pytest.main(flags, [Plugin(session)]))
