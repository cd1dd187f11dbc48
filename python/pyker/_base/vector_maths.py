"""Defines the maths functions of vectors that the native device's LLVM IR declares, by calls of SLEEF."""

import ctypes
import functools
import math
import re
from pathlib import Path
from typing import NamedTuple

from pyker import _native


class _Function(NamedTuple):
    """SLEEF's name for the accuracy, and the largest float32 and float64 for which it promises that."""

    accuracy: str = "u10"
    limits: tuple[float, float] = (math.inf, math.inf)
    # Whether the limits are for the result, and not the argument.
    limits_result: bool = False


# "u35" is within 3.5 ULPs, and is taken where OpenCL C allows 4. Any other function is the C library's.
_FUNCTIONS = {
    **dict.fromkeys(["acos", "asin", "atan", "atan2", "cos", "sin", "tan", "tanh"], _Function("u35")),
    **dict.fromkeys(["atanh", "cbrt", "erf", "exp2", "log", "log10", "log2"], _Function()),
    # These overflow a little too early.
    **dict.fromkeys(["exp", "expm1", "pow"], _Function("u10", (math.inf, 2.0**1023), limits_result=True)),
    **dict.fromkeys(["acosh", "asinh"], _Function("u10", (2.0**63, 2.0**511))),
    **dict.fromkeys(["cosh", "sinh"], _Function("u10", (88.0, 709.0))),
    "erfc": _Function("u15", (9.0, 26.0)),
    "hypot": _Function("u05"),
    "log1p": _Function("u10", (2.0**126, 2.0**1019)),
}
# The best first: the features that each needs, its name in SLEEF, and the bits of a vector. Only with the
# prefix is no lane's result moved by a large angle in another.
_INSTRUCTION_SETS = [
    ({"avx512f"}, "finz", "avx512f", 512),
    ({"avx2", "fma"}, "finz", "avx2", 256),
    ({"sse2"}, "cinz", "sse2", 128),
    (set(), "finz", "advsimd", 128),
]
_DECLARATION = re.compile(r"^declare .* @pyker\.(\w+)\.v(\d+)f(\d+)\((.*)\).*\n", re.MULTILINE)
_PURE = "nounwind willreturn memory(none)"


def _lanes(numbers: list[int]) -> str:
    return f"<{len(numbers)} x i32> <{', '.join(f'i32 {number}' for number in numbers)}>"


def _literal(number: float) -> str:
    return f"{number:.17e}"


class _Definition:
    """The text of one function, and the declarations that it needs."""

    def __init__(self, name: str, lanes: int, bits: int, arity: int) -> None:
        self.name, self.lanes, self.bits = name, lanes, bits
        self.number = "float" if bits == 32 else "double"
        self.type = f"<{lanes} x {self.number}>"
        self.arguments = [f"%x{place}" for place in range(arity)]
        self.parameters = ", ".join(f"{self.type} {each}" for each in self.arguments)
        self.lines: list[str] = []
        self.declarations: set[str] = set()

    def let(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def call(self, result: str, function: str, type_: str, values: list[str]) -> str:
        self.declarations.add(f"declare {result} @{function}({', '.join([type_] * len(values))}) {_PURE}\n")
        return self.let(f"call {result} @{function}({', '.join(f'{type_} {each}' for each in values)})")

    def return_by_lanes(self) -> None:
        function = self.name + "f" * (self.bits == 32)
        result = "poison"
        for lane in range(self.lanes):
            scalars = [self.let(f"extractelement {self.type} {each}, i32 {lane}") for each in self.arguments]
            value = self.call(self.number, function, self.number, scalars)
            result = self.let(f"insertelement {self.type} {result}, {self.number} {value}, i32 {lane}")
        self.lines.append(f"ret {self.type} {result}")

    def by_vectors(self, function: str, width: int) -> str:
        part = f"<{width} x {self.number}>"
        result = "poison"
        for first in range(0, self.lanes, width):
            picked = _lanes([(first + lane) % self.lanes for lane in range(width)])
            parts = [
                self.let(f"shufflevector {self.type} {x}, {self.type} poison, {picked}")
                for x in self.arguments
            ]
            value = self.call(part, function, part, parts)
            repeated = _lanes([lane % width for lane in range(self.lanes)])
            wide = self.let(f"shufflevector {part} {value}, {part} poison, {repeated}")
            merged = _lanes([lane + self.lanes * (lane >= first) for lane in range(self.lanes)])
            result = self.let(f"shufflevector {self.type} {result}, {self.type} {wide}, {merged}")
        return result

    def return_unless_any(self, lanes: str, result: str) -> None:
        is_any = self.call("i1", f"llvm.vector.reduce.or.v{self.lanes}i1", f"<{self.lanes} x i1>", [lanes])
        self.lines += [
            f"br i1 {is_any}, label %mend, label %keep",
            "keep:",
            f"ret {self.type} {result}",
            "mend:",
        ]

    def mend_beyond(self, limit: float, tested: str, result: str) -> str:
        """Only the lanes beyond the limit change, so that no result depends on its neighbours."""
        mask = f"<{self.lanes} x i1>"
        size = self.call(self.type, f"llvm.fabs.v{self.lanes}f{self.bits}", self.type, [tested])
        is_beyond = self.let(f"fcmp ogt {self.type} {size}, splat ({self.number} {_literal(limit)})")
        self.return_unless_any(is_beyond, result)
        exact = self.let(f"call {self.type} @{self.symbol}.by_lanes({self.parameters})")
        return self.let(f"select {mask} {is_beyond}, {self.type} {exact}, {self.type} {result}")

    def return_plain_hypot(self) -> tuple[str, str]:
        """Returns the plain root if no square has left its range. Gives it, and the lanes where one has."""
        mask, (x, y) = f"<{self.lanes} x i1>", self.arguments
        squares = [self.let(f"fmul {self.type} {each}, {each}") for each in (x, y)]
        total = self.let(f"fadd {self.type} {', '.join(squares)}")
        root = self.call(self.type, f"llvm.sqrt.v{self.lanes}f{self.bits}", self.type, [total])
        largest = 2.0**96 if self.bits == 32 else 2.0**960
        is_large = self.let(f"fcmp ugt {self.type} {total}, splat ({self.number} {_literal(largest)})")
        is_small = self.let(f"fcmp olt {self.type} {total}, splat ({self.number} {_literal(1 / largest)})")
        nonzero = [self.let(f"fcmp une {self.type} {each}, zeroinitializer") for each in (x, y)]
        has_underflowed = self.let(
            f"and {mask} {is_small}, {self.let(f'or {mask} {nonzero[0]}, {nonzero[1]}')}"
        )
        is_beyond = self.let(f"or {mask} {is_large}, {has_underflowed}")
        self.return_unless_any(is_beyond, root)
        return root, is_beyond

    @property
    def symbol(self) -> str:
        return f"pyker.{self.name}.v{self.lanes}f{self.bits}"

    def take_function(self, suffix: str, inlining: str) -> str:
        body, self.lines = "\n".join(self.lines), []
        heading = f"define internal {self.type} @{self.symbol}{suffix}({self.parameters})"
        return f"{heading} {inlining} {_PURE} {{\n{body}\n}}\n"


class Library:
    def __init__(self, features: set[str]) -> None:
        self._prefix, self._set, self._bits = next(row[1:] for row in _INSTRUCTION_SETS if row[0] <= features)

    @functools.cached_property
    def _sleef(self) -> ctypes.CDLL:
        return ctypes.CDLL(str(next(Path(_native.__file__).parent.glob("_libraries/libsleef.*"))))

    def _define(self, made: _Definition) -> str:
        function = _FUNCTIONS.get(made.name)
        if function is None:
            made.return_by_lanes()
            return made.take_function("", "noinline")
        text = ""
        limit = function.limits[made.bits == 64]
        if limit < math.inf:
            made.return_by_lanes()
            text = made.take_function(".by_lanes", "noinline cold")
        width = self._bits // made.bits
        kind = "f" if made.bits == 32 else "d"
        plain = made.return_plain_hypot() if made.name == "hypot" else None
        result = made.by_vectors(
            f"Sleef_{self._prefix}_{made.name}{kind}{width}_{function.accuracy}{self._set}", width
        )
        if plain:
            root, is_beyond = plain
            result = made.let(
                f"select <{made.lanes} x i1> {is_beyond}, {made.type} {result}, {made.type} {root}"
            )
        if text:
            result = made.mend_beyond(limit, result if function.limits_result else "%x0", result)
        made.lines.append(f"ret {made.type} {result}")
        return text + made.take_function("", "alwaysinline")

    def defined_in(self, text: str) -> str:
        declarations: set[str] = set()

        def define(found: re.Match[str]) -> str:
            made = _Definition(found[1], int(found[2]), int(found[3]), found[4].count(",") + 1)
            definition = self._define(made)
            declarations.update(made.declarations)
            return definition

        text = _DECLARATION.sub(define, text)
        return text + "".join(
            sorted(each for each in declarations if each.partition("(")[0] + "(" not in text)
        )

    def symbols_in(self, code: bytes) -> dict[str, int]:
        """The addresses of SLEEF's functions that an object file names."""
        names = {name.decode() for name in re.findall(rb"Sleef_\w+", code)}
        return {name: ctypes.cast(self._sleef[name], ctypes.c_void_p).value or 0 for name in names}
