"""Which modules a run depends on, found by watching who imports what in the worker process.

One worker executes many runs, so `sys.modules` alone would make every run depend on the solvers before it.
"""

import builtins
import importlib
import importlib.util
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

from halver.harness.running.installed import Installed, Loaded, locate

LIBRARY_FOLDERS = ("site-packages", "dist-packages")
ALWAYS = ("numba", "numpy", "scipy", "sklearn")  # halver imports parts of these late, so at no fixed run of a sweep.


class ImportWatch:
    """Notes every import from its creation on, whether it succeeds, fails or finds the module already loaded."""

    def __init__(self) -> None:
        self._started = time.time()
        self._installed = Installed()
        self._imports: defaultdict[str, set[str]] = defaultdict(set)  # The importing module -> the names it asked for.
        self._files: dict[str, str] = {}  # Of modules that were loaded from a path and not by name.
        self._origins: dict[tuple[str, str], list[str]] = {}
        self._accounted = set(sys.modules)
        self._indirect: set[str] = set()
        self._watch(builtins, "__import__", _statement)
        self._watch(importlib, "import_module", _call)
        self._watch(importlib.util, "find_spec", _call)
        self._watch(importlib.util, "spec_from_file_location", self._from_file)

    def _watch(self, owner: Any, attribute: str, names: Callable[..., list[str]]) -> None:
        original = getattr(owner, attribute)

        @wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            self._imports[sys._getframe(1).f_globals.get("__name__", "")].update(names(*args, **kwargs))
            return original(*args, **kwargs)

        setattr(owner, attribute, watched)

    def _from_file(self, name: str, location: Any = "", **_: Any) -> list[str]:
        self._files[name] = str(location)
        return [name]

    def loaded(self, roots: list[str]) -> Loaded:
        """The modules that these dotted names lead to. An installed library counts as one, unless a root is in it."""
        packages = {root.partition(".")[0] for root in roots}
        reached = self._reach([*roots, *ALWAYS], packages)
        # A user's module that a library imported, as unpickling does, may serve any run from now on.
        new, self._accounted = set(sys.modules) - self._accounted - reached, set(sys.modules)
        self._indirect |= {name for name in new if _is_users(name, self._file(name))}
        return {name: self._origin(name) for name in sorted(reached | self._reach(list(self._indirect), packages))}

    def _reach(self, names: list[str], packages: set[str]) -> set[str]:
        reached: set[str] = set()
        waiting = list(names)
        while waiting:
            for module in _modules_along(waiting.pop()):
                whole_library = _is_installed(self._file(module)) and module.partition(".")[0] not in packages
                if module not in reached and not whole_library:
                    waiting += self._imports[module]
                reached.add(module)
                if whole_library:
                    break
        return reached

    def _file(self, name: str) -> str:
        loaded = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
        return loaded or self._files.get(name) or locate(name)

    def _origin(self, name: str) -> list[str]:
        """A file written since the worker started may not be what it loaded, so it gets a state that matches none."""
        file = self._file(name)
        if (name, file) not in self._origins:
            edited = Path(file).is_file() and self._started < Path(file).stat().st_mtime <= time.time()
            self._origins[name, file] = [file, "edited" if edited else self._installed.state(name, file)]
        return self._origins[name, file]


def _statement(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> list[str]:
    """The names that an import statement asks for. The parameters are those of `__import__`."""
    (module,) = _call("." * level + name, (globals or {}).get("__package__"))
    return [module, *(f"{module}.{item}" for item in fromlist or () if item != "*")]


def _call(name: str, package: str | None = None) -> list[str]:
    return [importlib.util.resolve_name(name, package) if package else name]


def _modules_along(name: str) -> Iterator[str]:
    """For `a.b.C`: `a`, then `a.b`, up to a module that is missing or a name that is no module. Python's have none."""
    module, *rest = name.split(".")
    if not module or module in sys.stdlib_module_names:
        return
    yield module
    for part in rest:
        contents = getattr(sys.modules.get(module), "__dict__", {})
        module = f"{module}.{part}"
        if module not in sys.modules and (part in contents or "__path__" not in contents):
            return
        yield module


def _is_installed(file: str) -> bool:
    return any(folder in file for folder in LIBRARY_FOLDERS)


def _is_users(name: str, file: str) -> bool:
    return bool(file) and not _is_installed(file) and not name.startswith(("halver.", "_"))  # Python has some with _.
