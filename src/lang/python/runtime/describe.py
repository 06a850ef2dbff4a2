"""Prints what `seed` must know of an interpreter. Its argument is the subject's folder."""

import json
import os
import sys
from importlib.util import find_spec


def stamps(top: str) -> "list[object]":
    found: list[object] = []
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if name.isidentifier())
        paths = [os.path.join(folder, name) for name in sorted(files) if name.endswith(".py")]
        found += [os.lstat(path).st_mtime for path in paths]
    return found


def packages() -> "list[object]":
    """Changes when one is installed, or when the files of an editable one are changed."""
    found: list[object] = []
    for folder in filter(os.path.isdir, sys.path[1:]):
        for name in sorted(os.listdir(folder)):
            if name.endswith((".dist-info", ".egg-info")):
                found.append(name)
                link = os.path.join(folder, name, "direct_url.json")
                if os.path.isfile(link):
                    with open(link, encoding="utf-8") as file:
                        origin = json.load(file)
                    if origin.get("dir_info", {}).get("editable"):
                        from urllib.parse import unquote

                        top = os.path.realpath(unquote(origin["url"][len("file://") :]))
                        found += [] if top == sys.argv[1] else stamps(top)
    return found


facts = {
    "version": sys.version_info[:3],
    "executable": sys.executable,
    "has_pytest": bool(find_spec("pytest")),
    "packages": json.dumps(packages()),
}
print("\n" + json.dumps(facts))
