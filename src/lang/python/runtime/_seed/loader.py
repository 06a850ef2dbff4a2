"""Has imports find the working copy, and gives its modules the code that is wanted.

The files stay as they are. Their code is cached by its content, so no `.pyc` is ever trusted.
"""

from __future__ import annotations

import marshal
import os
import sys
from _blake2 import blake2b
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

from .plan import READS_SOURCE, Fault, Plan, Source
from .probes import SLOT, Probes

# Put before one of the user's paths, this gives that of its copy.
COPY = os.environ.get("SEED_COPY", os.devnull)
STARTS_A_PROCESS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn"}


class State:
    plan: Plan | None = None
    probes: Probes | None = None
    fault: Fault | None = None
    # Otherwise the plan is set aside, and modules get their plain code.
    is_instrumented = False
    is_reading = False
    # Called just before the first source is loaded, unless another process may have loaded one.
    before_subject: Callable[[], None] | None = None


# The instrumented code that each source was first given, by its path.
loaded: dict[str, CodeType] = {}


def install() -> None:
    if "SEED_PLAN" in os.environ:
        State.plan = Plan(os.environ["SEED_PLAN"])
        State.probes = Probes(State.plan.region_count)
        State.fault = State.plan.fault(State.probes.words[SLOT])
        State.is_instrumented = True
        sys.addaudithook(audit)
    sys.meta_path.insert(0, Redirection())
    usual = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        # A subclass compiles in its own way.
        is_ours = type(self) is SourceFileLoader and os.path.abspath(self.path).startswith(COPY)
        return code_of(os.path.realpath(self.path)) if is_ours else usual(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


class Redirection:
    """Finds a module as the other finders do, but takes the copy of a file that has one."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                copy = spec.origin and spec.has_location and copy_of(name, spec.origin)
                return spec_from_file_location(name, copy) if copy else spec
        return None


def copy_of(name: str, origin: str) -> str | None:
    if origin.startswith(COPY):
        return None
    copy = COPY + (origin if "." in name else os.path.realpath(origin))
    if os.path.isfile(copy):
        return copy
    # The subject may also have been installed for good, from a folder that is not on the path.
    if "-packages" in origin and origin.endswith(os.path.join(name, "__init__.py")):
        for package in os.environ.get("SEED_PACKAGES", "").split(os.pathsep):
            copy = os.path.join(package, "__init__.py")
            if os.path.basename(package) == name and read(copy[len(COPY) :]) == read(origin):
                return copy
    return None


def read(path: str) -> bytes:
    State.is_reading = True
    try:
        # Tests often replace the built-in `open`.
        return SourceFileLoader("", path).get_data(path)
    finally:
        State.is_reading = False


def cached(key: tuple[object, ...], make: Callable[[], CodeType]) -> CodeType:
    name = blake2b(repr((sys.version, sys.flags.optimize, key)).encode(), digest_size=16)
    path = os.path.join(os.environ.get("SEED_CACHE", os.devnull), name.hexdigest())
    try:
        code: CodeType = marshal.loads(read(path))
    except OSError:
        code = make()
        try:
            file = os.open(f"{path}.{os.getpid()}", os.O_WRONLY | os.O_CREAT, 0o600)
            with os.fdopen(file, "wb") as written:
                written.write(marshal.dumps(code))
            os.replace(f"{path}.{os.getpid()}", path)
        except OSError:
            pass
    return code


def plain_code(path: str) -> CodeType:
    text = read(path)
    return cached((path, text), lambda: compile(text, path, "exec", dont_inherit=True))


def instrumented_code(path: str, source: Source, fault: Fault | None) -> CodeType:
    def make() -> CodeType:
        from .build import instrumented

        if fault:
            unedited = fault.unedited_offset
            return instrumented(path, text, lambda at: source.entry_at(unedited(at)), None)[0]
        return instrumented(path, text, source.entry_at, source.first_region)[0]

    text = fault.edited(read(path)) if fault else read(path)
    return cached((path, text, bool(fault)), make)


def code_of(path: str) -> CodeType:
    source = State.plan and State.is_instrumented and State.plan.sources.get(path)
    if not source:
        return plain_code(path)
    due, State.before_subject = State.before_subject, None
    if due:
        due()
    if State.fault and State.fault.path == path:
        return instrumented_code(path, source, State.fault)
    if path not in loaded:
        loaded[path] = instrumented_code(path, source, None)
    return loaded[path]


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        note_reading(arguments[0])
    elif event == "cpython.run_file":
        run_script(arguments[0])
    elif event in STARTS_A_PROCESS:
        State.before_subject = None


def note_reading(file: object) -> None:
    """Code that reads a source file sees no fault in it, so its test must be told apart."""
    if State.is_reading or not (State.plan and State.probes and str(file).endswith(".py")):
        return
    if os.path.realpath(str(file)) in State.plan.sources:
        callers, frame = set(), sys._getframe().f_back
        while frame:
            callers |= {frame.f_globals.get("__name__"), frame.f_code.co_name}
            frame = frame.f_back
        # Tracebacks and warnings only quote a line, and Hypothesis looks for values to try.
        is_quote = "linecache" in callers and "getsourcelines" not in callers
        if not (is_quote or "hypothesis.internal.constants_ast" in callers):
            State.probes.regions[READS_SOURCE] = 1


def run_script(file: str) -> None:
    """Python reads a script without a loader, so it is run from here, just before that."""
    path = os.path.realpath(file)
    if State.plan and path in State.plan.sources:
        main = vars(sys.modules["__main__"])
        main.update(__file__=file, __cached__=None)
        exec(code_of(path), main)
        sys.exit()
