"""The user's files: where they lie, and which names each of their top-level statements binds and uses."""

from __future__ import annotations
import __future__

import ast
import dis
import functools
import importlib.util
import inspect
import keyword
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType

from pyker._source.introspection import code_objects
from pyker._source.parsing import parse, recompile
from .errors import Refusal

DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WORD = re.compile(r"[^\W\d]\w*")


def name_bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif isinstance(node, ast.alias):
        yield name_bound_by(node)
    elif isinstance(name := getattr(node, "name", None), str):
        yield name
    if isinstance(node, ast.AnnAssign) and node.value is None:
        return
    if isinstance(node, _SCOPES):
        is_inline = not isinstance(node, (*DEFINITIONS, ast.Lambda))
        yield from (each.target.id for each in ast.walk(node) if is_inline and type(each) is ast.NamedExpr)
        return
    for child in ast.iter_child_nodes(node):
        yield from _bound_in(child)


def globals_read_by(code: CodeType) -> set[str]:
    """By it, and by all that it defines."""
    steps = (step for part in code_objects(code) for step in dis.get_instructions(part))
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def _is_main_guard(node: ast.stmt) -> bool:
    guards = "__name__ == '__main__'", "'__main__' == __name__"
    return isinstance(node, ast.If) and ast.unparse(node.test) in guards


def _dotted_name(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted_name(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        given = (
            getattr(each, "value", None) for each in (*node.args, *(each.value for each in node.keywords))
        )
        shown = (repr(each) if isinstance(each, str) and each.isidentifier() else "?" for each in given)
        return f"{_dotted_name(node.func)}({','.join(shown)})"
    return "format" if isinstance(node, ast.FormattedValue) else getattr(node, "id", "")


class Statement:
    def __init__(self, node: ast.stmt) -> None:
        self.node = node
        self.binds = frozenset(_bound_in(node))
        decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        self.lines = range((decorators[0] if decorators else node).lineno, (node.end_lineno or 0) + 1)
        self.is_import = isinstance(node, ast.Import | ast.ImportFrom)

    @functools.cached_property
    def parts(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @functools.cached_property
    def _code(self) -> CodeType:
        return recompile(ast.Module([self.node], []), "<statement>", __future__.annotations.compiler_flag)

    @functools.cached_property
    def reads_in_code(self) -> set[str]:
        return globals_read_by(self._code)

    @property
    def reads_at_once(self) -> set[str]:
        """Without those in the bodies of its functions, and a class's own names."""
        bodies = [part for part in code_objects(self._code) if not part.co_flags & inspect.CO_OPTIMIZED]
        steps = [step for part in bodies for step in dis.get_instructions(part)]
        stored = {step.argval for step in steps if step.opname == "STORE_NAME"}
        return {step.argval for step in steps if step.opname == "LOAD_NAME"} - stored

    @functools.cached_property
    def reads(self) -> set[str]:
        """With the words in annotations and in the strings of `@bind`."""
        names = set(self.reads_in_code)
        for part in self.parts:
            is_bind = isinstance(part, ast.Call) and ast.unparse(part.func).endswith("bind")
            head = part if is_bind else getattr(part, "annotation", None)
            for leaf in ast.walk(head) if head else ():
                text = getattr(leaf, "id", None) or getattr(leaf, "value", None)
                names.update(_WORD.findall(text) if isinstance(text, str) else ())
        return names

    @functools.cached_property
    def attributes(self) -> set[str]:
        """All that it may take from another module."""
        imported = {part.name for part in self.parts if isinstance(part, ast.alias)}
        return imported | {part.attr for part in self.parts if isinstance(part, ast.Attribute)}

    @functools.cached_property
    def dotted_names(self) -> set[str]:
        """Whole chains, with the words that calls are given: "np.seterr('raise',?)", "import sys.path"."""
        inner = {part.value for part in self.parts if isinstance(part, ast.Attribute)}
        inner |= {part.func for part in self.parts if isinstance(part, ast.Call)}
        names = {
            _dotted_name(part) for part in self.parts if isinstance(part, ast.expr) and part not in inner
        }
        for part in self.parts:
            if isinstance(part, ast.Import):
                names.update(f"import {alias.name}" for alias in part.names)
            elif isinstance(part, ast.ImportFrom) and not part.level:
                names.update(f"import {part.module}.{alias.name}" for alias in part.names)
        return names


def _with_stand_in(lines: list[str], span: tuple[int, int]) -> list[str]:
    """A statement that this Python cannot read gives way to one that binds and uses the same names."""
    first, last = span
    written = "\n".join(lines[first - 1 : last])
    defined = re.match(r"(?:@.*\n)*(?:async +)?(?:def|class|type) +(\w+)", written)
    names = defined.groups() if defined else re.findall(r"(\w+) *(?::[^=\n]+)?=(?!=)", written)
    used = [] if defined else [word for word in _WORD.findall(written) if _is_name(word)]
    stand_in = "".join(f"{name} = " for name in filter(_is_name, names)) + f"newer_python({', '.join(used)})"
    return [*lines[: first - 1], stand_in, *[""] * (last - first), *lines[last:]]


def _is_name(word: str) -> bool:
    return word.isidentifier() and not keyword.iskeyword(word)


class SourceFile:
    def __init__(self, name: str, path: Path, shown: str, spans: Sequence[tuple[int, int]] = ()) -> None:
        """`spans` are the lines of the top-level statements, of which one may be newer than this Python."""
        self.name, self.path, self.shown = name, path, shown
        self.is_package = path.name == "__init__.py"
        self.text = importlib.util.decode_source(path.read_bytes())
        unread = list(spans)
        while True:
            try:
                body = parse(self.text).body
                break
            except SyntaxError as error:
                line = error.lineno or 0
                span = next((span for span in unread if span[0] <= line <= span[1]), None)
                if span is None:
                    raise Refusal(
                        f"this Python cannot read the file: {error.msg}", "", shown, line, self.text
                    ) from None
                unread.remove(span)
                self.text = "\n".join(_with_stand_in(self.text.split("\n"), span))
        imported = (node.orelse if _is_main_guard(node) else [node] for node in body)  # type: ignore[attr-defined]
        self.statements = [Statement(node) for nodes in imported for node in nodes]
        self._last = {name: each for each in self.statements for name in each.binds}

    def last_binding(self, name: str) -> Statement | None:
        return self._last.get(name)

    def absolute_name(self, module: str | None, level: int) -> str:
        package = self.name.split(".")[: None if self.is_package else -1]
        base = package[: len(package) - level + 1] if level else []
        return ".".join([*base, *filter(None, [module])])


class Sources:
    """The input, and the modules that lie beside it or in its package."""

    def __init__(self, path: Path, spans: Sequence[tuple[int, int]]) -> None:
        self.folder = self.root = path.parent
        names = [] if path.name == "__init__.py" else [path.stem]
        while (self.root / "__init__.py").is_file() and self.root != self.root.parent:
            names.insert(0, self.root.name)
            self.root = self.root.parent
        # Where its imports are looked for.
        self.folders = [self.root, self.folder]
        self.input = SourceFile(".".join(names), path, path.name, spans)
        self._files: dict[str, SourceFile | None] = {self.input.name: self.input}
        # What importing the input changes in the process, each with the error for a function that needs it.
        self.changed_settings: dict[str, Refusal] = {}

    def add(self, name: str, path: Path) -> None:
        """Running has shown where the module lies, which a search may no longer tell."""
        if name != self.input.name:
            self._files[name] = SourceFile(name, path, self.shown(str(path)))

    def search(self, name: str) -> Path | None:
        stems = [folder.joinpath(*name.split(".")) for folder in self.folders]
        paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
        is_library = name.partition(".")[0] in ("", "numpy", "pyker", *sys.builtin_module_names)
        return None if is_library else next(filter(Path.is_file, paths), None)

    def find(self, name: str) -> SourceFile | None:
        if name not in self._files:
            path = self.search(name)
            self._files[name] = SourceFile(name, path, self.shown(str(path))) if path else None
        return self._files[name]

    def imported_by(self, file: SourceFile, statement: Statement) -> list[SourceFile]:
        """With the packages that they lie in, and those that its functions import."""
        names: list[str] = []
        for part in statement.parts:
            if isinstance(part, ast.Import):
                names += [alias.name for alias in part.names]
            elif isinstance(part, ast.ImportFrom):
                base = file.absolute_name(part.module, part.level)
                names += [f"{base}.{alias.name}" for alias in part.names]
        prefixes = (name.rsplit(".", cut)[0] for name in names for cut in range(name.count("."), -1, -1))
        return list(filter(None, map(self.find, dict.fromkeys(prefixes))))

    def all(self, first: SourceFile) -> list[SourceFile]:
        """Those that importing `first` may run."""
        files = [first]
        for file in files:
            for statement in file.statements:
                files += [each for each in self.imported_by(file, statement) if each not in files]
        return files

    def shown(self, path: str) -> str:
        """A file's name in the output, which must not depend on where the input lies."""
        if not os.path.isabs(path):
            return path
        if any(Path(os.path.abspath(path)).is_relative_to(folder) for folder in self.folders):
            return Path(os.path.relpath(path, self.folder)).as_posix()
        return "/".join(Path(path).parts[-2:])
