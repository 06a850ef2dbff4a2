"""The instrumented build: a folder with a file for the sources, and one for each fault."""

from __future__ import annotations

import marshal
import os
from bisect import bisect_right
from types import CodeType
from typing import Any

from .probes import ENTRIES

# The last region is no code's. It is marked by a test that reads a source file for itself.
READS_SOURCE = -1


class Source:
    def __init__(self, first_region: int, functions: list[list[int]]) -> None:
        self.first_region = first_region
        # The start, end and number of each outermost function, ascending.
        self.functions = functions

    def entry_at(self, offset: int) -> int | None:
        before = bisect_right(self.functions, [offset + 1])
        _, end, number = self.functions[before - 1] if before else (0, 0, 0)
        return number % ENTRIES if offset < end else None


class Fault:
    def __init__(
        self,
        path: str,
        edit: tuple[int, int, bytes],
        region: int,
        function: tuple[int, CodeType] | None,
    ) -> None:
        self.path = path
        self.start, self.end, self.replacement = edit
        self.region = region
        # If it is in the body of a function: the first line of the outermost, and its faulty code.
        self.function = function

    def edited(self, source: bytes) -> bytes:
        return source[: self.start] + self.replacement + source[self.end :]

    def unedited_offset(self, offset: int) -> int:
        end = self.start + len(self.replacement)
        return min(offset, self.start) if offset < end else offset - end + self.end


class Plan:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.region_count, sources = self.read("sources")
        self.sources = {path: Source(*fields) for path, fields in sources.items()}

    def read(self, name: str) -> Any:
        with open(os.path.join(self.folder, name), "rb") as file:
            return marshal.loads(file.read())

    def fault(self, slot: int) -> Fault | None:
        return Fault(*self.read(str(slot))) if slot else None
