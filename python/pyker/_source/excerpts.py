"""A function's own lines, which travel in its pickle without the rest of its file."""

from __future__ import annotations

import ast
from types import CodeType, FunctionType

from .classes import has_fields
from .function_text import adopt, find_source, matching_text, share
from .introspection import code_objects
from .matching import Definition, Text, fingerprint
from .parsing import parse

# The line and the column at which a `def` or a lambda starts.
Place = tuple[int, int]
# The number of the first line, the lines, and the place of each of `code_objects`, if it has one.
Excerpt = tuple[int, str, tuple[Place | None, ...]]


def _place_of(node: Definition | None) -> Place | None:
    return (node.lineno, node.col_offset) if node else None


def excerpt_of(function: FunctionType) -> Excerpt | None:
    """None if the function has no source."""
    code, text = function.__code__, matching_text(function)
    node = text.definition_of(code) if text else None
    if text is None or node is None:
        return None
    source = find_source(function)
    lines = source.text.encode().split(b"\n")
    places = [_place_of(text.definition_of(part)) for part in code_objects(code)]
    if source.lambda_place:
        first, column, last, end = source.lambda_place
        places[0] = first, column
        lines[last - 1] = lines[last - 1][:end]
        lines[first - 1] = b" " * column + lines[first - 1][column:]
    else:
        first, last = source.line, node.end_lineno or source.line
    return first, b"\n".join(lines[first - 1 : last]).decode(), tuple(places)


def _as_module(first_line: int, lines: str, is_lambda: bool) -> str:
    """Valid Python in which each token has its old line and column."""
    text = "\n" * (first_line - 1) + lines + "\n\n"
    if is_lambda:
        return f"({text.removeprefix(' ')})" if text[0].isspace() else text
    return f"if True:{text}" if lines.lstrip("\f")[0].isspace() else text


class _PickledText(Text):
    """The sender matched it with the code. Out of its file, it may compile to other bytecode."""

    def __init__(self, code: CodeType, excerpt: Excerpt) -> None:
        first_line, lines, places = excerpt
        super().__init__(_as_module(first_line, lines, code.co_name == "<lambda>"), is_trusted=True)
        self._places: dict[tuple[str, int], list[tuple[object, Place | None]]] = {}
        for part, place in zip(code_objects(code), places, strict=True):
            self._places.setdefault((part.co_name, part.co_firstlineno), []).append(
                (fingerprint(part), place)
            )

    def definition_of(self, code: CodeType) -> Definition | None:
        for known, place in self._places.get((code.co_name, code.co_firstlineno), ()):
            if place and known == fingerprint(code):
                nodes = (node for node in ast.walk(parse(self.text)) if isinstance(node, Definition))
                return next((node for node in nodes if _place_of(node) == place), None)
        return None


def adopt_excerpt(code: CodeType, excerpt: Excerpt) -> None:
    """Also for the copy of a function that cloudpickle itself has sent, as it does an argument's methods."""
    text = _PickledText(code, excerpt)
    adopt(code, text)
    share(code, text)


def _function_in(value: object) -> object:
    if isinstance(value, property):
        return value.fget
    return value.__func__ if isinstance(value, classmethod | staticmethod) else value


def _members_in_use(kind: type, names: set[str]) -> list[object]:
    """Those that are named, and the operators; but none of a class that has nothing to do with `names`."""
    members = [item for base in kind.__mro__ for item in vars(base).items()]
    own_names = [
        *getattr(kind, "__dataclass_fields__", ()),
        *(name for name, _ in members if name[:2] != "__"),
    ]
    if kind.__name__ not in names and (not has_fields(kind) or names.isdisjoint(own_names)):
        return []
    return [member for name, member in members if name in names or name[:2] == "__"]


def callees_of(function: FunctionType) -> list[FunctionType]:
    """The functions of its own module that it may call, directly or as the methods of an argument."""
    scope = function.__globals__
    classes = [value for value in list(scope.values()) if issubclass(type(value), type)]
    found, names = [function], set[str]()
    for caller in found:
        names.update(name for part in code_objects(caller.__code__) for name in part.co_names)
        values = [scope.get(name) for name in sorted(names)]
        values += [member for kind in classes for member in _members_in_use(kind, names)]
        for callee in map(_function_in, values):
            if isinstance(callee, FunctionType) and callee.__globals__ is scope and callee not in found:
                found.append(callee)
    return found[1:]
