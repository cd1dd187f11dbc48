"""import-linter checks the layers. These are the two ways round it."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python/pyker"
MODULES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def own_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import) and any(each.name.split(".")[0] == "pyker" for each in node.names):
            yield node
        if isinstance(node, ast.ImportFrom) and (node.level or node.module.split(".")[0] == "pyker"):
            yield node


def test_no_function_imports_a_module_of_the_package():
    hidden = [
        f"{path.name}:{node.lineno}"
        for path, tree in MODULES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef) and path.name != "__main__.py"  # Nothing imports that.
        for node in own_imports(function)
    ]
    assert len(MODULES) > 100 and hidden == []


def test_only_modules_are_imported_from_the_package_s_root():
    """The root has the names of every layer, and the linter must ignore it for the sake of `_native`."""
    modules = {path.name.partition(".")[0] for path in PACKAGE.iterdir()}
    for path, tree in MODULES.items():
        for node in own_imports(tree):
            assert isinstance(node, ast.ImportFrom), f"{path}:{node.lineno}"
            if node.module == "pyker" or (node.module is None and path.parents[node.level - 1] == PACKAGE):
                assert {each.name for each in node.names} <= modules, f"{path}:{node.lineno}"
