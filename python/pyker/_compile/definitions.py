"""The text of a `def` or a `class`, with values in the place of all that it would compute when it runs."""

from __future__ import annotations

import ast
import dataclasses
import enum
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from .errors import Refusal
from .sources import Statement

# Their decorators change nothing but what they decorate.
_PLAIN_DECORATORS = (
    "abc",
    "builtins",
    "cython",
    "dataclasses",
    "enum",
    "functools",
    "numba",
    "pyker",
    "typing",
)
# What a class gets from Python and from those decorators.
_GENERATED = "_abc_impl", "_is_protocol"


def _function_in(value: Any) -> Any:
    while not isinstance(value, FunctionType) or hasattr(value, "__wrapped__"):
        inner = (getattr(value, name, None) for name in ("__wrapped__", "__func__", "fget", "func"))
        if (value := next(filter(None, inner), None)) is None:
            break
    return value


def has_plain_decorators(node: Any, names: dict[str, Any]) -> bool:
    for decorator in node.decorator_list:
        root = decorator
        while isinstance(root, ast.Call | ast.Attribute):
            root = root.func if isinstance(root, ast.Call) else root.value
        value = names.get(getattr(root, "id", ""), property)
        home = getattr(value, "__module__", None) or getattr(value, "__name__", "")
        if home.partition(".")[0].lower() not in _PLAIN_DECORATORS or "singledispatch" in ast.unparse(
            decorator
        ):
            return False
    return True


def _is_defined_at(value: Any, node: ast.stmt) -> bool:
    code = getattr(_function_in(value), "__code__", None)
    return code is not None and code.co_name == node.name and code.co_firstlineno in Statement(node).lines  # type: ignore[attr-defined]


def _defaults(node: ast.FunctionDef, value: Any) -> Iterator[tuple[ast.expr, object]]:
    function = _function_in(value)
    yield from zip(node.args.defaults, function.__defaults__ or (), strict=False)
    for parameter, written in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
        if written:
            yield written, function.__kwdefaults__[parameter.arg]


def _assigned(kind: Any, name: str, written: ast.expr) -> Iterator[tuple[ast.expr, object]]:
    field = vars(kind).get("__dataclass_fields__", {}).get(name)
    if isinstance(written, ast.Call) and ast.unparse(written.func).endswith("field") and field:
        yield from ((each.value, getattr(field, each.arg)) for each in written.keywords if each.arg)
    elif issubclass(kind, enum.Enum):
        yield from [(written, kind[name].value)] if name in kind.__members__ else ()
    elif name in getattr(kind, "_field_defaults", ()):
        yield written, kind._field_defaults[name]
    elif field in (dataclasses.fields(kind) if field else ()):
        yield written, field.default
    elif name in vars(kind):
        yield written, vars(kind)[name]


def _in_class(node: ast.ClassDef, kind: type, names: dict[str, Any]) -> Iterator[tuple[ast.expr, object]]:
    if node.keywords and ast.unparse(node.keywords[0]).rpartition(".")[2] not in (
        "ABCMeta",
        "metaclass=ABCMeta",
    ):
        raise Refusal("its class has a metaclass or keywords")
    for part in node.body:
        targets = [part.target] if isinstance(part, ast.AnnAssign) else getattr(part, "targets", [None])
        if (
            isinstance(part, ast.FunctionDef)
            and part.name != "__init_subclass__"
            and has_plain_decorators(part, names)
        ):
            if _is_defined_at(vars(kind).get(part.name), part):
                yield from _defaults(part, vars(kind)[part.name])
        elif isinstance(targets[0], ast.Name) and isinstance(part, ast.Assign | ast.AnnAssign):
            yield from _assigned(kind, targets[0].id, part.value) if part.value else ()
        elif isinstance(targets[0], ast.Tuple) and isinstance(part, ast.Assign):
            yield part.value, tuple(vars(kind).get(ast.unparse(each)) for each in targets[0].elts)
        elif not (isinstance(part, ast.Pass) or isinstance(getattr(part, "value", None), ast.Constant)):
            raise Refusal(f"line {part.lineno} would run again when the package is imported")


def frozen_text(
    statement: Statement, text: str, value: Any, names: dict[str, Any], spell: Callable[[Any], str]
) -> str:
    """`text` is that of the whole file, and `spell` gives an expression for a value."""
    node: Any = statement.node
    is_class = isinstance(node, ast.ClassDef)
    computed = list(_in_class(node, value, names) if is_class else _defaults(node, value))
    lines = [line.encode() for line in text.split("\n")]
    spelt = [(written, spell(each)) for written, each in computed]
    for written, expression in sorted(spelt, key=lambda pair: (-pair[0].lineno, -pair[0].col_offset)):
        first, last = written.lineno - 1, (written.end_lineno or 0) - 1
        if expression != ast.unparse(written):
            line = (
                lines[first][: written.col_offset]
                + expression.encode()
                + lines[last][written.end_col_offset :]
            )
            lines[first : last + 1] = [line, *[b""] * (last - first)]
    return b"\n".join(lines[statement.lines[0] - 1 : statement.lines[-1]]).decode()


def later_attributes(node: ast.ClassDef, kind: type) -> dict[str, object]:
    """Those that the class statement does not leave as they are now."""
    if issubclass(kind, enum.Enum | tuple):
        return {}
    fields = (
        {field.name: field.default for field in dataclasses.fields(kind)}
        if dataclasses.is_dataclass(kind)
        else {}
    )
    methods = [part for part in node.body if isinstance(part, ast.FunctionDef)]
    assigned = {name for part in node.body if part not in methods for name in Statement(part).binds} - set(
        fields
    )
    return {
        name: value
        for name, value in vars(kind).items()
        if (not name.startswith("__") or any(part.name == name for part in methods))
        and name not in (*assigned, *_GENERATED, *vars(kind).get("__slots__", ()))
        and not (name in fields and fields[name] is value)
        and not any(_is_defined_at(value, part) for part in methods)
    }
