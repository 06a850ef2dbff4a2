"""What instrumented code calls, and the control file that it writes to. See `os/protocol.rs`."""

from __future__ import annotations

import atexit
import builtins
import mmap
import os
import sys
from collections.abc import Iterator
from itertools import chain, repeat
from operator import length_hint

SLOT, BUDGET, STEPS, PATH = range(4)
ENTRIES_AT = 5 * 8
ENTRIES = 4000
REGIONS_AT = ENTRIES_AT + ENTRIES
# The budget is in steps of compiled code, of which this many take as long as one of Python's.
STEP_WEIGHT = 40


class Probes:
    """Instrumented code finds them among the built-ins, so that no module gains a name."""

    def __init__(self, region_count: int) -> None:
        with open(os.environ.get("SEED_CONTROL", os.devnull), "r+b") as file:
            size = os.fstat(file.fileno()).st_size
            shared = memoryview(mmap.mmap(file.fileno(), 0) if size else bytearray(REGIONS_AT))
        self.words = shared[:ENTRIES_AT].cast("Q")
        self.entries = shared[ENTRIES_AT:REGIONS_AT]
        is_traced = len(shared) >= REGIONS_AT + region_count
        unread = memoryview(bytearray(region_count))
        self.regions = shared[REGIONS_AT : REGIONS_AT + region_count] if is_traced else unread
        vars(builtins).update(
            __seed_entered__=self.entries,
            __seed_reached__=self.regions,
            __seed_reach__=self.regions.__setitem__,
        )
        self.start(self.words[BUDGET] if size else sys.maxsize, is_traced)
        atexit.register(self.finish)

    def start(self, budget: int, is_traced: bool) -> None:
        """Counts steps from here on, and hashes the branches that are taken if `is_traced`."""
        self.allowed = min(budget // STEP_WEIGHT, sys.maxsize)
        self.left = repeat(None, self.allowed)
        self.path = None
        if is_traced:
            from _blake2 import blake2b

            self.path = blake2b(digest_size=8)
        vars(builtins).update(
            __seed_step__=chain(self.left, self.overrun()).__next__,
            __seed_branch__=self.path.update if self.path else {}.get,
        )

    def overrun(self) -> Iterator[None]:
        # No exception would do: the subject could catch it.
        self.words[STEPS] = 2**63
        os._exit(1)
        yield

    def finish(self) -> None:
        """Adds what this process has done since `start` to what the test's others have."""
        steps = (self.allowed - length_hint(self.left)) * STEP_WEIGHT
        self.words[STEPS] = min(self.words[STEPS] + steps, 2**63)
        if self.path:
            self.words[PATH] = (self.words[PATH] + int(self.path.hexdigest(), 16)) % 2**64
        self.start(sys.maxsize, False)
