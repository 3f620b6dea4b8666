"""The present state of the code behind a module's name. A stored run is stale once a module that it loaded differs."""

import hashlib
import platform
import re
from contextlib import suppress
from importlib import invalidate_caches
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path

Loaded = dict[str, list[str]]
"""A module's name -> [its file, its state]. The file is empty for a module that was looked for and not found."""


def locate(name: str) -> str:
    """The file that importing `name` loads, or an empty string."""
    try:
        spec = find_spec(name)
    except Exception:  # It imports the packages above the module, which may raise anything.
        return ""
    return str(spec.origin) if spec and spec.has_location else ""


class Installed:
    """Reads each file and version once, so one instance serves one sweep."""

    def __init__(self) -> None:
        invalidate_caches()
        self._libraries = dict(packages_distributions())
        self._libraries.pop("halver", None)  # Its files are read one by one, and most of what it requires is not run.
        self._states: dict[tuple[str, str], str] = {}

    def state(self, name: str, file: str) -> str:
        """A hash of the module's file, and of the versions of Python, of its library and of all that this requires.

        `file` is where a run found the module. It counts only if the module is not on Python's path.
        """
        if (name, file) not in self._states:
            path = Path(locate(name) or file)
            versions = [platform.python_version(), *_versions(self._libraries.get(name.partition(".")[0], []))]
            source = path.read_bytes() if path.is_file() else b"missing"
            self._states[name, file] = hashlib.blake2s(source + repr(versions).encode(), digest_size=8).hexdigest()
        return self._states[name, file]

    def unchanged(self, loaded: Loaded) -> bool:
        return all(self.state(name, file) == state for name, (file, state) in loaded.items())


def _versions(libraries: list[str]) -> list[tuple[str, str]]:
    """The installed versions of these libraries and of their requirements, direct or not, apart from extras."""
    versions: dict[str, str] = {}
    waiting = list(libraries)
    while waiting:
        name = waiting.pop()
        if name in versions:
            continue
        versions[name] = "missing"
        with suppress(PackageNotFoundError):
            library = distribution(name)
            versions[name] = library.version
            waiting += [re.split(r"[^\w.-]", line)[0] for line in library.requires or [] if "extra ==" not in line]
    return sorted(versions.items())
