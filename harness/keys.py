"""Digests of the code behind a run. With its config and data they make its key: a new key means a stale result."""

import ast
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from hydra.utils import get_object

from halver.harness.config.run import Run, digest

LIBRARY_FOLDERS = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]


def code_digest(run: Run) -> str:
    """Changes with the solvers, with how runs are measured, and with the source of any class that the run names."""
    targets = sorted({target for _, component in run.components() for target in _targets(component.config)})
    return digest(core_digest(), [_target_digest(target) for target in targets])


def forget() -> None:
    """Read the files again next time: a long-lived process may start a sweep after they were edited."""
    core_digest.cache_clear()
    _target_digest.cache_clear()


@cache
def core_digest() -> str:
    """Covers every file of `halver.solvers`, and the part of the harness that executes a run."""
    solvers = Path(inspect.getfile(import_module("halver.solvers"))).parent
    return _files_digest({*solvers.rglob("*.py"), *_sources(import_module("halver.harness.running.execute"))})


@cache
def _target_digest(target: str) -> str:
    module = inspect.getmodule(get_object(target))
    return _files_digest(_sources(module)) if module else target


def _targets(config: Any) -> Iterator[str]:
    if isinstance(config, dict) and config.get("_target_"):
        yield config["_target_"]
    if isinstance(config, dict | list):
        for value in config.values() if isinstance(config, dict) else config:
            yield from _targets(value)


def _sources(root: ModuleType) -> set[Path]:
    """The module's file, and those of the halver and user modules that it imports, directly or not."""
    seen, stack = {root}, [root]
    while stack:
        for name in _imported(stack.pop()):
            module = sys.modules.get(name)
            if module is not None and module not in seen and _is_ours(module):
                seen.add(module)
                stack.append(module)
    return {Path(module.__file__).resolve() for module in seen if module.__file__}


def _imported(module: ModuleType) -> Iterator[str]:
    """Names that the module's top-level imports may refer to. The source is read because constants leave no trace."""
    if not str(getattr(module, "__file__", "")).endswith(".py"):
        return
    for node in ast.parse(Path(inspect.getfile(module)).read_bytes()).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _is_ours(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    if file is None:
        return False
    installed = any(Path(file).resolve().is_relative_to(folder) for folder in LIBRARY_FOLDERS)
    return module.__name__.startswith("halver.") or not installed


def _files_digest(files: set[Path]) -> str:
    """Depends on contents alone, so that two installations of the same code agree."""
    return digest(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))
