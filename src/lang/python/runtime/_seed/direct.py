"""Calls a test with no fixture or mark directly, since pytest's hooks cost more than most tests."""

from __future__ import annotations

import os
import sys
from typing import Any

import pytest

# This module relies on their internals.
KNOWN_VERSIONS = ("8.4.", "9.")
PLUGINS = ["capturemanager", "logging-plugin", "warnings", "unraisableexception", "threadexception"]
STAGES = ["protocol", "setup", "call", "teardown", "makereport"]
HOOKS = [f"pytest_runtest_{stage}" for stage in STAGES] + ["pytest_fixture_setup"]
PACKAGE_FIXTURES = {"setup_module", "setUpModule", "teardown_module", "tearDownModule"}


def is_pytests(function_or_class: Any) -> bool:
    return str(function_or_class.__module__).startswith("_pytest.")


def is_possible(config: Any) -> bool:
    return (
        pytest.__version__.startswith(KNOWN_VERSIONS)
        and all(map(config.pluginmanager.has_plugin, PLUGINS))
        and all(
            is_pytests(own.function)
            for name in HOOKS
            for own in getattr(config.hook, name).get_hookimpls()
        )
    )


def has_only_cases(node: Any) -> bool:
    return all(mark.name == "parametrize" for mark in node.own_markers)


def needs_no_set_up(parent: Any) -> bool:
    module = parent.getparent(pytest.Module)
    name = module.obj.__name__ if module else ""
    while name := name.rpartition(".")[0]:
        if PACKAGE_FIXTURES.intersection(dir(sys.modules.get(name))):
            return False
    return all(is_pytests(type(node)) and has_only_cases(node) for node in parent.listchain())


def is_case(definitions: Any) -> bool:
    """Whether a fixture only stands for an argument of `parametrize`."""
    return bool(definitions) and definitions[-1].func.__name__ == "get_direct_param_fixture_func"


def callable_items(session: Any) -> set[Any]:
    if not is_possible(session.config):
        return set()
    functions = [item for item in session.items if type(item) is pytest.Function]
    parents = set(filter(needs_no_set_up, {item.parent for item in functions}))
    return {
        item
        for item in functions
        if item.parent in parents
        and has_only_cases(item)
        and all(is_case(item._fixtureinfo.name2fixturedefs.get(own)) for own in item.fixturenames)
    }


def call(item: Any) -> None:
    """With pytest's handling of warnings, output and logs. Raises if the test fails."""
    from _pytest.logging import catching_logs
    from _pytest.threadexception import collect_thread_exception
    from _pytest.unraisableexception import collect_unraisable
    from _pytest.warnings import catch_warnings_for_item

    config = item.config
    logs = config.pluginmanager.get_plugin("logging-plugin")
    item.funcargs = item.callspec.params if item.fixturenames else {}
    os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} (call)".replace("\0", "(null)")
    warnings = catch_warnings_for_item(config=config, ihook=config.hook, when="runtest", item=item)
    output = config.pluginmanager.get_plugin("capturemanager").item_capture("call", item)
    try:
        with warnings, output, catching_logs(logs.report_handler, level=logs.log_level):
            item.runtest()
            collect_unraisable(config)
            collect_thread_exception(config)
    except BaseException as error:
        skip = getattr(sys.modules.get("unittest"), "SkipTest", ())
        if not isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception, skip)):
            raise
