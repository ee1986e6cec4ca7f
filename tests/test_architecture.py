import ast
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "parity"
LAYERS = [
    {"errors", "_core", "__version__"},
    {"ratings", "Ratings"},
    {"agreement", "meta", "latent", "simulation"},
    {"plots", "files"},
    {"r"},
    {"_rsession"},
    {"validation"},
    {"_evidence", "libraries", "migrate"},
    {"_analyses"},
    {"cli", "testing", "__main__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
# The manual shows this module's name, and it imports nothing, so the layer below can raise its errors.
SESSION_ERRORS = "parity.validation.errors"
PUBLIC_MODULES = {
    SESSION_ERRORS,
    "parity.errors",
    "parity.validation.differences",
    "parity.validation.migration",
    "parity.validation.papers.inputs",
}
CHECKED = {"_core", "ratings", "Ratings", "agreement", "meta", "latent", "simulation", "files", "r"}
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.rglob("*.py"))}


def imports(path):
    """The full name of everything that a file imports."""
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def package_of(path):
    return path.relative_to(SOURCE).parts[0].removesuffix(".py")


def crossings():
    """Each import by one of parity's packages from another: the file, the other package and the name."""
    for path in TREES.keys() - {SOURCE / "__init__.py"}:
        for name in imports(path):
            if name.startswith("parity.") and (package := name.split(".")[1]) != package_of(path):
                yield path, package, name


def is_offered(name):
    """A package offers its public names and its `_internal`; a private package, its own modules."""
    module, _, member = name.rpartition(".")
    if module == "parity" or PUBLIC_MODULES & {module, name}:
        return True
    if name.startswith("parity._"):
        return not any(part.startswith("_") for part in name.split(".")[2:])
    found = import_module(module)
    is_interface = module.endswith("._internal") or hasattr(found, "__path__")
    is_twin = module == "parity.r" and not member.startswith("_")
    is_private = any(part.startswith("_") and part != "_internal" for part in module.split("."))
    return is_twin or (is_interface and not is_private and member in getattr(found, "__all__", ()))


def test_imports_point_one_way():
    upward = [
        f"{path} imports {name}"
        for path, package, name in crossings()
        if HEIGHT[package] > HEIGHT[package_of(path)] and not name.startswith(SESSION_ERRORS)
    ]
    assert upward == []


def test_a_package_is_used_through_its_interface():
    assert [f"{path} imports {name}" for path, _, name in crossings() if not is_offered(name)] == []


def test_an_interface_offers_only_what_is_used():
    modules = [f"parity.{package_of(path)}._internal" for path in SOURCE.glob("*/_internal.py")]
    offered = {f"{module}.{name}" for module in modules for name in import_module(module).__all__}
    assert offered - {name for _, _, name in crossings()} == set()


def test_no_oracle_imports_what_it_checks():
    oracles = [(path, package, name) for path, package, name in crossings() if "oracles" in path.parts]
    assert oracles
    assert [f"{path} imports {name}" for path, package, name in oracles if package in CHECKED] == []


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name.lstrip("_")
        for tree in TREES.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_suite_reads_the_reference_data():
    readers = {package_of(path) for path in TREES if '"parity.reference"' in path.read_text(encoding="utf-8")}
    assert readers == {"validation"}


def test_only_the_worker_imports_rpy2():
    assert {path.name for path in TREES if any(n.startswith("rpy2") for n in imports(path))} == {"worker.py"}


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("parity.cli", ["numpy", "rich"]),
        ("parity.testing", ["numpy"]),
        ("parity.agreement, parity.meta", ["pandas", "matplotlib", "scipy.stats"]),
        ("parity.r.metafor, parity.r.irr", ["matplotlib"]),
        ("parity.r.base, parity.r.psych, parity.validation.migration", ["scipy.stats"]),
    ],
)
def test_heavy_libraries_load_only_when_used(module, heavy):
    code = f"import sys, {module}; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
