"""Rules for the whole package, checked on its source."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from halver import solvers

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(["halver", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__"): path
    for top in ("harness", "solvers")
    for path in (ROOT / top).rglob("*.py")
}


@pytest.fixture(scope="module")
def trees():
    return {module: ast.parse(path.read_bytes()) for module, path in FILES.items()}


@pytest.fixture(scope="module")
def imports(trees):
    """The dotted names that each module imports, inside functions and for type checking too."""
    found = {module: set() for module in trees}
    for module, tree in trees.items():
        package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                found[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                found[module] |= {f"{base}.{alias.name}" for alias in node.names}
    return found


def home(name):
    return name if name in FILES else name.rpartition(".")[0]


def test_no_modules_import_each_other(imports):
    graph = {module: {home(name) for name in names} & FILES.keys() for module, names in imports.items()}
    order = list(TopologicalSorter(graph).static_order())  # It raises on a cycle, and names it.
    assert order.index("halver.solvers") < order.index("halver.harness.protocols")


def test_no_folders_of_the_harness_import_each_other(imports):
    graph = defaultdict(set)
    for module, names in imports.items():
        if module.startswith("halver.harness."):
            own = module.split(".")[2]
            graph[own] |= {name.split(".")[2] for name in names if name.startswith("halver.harness.")} - {own}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("records") < order.index("commands")


def test_no_two_classes_have_one_name(trees):
    homes = defaultdict(list)
    for module, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_the_harness_uses_only_the_solvers_public_names(imports):
    public = {"halver.solvers", *(f"halver.solvers.{name}" for name in solvers.__all__)}
    public |= {f"halver.solvers.estimators.{name}" for name in ("CoresetEstimator", "CoresetSearchCV")}
    used = {name for module, names in imports.items() if module.startswith("halver.harness") for name in names}
    assert {name for name in used if name.startswith("halver.solvers")} - public == set()


def test_the_solvers_and_their_judges_are_independent(imports):
    for module, names in imports.items():
        if module.startswith("halver.solvers"):
            assert not any(name.startswith("halver.harness") for name in names), module
        if module.startswith("halver.harness.training"):
            assert not names & {"halver.solvers", "halver.solvers.fit"}, module
