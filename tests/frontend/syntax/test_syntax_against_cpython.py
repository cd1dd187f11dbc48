"""Our syntax tree equals CPython's, and we refuse what CPython refuses."""

import json
import os
import random
import subprocess
import sysconfig
import warnings
from pathlib import Path

import cpython_tree
import pytest

BUILD = Path(os.environ.get("PYKER_BUILD_DIR", Path(__file__).parents[3] / "build"))
LIBRARY_SLICE = (
    "argparse colorsys dataclasses fractions heapq random statistics textwrap asyncio/tasks json/decoder"
)
OPERATORS = "+,-,*,/,//,%,@,**,<<,>>,&,|,^,&,|,^,<,<=,==,!=,in,is,and,or,not in,is not"
STRAY_WORDS = "* ** , : = := ( ) . ; not if else for in as lambda yield await a 1 \n"

VALID = [
    "a ^ b & c | d & e ^ f",
    "-a ** -b ** c * ~d",
    "(x := 1 if a else 2)",
    "f(*a or b, k=1, *c, **d, e=2)",
    "x = *[1], *(a), *f(y), *'s'",
    "for *a, b in *c, *d.e + f: pass",
    "x[a:b, ::c, ..., :], y[::], z[a,], w[(a, b)], v[:-1:]",
    "def f(a: t.f32[:, :], b: f32[::2] | None = 1, /, *c: int, d, e=2, **g) -> f32[:]: h: u8[:] = a",
    "with a if b else c as d, e as (f, *g): import h as i",
    "with (a as b, c,): pass",
    "with (a, b) as c, (d): pass",
    "with (a, *b): pass",
    "with (a := b): pass",
    "async def f():\n await a ** b + await c.d(e)\n async with a as b: [x async for x in y]",
    "def f():\n x = yield a, *b\n (yield)\n yield from (yield)",
    "print(a, file=b); exec(c); print >> f; match = type = case = print = exec = _ = 1",
    "match(x)\nmatch[x]\ntype(x).y = 1",
    "match -x, y:\n case [a, *b] | {'k': a, **b} if c: pass\n case P(x=1) as q: pass",
    "(a), [b, (c.d)], () = e = f,",
    "del (a), [b, c[0]], d.e,",
    "from ... import (a as b, c,)\nfrom .d.e import *\nimport f.g as h, i",
    "0, 00, 0_0, 0xF_f, 0o17, 0b_1, 1_000, 09.5, 09j, 1., .5, 1.e5, 1e-400, 1e400, 1..real, 1if a else 2",
    "18446744073709551615, 18446744073709551616",
    r"""'a' "b" '''c''' u'\x41\101\u00e9\U0001F600\q\n' R'\n\'', b'\xff\u1234' rb'\0', f'{a!r:>{b}}{{' 'c'""",
    "x = 'a\\\nb', '''c\r\nd\re'''",
    "if a:\r b = 1\r\r c = 2\relse:\r\n d = 3",
    "def f():\n    return (a.\n  b +\n# comment\nc)\n    d",
    "if a:\n\f  b\n\n   # comment\n  c\n\f\nd \\\n  + e",
    "if a:\n\tb\n\tif c:\n\t  d\n\te",
    "\\\nx = 1",
    "größe = 变量 + 1",
    "µ = ϕ + \u2113 + xᵢ + ℏ",
    "@a.b(c)\n\n@d[0]\nclass C(A, *b, k=1): pass",
    "try: a\nexcept (B, C) as d: e\nexcept: f\nelse: g\nfinally: h",
    "while a:\n for b in c: continue\n else: break",
    "[a for b in c if d if e for f in g or h], {a: b for c in d}, {*a}, {**a, b: c}, f(a for b in c)",
    "lambda: (yield), lambda a, /, b=1, *, c: a if b else lambda *d, **e: 0",
    "a < b is not c not in d, not a == b, a and b or c and (d and e), (a < b) < c",
    "",
    "# only a comment",
    r"f'', f'{a}' '', 'a' f'b{c}d' 'e' f'{f!s}{g!a:}', f'{{{a}}}}}{{', rf'\n{a}\{b}', f'\n\\{a}\{b}\x41'",
    "f'{a=}{ b + 1 = }{c=!s}{d=:>5}{e=:}{f==g}{h!=i}{j<=k}{l:=5}{(m:=5)}{n!r:!r}'",
    "f'{a:{b}.{c!r}f}{d:{e:>3}}{f[1:2]}{ {1: 2}[1] }{(lambda: 1)()}{g,}{*h, i}{(j, k)}'",
    """f'{"}"}{a["b"]}{f"{c:{d}}"}{e:"^9}'""",
    'f"""{\na\n+ b\n}\n{c=\n}"""',
    "def f(): f'{yield}'",
    "match a:\n case -1 | 2.5 | -1 - 2j | 3j | 'a' 'b' | b'c' | None | True | A.b.c: pass\n case (b): pass",
    "match a:\n case (): 0\n case (b,): 1\n case *b, _: 2\n case b,: 3\n case [*_]: 4\n case (1 as c), d: 5",
    "match a:\n case {1: b, A.k: [c], **d,} | C(b, c, k=d,): 0\n case b if c := b: 1\n case match as case: 2",
]

# In each, the last line is the bad one.
INVALID = """
print 1 § print "a" § exec "a" § 010 § 1L § 0x § 0b2 § 1__0 § 1_ § 1.5f § 1e § a <> b § `a` § ur'a' § a ? b
a $ b § a ! b § 'a § "a\\x1" § b'é' § 'a' b'b' § f'{' § f'}' § f'{}' § a € b § a\u00a0= 1 § a\u200b = 1
a \\ b § a = 1 \\ § (a § a) § (a] § f(,) § {,} § [,] § a b § a = § a + § a. § a.1 § a.class § x = if
pass = 1 § a;; § ; § a: § 1 = a § f() = a § a + b = c § True = 1 § (a, 1) = b § [a, f()] = b § *a = b
*a, *b = c § a, b += c § [a]: int § a = b += c § a += b = c § a: b = c = d § a = b: c § a: b: c
for 1 in a: pass § for f() in a: pass § del 1 § del f() § del *a, § None.x: 1 1 § with a as 1: pass
with a as f(): pass § with a as b as c: pass § with a,: pass § with (a as b) as c: pass
with f(a as b): pass § a as b § (a as b) § x = *a § (*a) § *a § a + *b § [*a for a in b] § [*a or b]
{**a or b} § f(**a, *b) § [**a] § {*a: b} § a := 1 § x = a := 1 § (a.b := 1) § (a[0] := 1) § f(k=a := 1)
a[b := 1:2] § [a for b in c if d := 1] § (a := b := c) § f(a=1, b) § f(**a, b) § f(a=1, a=2) § f(a.b=1)
f(1=2) § f(a for a in b, c) § f(a, b for b in c) § [a for a in b, c] § f(if=1) § def f(a, a): pass
def f(a=1, b): pass § def f(*): pass § def f(*, **a): pass § def f(**a, b): pass § def f(*a, *b): pass
def f(/): pass § def f(a, /, /): pass § def f(*a, /): pass § def f((a, b)): pass § def f(*a=1): pass
def f(**a.b): pass § def f(1): pass § def f: pass § def f() § def if(): pass § lambda a, a: 0
lambda (a): 0 § lambda a: int: 0 § def f(a): global a § break § continue § return § yield § await a
nonlocal a § async for a in b: pass § class C: return § def f(): await a § while a:↵ def f(): break
for a in b: pass↵else: break § def f(): [(yield) for a in b] § def f(): from a import *
def f(): (yield a, yield b) § def f(): g(yield) § def f(): return yield § async def f(): await -a
def f():↵ a = 1↵ global a § not lambda: a § a or lambda: b § a if b if c else d else e § a if b § a + not b
a < not b § - not a § a if lambda: b else c § import a, § import § import a as b.c § from a import b,
from a import b.c § from a import () § from import a § global a.b § assert § assert a, b, c § raise a, b
raise from a § try: a↵except A, b: c § try: a↵except A as b.c: d § try: a↵b § if a § if a: § if a:↵b
if a: if b: c § a; if b: c § if a = 1: b § else: a § a↵elif b: c § if a: b↵else: c↵else: d § @a↵b § @a; b
a↵ b § if a:↵  b↵   c § if a:↵  b↵ c § if a:↵\tb↵        c § if a:↵        b↵\tc § if a: b↵ c
class C:↵ a↵ else: b § match a:↵ b § f'{ }' § f'{a b}' § f'{a +}' § f'{a!}' § f'{a!x}' § f'{a!rs}' § f'{!r}'
f'{a! r}' § f'{*a}' § f'{=}' § f'{a=b}' § f'{a;b}' § f'{a)(b}' § f'{lambda a: 1}' § f'{a:{}}' § f'{yield}'
f'{a:{b:{c:{d}}}}' § f'{a}\\x1' § f'{a}' b'' § f'{1 = 2}' § f'{await a}' § f'{010}'
"""
INVALID_PATTERNS = """
+1 § --1 § 1 + 1 § 1j + 1j § 1 * 2 § -a § a + 1 § a[0] § ... § f'' § *a § (*a) § *a, *b § a, a § a as a
1 as a.b § 1 as 2 § 1 as a as b § a | 1 § _ | 1 § 1 | a § [a] | [b] § {a: 1} § {1: a, 1.0: b} § {**_} § {1}
{**a, 1: b} § {0: a, -0j: b} § A(k=1, 2) § A(k=1, k=2) § A(*a) § A(a.b=1) § A()() § a := 1 § not a § 1 2 § ,
a as _
"""


def cases(table):
    return [case.replace("↵", "\n") for line in table.strip().split("\n") for case in line.split(" § ")]


INVALID_SOURCES = cases(INVALID) + [f"match x:\n case {pattern}: pass" for pattern in cases(INVALID_PATTERNS)]


@pytest.fixture
def parse(tmp_path):
    program = next(BUILD.glob("tests/dump_syntax"), None)
    assert program, "build the C++ tests, and name their folder in PYKER_BUILD_DIR"

    def parse_all(sources):
        paths = [tmp_path / f"{number}.py" for number in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_bytes(source if isinstance(source, bytes) else source.encode())
        listing = "".join(f"{path}\n" for path in paths)
        done = subprocess.run([program], input=listing, capture_output=True, text=True, check=True)
        return [cpython_tree.without_unknown_spans(json.loads(line)) for line in done.stdout.splitlines()]

    return parse_all


def cpython(source):
    """The tree, or None if CPython cannot compile the source."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(source, "source", "exec", dont_inherit=True)
        except SyntaxError:
            return None
        return cpython_tree.module(source)


def assert_same_trees(parse, sources):
    for source, ours in zip(sources, parse(sources), strict=True):
        assert ours == cpython(source), source


def generate(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "1", "2.5", "'s'", "None", "print", "type", "match"])
    forms = [
        "_ if _ else _",
        "not _",
        "-_",
        "~_",
        "(_)",
        "_[_]",
        "_[_:_, _]",
        "_(_, k=_)",
        "(_).x",
        "(_, *_)",
    ]
    forms += ["lambda p: _", "(w := _)", "[_ for i in a if _]", "{_: _}", "f(*_)"]
    form = rng.choice(forms) if rng.random() < 0.35 else f"_ {rng.choice(OPERATORS.split(','))} _"
    return "".join(generate(rng, rng.randrange(depth)) if c == "_" else c for c in form)


def damage(rng, source):
    words = source.split(" ")
    place = rng.randrange(len(words))
    words[place : place + rng.randrange(2)] = rng.choice(
        [[], [rng.choice(STRAY_WORDS.split(" "))], [rng.choice(words)]]
    )
    return " ".join(words)


def generate_pattern(rng, depth):
    if depth == 0:
        return rng.choice(
            ["a", "b", "_", "1", "- 2.5", "1 + 2j", "'s' 't'", "None", "True", "A.b", "[ ]", "{ }"]
        )
    forms = ["§ | §", "( § )", "( § , )", "[ § , § ]", "[ * r , § ]", "( § as n )", "§ as m", "§ , §"]
    forms += ["{ 1 : § , 'k' : § }", "{ A.b : § , ** r }", "C ( § , k = § )"]
    return "".join(generate_pattern(rng, rng.randrange(depth)) if c == "§" else c for c in rng.choice(forms))


def generate_match(rng):
    patterns = [generate_pattern(rng, 3) for _ in range(rng.randrange(1, 3))]
    if rng.random() < 0.3:
        patterns[0] = damage(rng, patterns[0])
    return "match x:" + "".join(f"\n case {pattern}{rng.choice(['', ' if g'])}: pass" for pattern in patterns)


def generate_field(rng):
    value = generate(rng, 2)
    value = f"({value})" if "lambda" in value else value
    # Some versions cut the text of a field such as {a != b=} short.
    shows_itself = "" if "!" in value or ":" in value else rng.choice(["", "=", " = "])
    ending = shows_itself + rng.choice(["", "", "", "!r", "!s", "!a", "!z"])
    return "{ " + value + ending + rng.choice(["", "", ":", ":>8.3f", ":{w}", ":{w!r}.{p:2}e", ":{}"]) + "}"


def generate_string(rng):
    """Only what every version of Python reads alike."""
    texts = ["a", " é", "{{", "}}", r"\n", r"\\", "'", ":", "!r", "#"]
    parts = [
        generate_field(rng) if rng.random() < 0.4 else rng.choice(texts) for _ in range(rng.randrange(4))
    ]
    literal = rng.choice(["f", "F", "rf", "fR", ""]) + '"' + "".join(parts) + '"'
    return f"{literal} {generate_string(rng)}" if rng.random() < 0.3 else literal


def assert_same_verdicts(parse, sources):
    accepted = 0
    for source, ours in zip(sources, parse(sources), strict=True):
        theirs = cpython(source)
        assert ("error" in ours) if theirs is None else (ours == theirs), source
        accepted += theirs is not None
    assert 0 < accepted < len(sources)


def test_standard_library(parse):
    folder = Path(sysconfig.get_path("stdlib"))
    assert_same_trees(parse, [(folder / f"{name}.py").read_bytes() for name in LIBRARY_SLICE.split()])


def test_corners_of_the_language(parse):
    assert_same_trees(parse, VALID)


def test_a_byte_order_mark(parse):
    assert_same_trees(parse, ["\nx = 'é'".encode("utf-8-sig")])


def test_what_cpython_refuses_is_refused_on_the_right_line(parse):
    sources = ["first = 1\n" + source for source in INVALID_SOURCES]
    for source, ours in zip(sources, parse(sources), strict=True):
        if "except A, b" not in source:  # Python 3.14 reads this as two exceptions.
            assert cpython(source) is None, source
        assert "error" in ours and ours["line"] == source.count("\n") + 1, (source, ours)


def test_generated_expressions(parse):
    rng = random.Random(1)
    assert_same_verdicts(parse, [generate(rng, 6) for _ in range(1500)])


def test_damaged_expressions(parse):
    rng = random.Random(2)
    assert_same_verdicts(parse, [damage(rng, generate(rng, 4)) for _ in range(1500)])


def test_generated_patterns(parse):
    rng = random.Random(3)
    assert_same_verdicts(parse, [generate_match(rng) for _ in range(1500)])


def test_generated_f_strings(parse):
    rng = random.Random(4)
    assert_same_verdicts(parse, [generate_string(rng) for _ in range(1000)])
