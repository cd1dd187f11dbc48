"""A function's own lines, which travel in its pickle without the rest of its file."""

from __future__ import annotations

import ast
from types import CodeType, FunctionType

from ._reparsing import parse
from ._scopes import code_objects
from ._source import adopt, find_source, matching_text
from ._source_match import Definition, Text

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
        self._places = dict(zip(map(id, code_objects(code)), places, strict=True))

    def definition_of(self, code: CodeType) -> Definition | None:
        definitions = (node for node in ast.walk(parse(self.text)) if isinstance(node, Definition))
        return next((node for node in definitions if _place_of(node) == self._places.get(id(code))), None)


def adopt_excerpt(code: CodeType, excerpt: Excerpt) -> None:
    adopt(code, _PickledText(code, excerpt))
