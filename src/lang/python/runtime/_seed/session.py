"""A process that has imported the subject and collected its tests, but never runs one: it forks.

It talks to `session.rs` in lines of JSON, on the socket that it is given as standard input.
"""

from __future__ import annotations

import gc
import json
import os
import resource
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple, NoReturn, Protocol

from . import children, swap
from .loader import State
from .probes import BUDGET, PATH, SLOT, STEPS

# Kept here, since tests replace such functions in their modules.
write, getpid, exit_now = os.write, os.getpid, os._exit
encode = json.JSONEncoder().encode
# The exit code of a session that is to start again with another fault.
RESTART = 75
# The largest file that a student's tests may write, their log included.
STUDENTS_BYTES = 64 << 20


class Outcome(NamedTuple):
    # "failed", or as a run records it: "", "panic" for an exception, or "unparsed".
    ending: str
    output: str = ""
    remarks: str = ""


class Tests(Protocol):
    def run(self, tests: list[Any], request: dict[str, Any]) -> Iterator[Outcome]:
        """Runs each test when its outcome is asked for."""


class Session:
    def __init__(self) -> None:
        self.socket = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self.requests = os.fdopen(self.socket, "rb")
        self.settings = json.loads(self.requests.readline())
        self.plan = os.environ.get("SEED_PLAN")
        self.is_student = "is_student" in self.settings
        if self.is_student:
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_FSIZE, (STUDENTS_BYTES, STUDENTS_BYTES))
        if State.probes:
            State.probes.start(sys.maxsize, False)
        children.keep_environment()
        self.can_restart = False
        if State.fault:
            State.before_subject = self.stand_by

    def stand_by(self) -> None:
        """Goes on in a fork, and in a new one for each restart, to save loading pytest again."""
        temporary, folder = os.environ.get("TMPDIR"), os.getcwd()
        # That folder is emptied for each restart.
        if threading.active_count() > 1 or os.listdir(temporary):
            return
        # A fork seeds it anew.
        random = sys.modules.get("random")
        drawn = random and random.getstate()
        gc.freeze()
        while child := os.fork():
            if os.waitstatus_to_exitcode(end(child)) != RESTART:
                exit_now(1)
        self.announce()
        os.chdir(folder)
        if random:
            random.setstate(drawn)
        if State.plan and State.probes:
            State.fault = State.plan.fault(State.probes.words[SLOT])
        self.can_restart = True

    def announce(self) -> None:
        """Lets this fork be stopped, with all that it starts."""
        with suppress(OSError):
            os.setpgid(0, 0)
        self.send("started", getpid())

    def send(self, kind: str, content: object) -> None:
        # A child that was killed may have left half a line.
        left = f"\n{encode({kind: content})}\n".encode()
        while left:
            left = left[write(self.socket, left) :]

    def serve(self, tests: Tests, found: dict[str, Any]) -> NoReturn:
        """Call this when everything has been imported."""
        probes = State.probes
        self.reached = bytes(probes.regions) if probes else b""
        self.entered = int.from_bytes(probes.entries, "big") if probes else 0
        self.slot = probes.words[SLOT] if probes else 0
        self.functions = swap.Functions()
        self.folder = os.getcwd()
        # A thread does not survive a fork, and whoever waits for it would hang.
        may_fork = threading.active_count() == 1
        gc.collect()
        gc.freeze()
        self.send("ready", {**found, "can_restart": self.can_restart})
        for line in self.requests:
            request = json.loads(line)
            if request == "restart":
                exit_now(RESTART)
            swaps = self.prepare(request)
            if swaps is None:
                self.send("stale", None)
                continue
            size = 1 if request["isolated"] else len(request["tests"])
            for first in range(0, len(request["tests"]), size):
                child = os.fork() if may_fork else 0
                if not child:
                    try:
                        swap.apply(swaps)
                        self.run(tests, request["tests"][first : first + size], request)
                    finally:
                        exit_now(0)
                status = end(child)
                self.send("ended", None)
                if status:
                    break
            self.send("done", None)
        exit_now(0)

    def prepare(self, request: dict[str, Any]) -> swap.Swaps | None:
        """What switches the fault on. None if it would have changed what has been imported."""
        if not (State.plan and State.probes and self.plan):
            return []
        if request["instrumented"] != State.is_instrumented:
            State.is_instrumented = request["instrumented"]
            self.functions.set_instrumented(State.is_instrumented)
            os.environ["SEED_PLAN"] = self.plan
            if not State.is_instrumented:
                del os.environ["SEED_PLAN"]
        entries = State.probes.entries
        entries[:] = (int.from_bytes(entries, "big") | self.entered).to_bytes(len(entries), "big")
        State.fault = fault = State.plan.fault(request["slot"])
        if not fault or request["slot"] == self.slot:
            return []
        return None if self.reached[fault.region] else self.functions.swaps_for(fault)

    def run(self, tests: Tests, batch: list[tuple[Any, int]], request: dict[str, Any]) -> None:
        own, probes, is_traced = getpid(), State.probes, request["traced"]
        self.announce()
        # The folder may have been made anew, and the temporary one is emptied after each batch.
        os.chdir(self.folder)
        os.environ["TMPDIR"] = tempfile.tempdir = request["temporary"]
        if self.is_student:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        outcomes = tests.run([test for test, _ in batch], request)
        for _, budget in batch:
            if probes:
                probes.words[BUDGET], probes.words[STEPS], probes.words[PATH] = budget, 0, 0
                if is_traced:
                    probes.regions[:] = self.reached
                probes.start(budget, is_traced)
            started = perf_counter()
            outcome = next(outcomes)
            seen = {**outcome._asdict(), "seconds": perf_counter() - started}
            if getpid() != own:
                return
            if probes:
                probes.finish()
                seen.update(steps=probes.words[STEPS], path=probes.words[PATH])
                if is_traced:
                    seen.update(regions=list(marked(bytes(probes.regions))))
            self.send("seen", seen)
            if request["may_stop"] and outcome.ending == "failed":
                exit_now(1)


def end(child: int) -> int:
    """Waits for its status, and kills what it leaves running."""
    status = os.waitpid(child, 0)[1]
    with suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    return status


def marked(regions: bytes) -> Iterator[int]:
    at = regions.find(1)
    while at >= 0:
        yield at
        at = regions.find(1, at + 1)
