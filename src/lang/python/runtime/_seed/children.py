"""Keeps the programs that a test starts in the working copy, whatever environment it gives them."""

from __future__ import annotations

import os
import re
import subprocess
from typing import Any

SHARED = ("PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED")


def keep_environment() -> None:
    ours = os.environ["PYTHONPATH"]
    usual = subprocess.Popen.__init__

    def start(self: Any, args: Any, *others: Any, **options: Any) -> None:
        if options.get("env") is not None:
            env = options["env"] = {
                os.fsdecode(name): value for name, value in options["env"].items()
            }
            for name, value in os.environ.items():
                if name.startswith("SEED_") or name in SHARED:
                    env.setdefault(name, value)
        env = dict(os.environ) if options.get("env") is None else options["env"]
        given = os.fsdecode(env.get("PYTHONPATH", ""))
        if not given.startswith(ours):
            options["env"] = {**env, "PYTHONPATH": os.pathsep.join(filter(None, [ours, given]))}
        usual(self, heeding_environment(args), *others, **options)

    subprocess.Popen.__init__ = start  # type: ignore[method-assign]


def heeding_environment(args: Any) -> Any:
    """Without the flags that have Python pass over `PYTHONPATH` or `sitecustomize`."""
    if not (
        isinstance(args, (list, tuple)) and args and "python" in os.path.basename(str(args[0]))
    ):
        return args
    words = list(args)
    for at, word in enumerate(words[1:], 1):
        if not re.fullmatch("-[bBEIOPqsSuv]+[cm]?", str(word)):
            break
        words[at] = re.sub("[EIS]", "B", word)
    return words
