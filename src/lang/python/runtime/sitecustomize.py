"""Python runs this as it starts, so that every process of a test uses the working copy."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from _seed import loader

loader.install()

# The environment may have a module of this name too, which this one hides.
_others = [path for path in sys.path if path != os.path.dirname(__file__)]
_spec = PathFinder.find_spec(__name__, _others)
if _spec and _spec.loader:
    _spec.loader.exec_module(module_from_spec(_spec))
