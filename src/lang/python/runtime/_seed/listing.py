"""Finds the tests that the first session listed. A fault may have changed their names."""

from __future__ import annotations

import json
from typing import Generic, TypeVar

Test = TypeVar("Test")


def by_function(names: list[str]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        file, _, rest = name.partition("::")
        groups.setdefault(f"{file}::{rest.partition('[')[0]}", []).append(at)
    return groups


class Listing(Generic[Test]):
    def __init__(self, file: str | None, found: list[tuple[str, Test]]) -> None:
        names = self.names = [name for name, _ in found]
        if file:
            with open(file, encoding="utf-8") as listed:
                self.names = json.load(listed)
        # For each listed test, those that stand for it here.
        self.tests: list[list[Test]] = [[] for _ in self.names]
        here = by_function(names)
        for function, positions in by_function(self.names).items():
            own = here.get(function, [])
            if sorted(names[at] for at in own) == sorted(self.names[at] for at in positions):
                own.sort(key=names.__getitem__)
                positions.sort(key=self.names.__getitem__)
            # If it has gained cases, its last takes them.
            for count, at in enumerate(own):
                self.tests[positions[min(count, len(positions) - 1)]].append(found[at][1])
