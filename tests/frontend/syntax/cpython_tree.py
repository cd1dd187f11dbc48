"""CPython's `ast`, in the form that programs/dump_syntax.cpp prints ours."""

import ast
import struct
import sys

EXPRESSIONS = """
    Absent Name Integer Float Imaginary String Bytes JoinedStr FormattedValue True False None Ellipsis
    Attribute Subscript Slice Call keyword Starred UnaryOp BinOp BoolOp Compare IfExp NamedExpr Lambda
    Tuple List Set Dict ListComp SetComp DictComp GeneratorExp comprehension Await Yield YieldFrom
"""
STATEMENTS = """
    Expr Assign AugAssign AnnAssign If While For Break Continue Pass Return FunctionDef ClassDef Import
    ImportFrom Global Nonlocal Delete Assert Raise With Try ExceptHandler Match match_case TypeAlias
"""
EXPRESSION_KINDS = {name: number for number, name in enumerate(EXPRESSIONS.split())}
STATEMENT_KINDS = {name: number for number, name in enumerate(STATEMENTS.split())}
OPERATORS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%",
    "Pow": "**", "LShift": "<<", "RShift": ">>", "BitAnd": "&", "BitOr": "|", "BitXor": "^", "UAdd": "+",
    "USub": "-", "Invert": "~", "Not": "not", "And": "and", "Or": "or", "Eq": "==", "NotEq": "!=", "Lt": "<",
    "LtE": "<=", "Gt": ">", "GtE": ">=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
OPERAND_FIELDS = {
    "Attribute": "value", "Subscript": "value slice", "Slice": "lower upper step", "keyword": "value",
    "Starred": "value", "UnaryOp": "operand", "BinOp": "left right", "BoolOp": "values",
    "Compare": "left comparators", "IfExp": "test body orelse", "NamedExpr": "target value", "Lambda": "body",
    "Tuple": "elts", "List": "elts", "Set": "elts", "ListComp": "elt generators", "SetComp": "elt generators",
    "GeneratorExp": "elt generators", "DictComp": "key value generators", "comprehension": "target iter ifs",
    "Await": "value", "Yield": "value", "YieldFrom": "value",
}  # fmt: skip


def text(string):
    whole = "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in string or "")
    return whole.encode().decode("latin-1")


def span(node):
    if not hasattr(node, "lineno"):
        return None
    return [node.lineno, node.col_offset, node.end_lineno, node.end_col_offset]


def constant(value):
    if value is None or value is ... or isinstance(value, bool):
        return str(value), ""
    if isinstance(value, int):
        return "Integer", value if value < 2**64 else None
    if isinstance(value, str):
        return "String", text(value)
    if isinstance(value, bytes):
        return "Bytes", value.decode("latin-1")
    kind, real = ("Float", value) if isinstance(value, float) else ("Imaginary", value.imag)
    return kind, struct.unpack("Q", struct.pack("d", real))[0]


def fields(node, names):
    values = [getattr(node, name, []) for name in names.split()]
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def first_field(node, names):
    return next((value for value in fields(node, names) if value is not None), None)


def expression(node):
    if node is None:
        return None
    kind = type(node).__name__
    value = text(first_field(node, "id attr arg"))
    operands = fields(node, OPERAND_FIELDS.get(kind, ""))
    if kind == "Constant":
        kind, value = constant(node.value)
    elif kind in ("JoinedStr", "TemplateStr"):
        kind, value = "JoinedStr", "t" if kind == "TemplateStr" else ""
        operands = [part for part in node.values if part.value != ""]  # Some versions leave empty text in.
    elif kind in ("FormattedValue", "Interpolation"):
        kind, value = "FormattedValue", chr(node.conversion) if node.conversion > 0 else ""
        operands = [node.value, node.format_spec]
    elif kind == "Call":
        operands = [
            node.func,
            *sorted(node.args + node.keywords, key=lambda part: span(part) or [sys.maxsize]),
        ]
    elif kind == "Dict":
        operands = [item for pair in zip(node.keys, node.values, strict=True) for item in pair]
    return [
        EXPRESSION_KINDS[kind],
        span(node),
        value,
        [OPERATORS[type(op).__name__] for op in fields(node, "op ops")],
        [expression(operand) for operand in operands],
        parameters(node.args) if kind == "Lambda" else [],
    ]


def parameters(node):
    positional = node.posonlyargs + node.args
    defaults = dict(zip(positional[::-1], node.defaults[::-1], strict=False))
    defaults.update(zip(node.kwonlyargs, node.kw_defaults, strict=True))
    return [
        [kind, span(arg), text(arg.arg), expression(arg.annotation), expression(defaults.get(arg))]
        for kind, group in enumerate(["posonlyargs", "args", "vararg", "kwonlyargs", "kwarg"])
        for arg in fields(node, group)
        if arg
    ]


def as_expression(pattern):
    """The expression that a pattern looks like. Parts whose place `ast` does not keep have none."""
    if pattern is None or isinstance(pattern, ast.MatchValue):
        return pattern and pattern.value
    inner = [as_expression(part) for part in fields(pattern, "patterns")]
    name = ast.Name(first_field(pattern, "name rest") or "_")
    match pattern:
        case ast.MatchSingleton():
            node = ast.Constant(pattern.value)
        case ast.MatchSequence():
            node = ast.Tuple(inner)
        case ast.MatchOr():
            node = ast.BoolOp(ast.Or(), inner)
        case ast.MatchStar():
            node = ast.Starred(name)
        case ast.MatchAs():
            node = ast.NamedExpr(name, as_expression(pattern.pattern)) if pattern.pattern else name
        case ast.MatchMapping():
            extra = bool(pattern.rest)
            node = ast.Dict(pattern.keys + [None] * extra, inner + [name] * extra)
        case ast.MatchClass():
            keywords = map(ast.keyword, pattern.kwd_attrs, map(as_expression, pattern.kwd_patterns))
            node = ast.Call(pattern.cls, inner, list(keywords))
    return ast.copy_location(node, pattern)


def captures(pattern):
    inner = [name for child in ast.iter_child_nodes(pattern) for name in captures(child)]
    return inner + [text(name) for name in fields(pattern, "name rest") if name]


def targets(kind, node):
    if kind in ("Global", "Nonlocal"):
        return [text(name) for name in node.names]
    if kind == "match_case":
        return captures(node.pattern)
    if kind == "With":
        return [expression(part) for item in node.items for part in (item.context_expr, item.optional_vars)]
    if kind == "ClassDef":
        return [expression(base) for base in sorted(node.bases + node.keywords, key=span)]
    return [expression(target) for target in fields(node, "targets target msg cause") if target]


def statement(node):
    kind = type(node).__name__.removeprefix("Async").removesuffix("Star")
    name = node.name.id if kind == "TypeAlias" else first_field(node, "name module")
    result = {
        "start": span(node) and span(node)[:3],
        "name": "." * getattr(node, "level", 0) + text(name),
        "is_async": type(node).__name__.startswith("Async"),
        "op": kind == "AugAssign" and OPERATORS[type(node.op).__name__],
        "value": expression(first_field(node, "value test iter exc type subject guard")),
        "pattern": expression(as_expression(getattr(node, "pattern", None))),
        "annotation": expression(first_field(node, "annotation returns")),
        "targets": targets(kind, node),
        "decorators": [expression(decorator) for decorator in fields(node, "decorator_list")],
        "parameters": kind == "FunctionDef" and parameters(node.args),
        "imports": kind.startswith("Import") and [[text(a.name), text(a.asname)] for a in node.names],
        "clauses": [statement(clause) for clause in fields(node, "handlers cases")],
    }
    for block in ("body", "orelse", "finalbody"):
        result[block] = [statement(inner) for inner in fields(node, block)]
    return {"kind": STATEMENT_KINDS[kind]} | {field: value for field, value in result.items() if value}


def is_node(tree, kind):
    return isinstance(tree, list) and len(tree) == 6 and tree[0] == EXPRESSION_KINDS[kind]


def without_unknown_spans(tree, in_string=False, in_pattern=False):
    """Either side's tree, less the places that this version of `ast` does not keep or gets wrong."""
    if isinstance(tree, dict):
        return {key: without_unknown_spans(part, False, key == "pattern") for key, part in tree.items()}
    if not isinstance(tree, list):
        return tree
    is_joined = is_node(tree, "JoinedStr")
    result = [
        without_unknown_spans(part, in_string or (is_joined and index == 4), in_pattern)
        for index, part in enumerate(tree)
    ]
    if is_joined:
        unknown = [part for part in result[4] if is_node(part, "String")]
    elif in_pattern and (is_node(tree, "Starred") or is_node(tree, "NamedExpr")):
        unknown = result[4][:1]
    elif in_pattern and is_node(tree, "Dict") and None in tree[4]:
        unknown = result[4][-1:]
    else:
        unknown = [result] if in_pattern and is_node(tree, "keyword") else []
    for part in unknown:
        part[1] = None
    is_span = len(tree) == 4 and all(isinstance(part, int) for part in tree)
    return None if is_span and in_string and sys.version_info < (3, 12) else result


def module(source):
    return without_unknown_spans([statement(node) for node in ast.parse(source).body])
