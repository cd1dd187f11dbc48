"""Without `--import`: makes the objects that kernels need from the statements that only compute values.

Every other statement is skipped, and whatever it could have bound or changed becomes Unsure.
"""

from __future__ import annotations

import ast
import builtins
import dataclasses
import enum
import functools
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import PathFinder
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from pyker._base.errors import Unsure
from pyker._source.classes import field_names
from pyker._source.function_text import adopt
from pyker._source.matching import Text
from .errors import IMPORT_ADVICE
from .harmless import CHECK, LIBRARIES, NeedsRunningError, check_callee, compile_harmless
from .settings import SETTINGS
from .sources import DEFINITIONS, SourceFile, Sources, Statement

_REFLECTION = frozenset(["__dict__", "delattr", "eval", "exec", "globals", "modules", "setattr", "vars"])
# A use of `sys.path`. A group matches if the use can only add to its end.
_PATH = re.compile(r"(?<!\bos)\.(?:meta_)?path\b(\.append\()?|\b(addsitedir)\b")
_PLAIN = (
    int,
    float,
    complex,
    str,
    bytes,
    range,
    type(None),
    np.generic,
    np.dtype,
    enum.Enum,
    ModuleType,
    Unsure,
)


def _parts_unless_changeable(value: Any, stored: set[str]) -> Iterable[object] | None:
    if isinstance(value, _PLAIN):
        return None if isinstance(value, np.void) else ()
    if isinstance(value, type):
        if _is_ours(value):
            return ()
        own = {name: each for name, each in vars(value).items() if not name.startswith("__")}
        data = [each for name, each in own.items() if not (name[0] == "_" or hasattr(each, "__get__"))]
        return None if stored & set(own) else [*data, *value.__bases__]
    if isinstance(value, tuple | frozenset):
        return [*value, type(value)]
    if dataclasses.is_dataclass(value):
        is_assigned = stored and not value.__dataclass_params__.frozen  # type: ignore[union-attr]
        return None if is_assigned else [*(getattr(value, name) for name in field_names(value)), type(value)]
    function: Any = getattr(value, "__wrapped__", value)
    if isinstance(function, FunctionType):
        return [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return () if _is_ours(value) or type(value).__module__.startswith(("pyker", "typing")) else None


def _can_change(value: object, stored: set[str], is_only_read: bool) -> bool:
    """`stored` has the attributes that may be assigned to. Even a read changes an iterator."""
    waiting: list[Any] = [value]
    seen = {id(value)}
    for each in waiting:
        parts = _parts_unless_changeable(each, stored)
        if is_only_read and type(each) in (np.ndarray, list, set, dict):
            parts = (
                ()
                if isinstance(each, np.ndarray)
                else list(each.values() if isinstance(each, dict) else each)
            )
        if parts is None:
            return True
        waiting += {id(part): part for part in parts if id(part) not in seen}.values()
        seen.update(map(id, parts))
    return False


def _only_binds(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        parts = (part for target in targets for part in ast.walk(target))
        return not any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts)
    return isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def _class_made_by(node: ast.stmt) -> str:
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    return getattr(value.func, "id", "") if isinstance(value, ast.Call) else ""


def _is_kernel(node: ast.AST) -> bool:
    """A kernel that changed a global would be refused itself."""
    names = (ast.unparse(getattr(each, "func", each)) for each in getattr(node, "decorator_list", ()))
    return any(name.rpartition(".")[2] in ("kernel", "task") for name in names)


def _part_that_acts(node: ast.stmt) -> Statement | None:
    """What runs when the statement does, if that could change anything."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        heads = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
        whole = ast.copy_location(ast.Expr(ast.Tuple(heads, ast.Load())), node)
        return Statement(ast.fix_missing_locations(whole))
    if isinstance(node, ast.ClassDef):
        bases = ast.copy_location(ast.Expr(ast.Tuple([*node.bases, *node.decorator_list], ast.Load())), node)
        parts = filter(None, map(_part_that_acts, node.body))
        whole = ast.copy_location(
            ast.If(ast.Constant(True), [bases, *(each.node for each in parts)], []), node
        )  # type: ignore[assignment]
        return Statement(ast.fix_missing_locations(whole))
    is_idle = _only_binds(node) and not isinstance(node, ast.AugAssign)
    return None if is_idle and not any(type(part) is ast.Call for part in ast.walk(node)) else Statement(node)


class _Skimmer:
    def __init__(self, sources: Sources, wanted: Iterable[str]) -> None:
        self._sources = sources
        self.modules: dict[str, ModuleType] = {}
        # By name, across all the modules: the statements so far that bind it.
        self._bindings: dict[str, list[tuple[SourceFile, Statement]]] = {}
        # Whether skipped code may have put folders before, or after, those of `sys.path`.
        self._has_earlier_path = self._has_later_path = False
        # The top-level modules that were surely imported while their files were not in doubt.
        self._imported = {sources.input.name.partition(".")[0]}
        self._needed = self._find_needed({*wanted, "__all__"})
        # Names that skipped code may have set in a module which was not loaded yet, with the reason.
        self._set_early: dict[str, str] = {}

    def _find_needed(self, names: set[str]) -> set[Statement]:
        waiting = [
            (file, each) for file in self._sources.all(self._sources.input) for each in file.statements
        ]
        attributes: set[str] = set()
        needed: set[Statement] = set()
        while True:
            # Their instances show the types that annotations leave open.
            classes = {each.node.name for each in needed if isinstance(each.node, ast.ClassDef)}
            found = [
                each
                for file, each in waiting
                if each not in needed
                and (
                    each.binds & names
                    or (file is not self._sources.input and each.binds & attributes)
                    or _class_made_by(each.node) in classes
                )
            ]
            if not found:
                return needed
            needed.update(found)
            for each in found:
                names |= each.reads
                attributes |= each.attributes

    def _may_lie_elsewhere(self, name: str) -> bool:
        path, folder = self._sources.search(name), self._sources.folder
        if self._has_earlier_path or self._sources.root == folder or not (path and folder in path.parents):
            return self._has_earlier_path
        # Python does not look beside a module of a package, so there any other folder comes first.
        origin = getattr(PathFinder.find_spec(name), "origin", None)
        return self._has_later_path or origin not in (None, str(path))

    def _import(
        self, name: str, scope: Any = None, _: Any = None, members: Sequence[str] = (), level: int = 0
    ) -> Any:
        importer = self._sources.find(scope["__name__"]) if level else None
        name = importer.absolute_name(name, level) if importer else name
        if self._sources.find(name) is None:
            if name.partition(".")[0] not in (*LIBRARIES, "random"):
                raise NeedsRunningError(f"imports {name}")
            return __import__(name, fromlist=members)
        top = name.partition(".")[0]
        if top not in self._imported and self._may_lie_elsewhere(top):
            raise NeedsRunningError(f"imports {name}, which another folder of sys.path may have")
        self._imported.add(top)
        for member in members or ():
            if member not in vars(self.load(name)) and self._sources.find(f"{name}.{member}"):
                self.load(f"{name}.{member}")
        module = self.load(name)
        return module if members else self.load(top)

    def load(self, name: str) -> ModuleType:
        parent, _, last = name.rpartition(".")
        holder = self.load(parent) if parent and self._sources.root != self._sources.folder else None
        if name in self.modules:
            return self.modules[name]
        module = self.modules[name] = ModuleType(name)
        check = functools.partial(check_callee, self.modules)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import, CHECK: check}
        sys.modules.setdefault(name, module)  # `dataclass` looks a class's module up.
        if file := self._sources.find(name):
            text = Text(file.text, is_trusted=True)
            for statement in file.statements:
                self._take(file, statement, text)
        for early in self._set_early.keys() & vars(module):
            vars(module)[early] = Unsure(self._set_early[early])
        if holder:
            setattr(holder, last, module)
        return module

    def _take(self, file: SourceFile, statement: Statement, text: Text) -> None:
        names = vars(self.modules[file.name])
        node = statement.node
        for name in statement.binds:
            self._bindings.setdefault(name, []).append((file, statement))
        imports_own = bool(self._sources.imported_by(file, statement))
        is_needed = (
            statement in self._needed or "*" in statement.binds or (statement.is_import and imports_own)
        )
        try:
            if not is_needed or not _only_binds(node):
                raise NeedsRunningError("may bind or change it")
            self._run(file, statement, text, names)
        except Exception as error:
            reason = str(error) if isinstance(error, NeedsRunningError) else f"raises {error!r}"
            unsure = Unsure(f"line {node.lineno} of {file.shown} {reason}; {IMPORT_ADVICE}")
            acting = _part_that_acts(node)
            doubt = f"line {node.lineno} of {file.shown} may change it; {IMPORT_ADVICE}"
            if not statement.is_import:
                self._skip(file, acting or statement, doubt, is_only_read=acting is None)
            kept = {name for name, value in names.items() if name.startswith("__") or _is_ours(value)}
            names.update(
                dict.fromkeys(set(names) - kept if "*" in statement.binds else statement.binds, unsure)
            )

    def _run(self, file: SourceFile, statement: Statement, text: Text, names: dict[str, Any]) -> None:
        code = compile_harmless(statement.node, file.shown)
        adopt(code, text)
        # While code runs, what is unsure must be missing, or a test such as `is None` would pass it.
        hidden = [
            (vars(module), name, value)
            for module in self.modules.values()
            for name, value in vars(module).items()
            if isinstance(value, Unsure) and not statement.is_import
        ]
        for scope, name, _ in hidden:
            del scope[name]
            scope["__builtins__"].pop(name, None)
        try:
            exec(code, names)
        except (NameError, AttributeError) as error:
            cause = next((value for _, name, value in hidden if name == error.name), None)
            if cause is None:
                raise
            raise NeedsRunningError(f"uses {error.name}, and {cause.reason.partition('; ')[0]}") from None
        finally:
            for scope, name, value in hidden:
                scope.setdefault(name, value)

    def _reach(self, file: SourceFile, start: Statement) -> tuple[list[Statement], set[str]]:
        """The statements whose code or values it can get at, and the names in them."""
        reached = [(file, start)]
        seen = set(reached)
        words: set[str] = set()
        for home, statement in reached:
            if _is_kernel(statement.node):
                continue
            found = [
                each
                for word in (statement.reads | statement.attributes) - words
                for each in self._bindings.get(word, ())
            ]
            words |= statement.reads | statement.attributes
            for other in self._sources.imported_by(home, statement):
                if other.name not in self.modules:
                    imported = set(self._imported)
                    self.load(other.name)
                    self._imported = imported  # That import may never run.
                    found += [(other, each) for each in other.statements]
            reached += [each for each in dict.fromkeys(found) if each not in seen]
            seen.update(found)
        return [statement for _, statement in reached], words

    def _note_process_changes(self, file: SourceFile, line: int, names: set[str]) -> None:
        if any(re.search(r"\b(sys|addsitedir)\b", name) for name in names):
            for found in filter(None, map(_PATH.search, names)):
                self._has_later_path = True
                self._has_earlier_path |= not any(found.groups())
        for setting in SETTINGS:
            if setting.is_set_by(names):
                refusal = setting.refusal(file, line, is_sure=False)
                self._sources.changed_settings.setdefault(setting.what, refusal)

    def _made_from(self, names: set[str]) -> set[str]:
        """The names whose values may share memory with theirs."""
        return {
            name
            for name, bindings in self._bindings.items()
            for _, each in bindings
            if not isinstance(each.node, ast.FunctionDef)
            and not (names.isdisjoint(each.reads) and names.isdisjoint(each.attributes))
        }

    def _skip(self, file: SourceFile, acting: Statement, reason: str, is_only_read: bool) -> None:
        statements, words = self._reach(file, acting)
        if not is_only_read:
            names = {name for each in statements if not _is_kernel(each.node) for name in each.dotted_names}
            self._note_process_changes(file, acting.node.lineno, names)
        parts = [part for each in statements for part in each.parts]
        stores = [part for part in parts if type(part) is ast.Attribute and type(part.ctx) is not ast.Load]
        stored = {part.attr for part in stores}
        doubted = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
        doubted |= {part.attr for part in stores if getattr(part.value, "id", "") != "self"}
        if words & {"__import__", "import_module"}:
            self._set_early |= dict.fromkeys(doubted, reason)

        def known(names: set[str]) -> Iterator[tuple[dict[str, Any], str]]:
            for scope in map(vars, self.modules.values()):
                for name in scope.keys() & names:
                    is_users = name == "__all__" or not name.startswith("__")
                    if is_users and not (_is_ours(scope[name]) or isinstance(scope[name], Unsure)):
                        yield scope, name

        tried: set[str] = set()
        suspects = words
        while changed := {
            name for scope, name in known(suspects) if _can_change(scope[name], stored, is_only_read)
        }:
            doubted |= changed
            tried |= suspects
            suspects = self._made_from(changed) - tried
        if words & _REFLECTION and not is_only_read:
            doubted = {name for module in self.modules.values() for name in vars(module)}
        for scope, name in known(doubted):
            scope[name] = Unsure(reason)


def _is_ours(value: object) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(home).partition(".")[0].lower() in LIBRARIES and (
        callable(value) or isinstance(value, ModuleType)
    )


def skim_file(sources: Sources, wanted: Iterable[str]) -> dict[str, ModuleType]:
    """The user's modules by name, with what it takes to know the `wanted` globals of the input."""
    skimmer = _Skimmer(sources, wanted)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        skimmer.load(sources.input.name)
    return skimmer.modules
