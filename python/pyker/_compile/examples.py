"""Made-up arguments for the parameters that are more than a number or an array."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import inspect
import itertools
import math
import sys
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pyker._annotations import Alternatives, Annotation, enclosing_names, interpret_annotation, scalar_type_of
from pyker._array.ndarray import ndarray
from pyker._base.errors import Unsure
from pyker._source.classes import field_names, has_fields
from pyker._source.function_text import matching_text
from .errors import Refusal

_LENGTH = 64
_MOST_FORMS = 32
_MOST_MIXES = 4
_NUMBERS = bool, int, float, np.bool_, np.integer, np.floating
# Stands for every string that the function does not name.
_OTHER_TEXT = "<any other text>"


class Choice(NamedTuple):
    """One thing that a parameter may be: the `example`, or else whatever the extension infers."""

    example: tuple[object, ...] = ()
    annotation: Annotation | None = None
    is_array: bool = False
    element: str = ""
    # Nothing says that a caller will pass this, so it is no error if it does not compile.
    is_guess: bool = False
    obstacle: str = ""
    # What a launcher asks of the argument, besides being like the example.
    test: str = ""

    @property
    def lanes(self) -> int:
        return self.annotation.lanes if self.annotation else 0

    def value_for(self, dtype: str, rank: int, is_weak: bool) -> object:
        return self.example[0] if self.example else example_of(dtype, rank, is_weak, self.lanes)


def example_of(dtype: Any, rank: int, is_weak: bool = False, lanes: int = 0) -> Any:
    """A rank of -1 gives a scalar."""
    if rank < 0:
        one = np.dtype(dtype).type(1)
        return one.item() if is_weak else one
    shape = [_LENGTH if rank < 4 else 2] * rank
    return np.ones([*shape[:-1], lanes] if lanes else shape, dtype)


def _evaluated(hint: object, names: Mapping[str, Any]) -> Any:
    while isinstance(hint := getattr(hint, "__forward_arg__", hint), str):
        try:
            hint = eval(hint, dict(names))
        except Exception:
            return None  # It is for another tool.
    if isinstance(hint, Unsure):
        raise Refusal("only running the file would tell what one of its annotations is", hint.reason)
    return hint


def _element_of(hint: Any) -> np.dtype | None:
    """Of `NDArray[...]`."""
    inner = (typing.get_args(hint) or [None])[-1]
    inner = (typing.get_args(inner) or [inner])[0]
    if isinstance(inner, np.dtype):
        return inner
    kind = scalar_type_of(inner)
    return kind.dtype if kind else None


def _is_array_hint(hint: Any) -> bool:
    origin = typing.get_origin(hint) or hint
    return origin in (np.ndarray, ndarray) or getattr(origin, "__name__", "") == "NDArray"


def _options_of(hint: Any) -> Sequence[Any]:
    if isinstance(hint, Alternatives):
        return [type(None) if each is None else each for each in hint]
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else [hint]


def as_dataclass(kind: type) -> type:
    """A plain class that annotates its attributes, as a dataclass with those fields. Any other as it is."""
    hints = {
        name: hint for base in reversed(kind.__mro__) for name, hint in inspect.get_annotations(base).items()
    }
    if has_fields(kind) or not hints:
        return kind
    body = {"__annotations__": hints, "__module__": kind.__module__}
    return dataclasses.dataclass(type(kind.__name__, (kind,), body), init=False, repr=False, eq=False)


def _mixes(alternatives: list[list[Any]]) -> list[tuple[Any, ...]]:
    """Of many, only that of the first alternatives and that of the last."""
    if math.prod(map(len, alternatives)) <= _MOST_MIXES:
        return list(itertools.product(*alternatives))
    return [tuple(each[place] for each in alternatives) for place in (0, -1)]


def _instance_of(kind: type, values: dict[str, Any]) -> object:
    if issubclass(kind, tuple):
        return tuple.__new__(kind, values.values())
    instance: object = object.__new__(kind)
    for field, value in values.items():
        object.__setattr__(instance, field, value)
    # It may add attributes, or refuse the made-up values.
    with contextlib.suppress(Exception):
        instance.__post_init__()  # type: ignore[attr-defined]
    return instance


def _classes_in(value: Any) -> Iterator[type]:
    if has_fields(type(value)):
        yield type(value)
    if has_fields(type(value)) or type(value) is tuple:
        for part, _ in _parts_of(value, ""):
            yield from _classes_in(part)


def _refuse_namesakes(alike: Sequence[Choice]) -> None:
    """A launcher knows a class only by its name."""
    if len({tuple(kind for value in each.example for kind in _classes_in(value)) for each in alike}) > 1:
        raise Refusal("one of its parameters may be of two classes that have one name", "rename one of them")


class Examples:
    def __init__(self, function: FunctionType, trees: Sequence[ast.AST], dtypes: Sequence[str]) -> None:
        """`trees` have all the user's code."""
        self._function, self._dtypes = function, dtypes
        self._parts = [part for tree in trees for part in ast.walk(tree)]
        source = matching_text(function)
        definition = source.definition_of(function.__code__) if source else None
        self._own_parts = list(ast.walk(definition)) if definition else []

    def _rank_of(self, name: str) -> int:
        """The most indices that anything of that name is given: in the function, or else anywhere."""
        return self._most_indices(name, self._own_parts) or self._most_indices(name, self._parts) or 1

    @staticmethod
    def _most_indices(name: str, parts: Sequence[ast.AST]) -> int:
        ranks = [0]
        for part in parts:
            rank = 0
            while isinstance(part, ast.Subscript):
                indices = part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice]
                if any(isinstance(getattr(each, "value", 0), str) for each in indices):
                    rank = 0  # A record's field has axes of its own.
                else:
                    rank += sum(getattr(each, "value", 0) is not None for each in indices)
                part = part.value
            if getattr(part, "attr", None) == name or getattr(part, "id", None) == name:
                ranks.append(rank)
        return max(ranks)

    def _values_for(self, hint: Any, name: str, dtype: str, holders: tuple[type, ...] = ()) -> list[Any]:
        """For each alternative that is known. Raises LookupError if the hint leaves too much open."""
        first, *others = _options_of(hint)
        values = self._values_of_type(first, name, dtype, holders)
        for option in others:
            with contextlib.suppress(LookupError):
                values += self._values_of_type(option, name, dtype, holders)
        return values

    def _value_for(self, hint: Any, name: str, dtype: str) -> Any:
        return self._values_for(hint, name, dtype)[0]

    def _values_of_type(self, hint: Any, name: str, dtype: str, holders: tuple[type, ...]) -> list[Any]:
        if hint is type(None):
            return [None]
        if known := interpret_annotation(hint, self._function):
            return [
                example_of(known.dtype, -1 if known.rank is None else known.rank, known.weak, known.lanes)
            ]
        if _is_array_hint(hint):
            element = _element_of(hint)
            array = example_of(dtype if element is None else element, self._rank_of(name))
            return [array.view(np.recarray) if array.dtype.names else array]
        parts = typing.get_args(hint)
        if typing.get_origin(hint) is tuple and parts and ... not in parts:
            return _mixes([self._values_for(part, name, dtype, holders) for part in parts])
        if not isinstance(hint, type) or not has_fields(hint) or hint in holders:
            raise LookupError(name)
        hints = {
            field: _evaluated(each, vars(sys.modules[base.__module__]))
            for base in reversed(hint.__mro__)
            for field, each in inspect.get_annotations(base).items()
        }
        is_tuple = issubclass(hint, tuple)
        names = hint._fields if is_tuple else [field.name for field in dataclasses.fields(hint)]  # type: ignore[attr-defined]
        fields = [self._values_for(hints.get(each), each, dtype, (*holders, hint)) for each in names]
        return [_instance_of(hint, dict(zip(names, mix, strict=True))) for mix in _mixes(fields)]

    def _instances_of(self, hint: Any, name: str) -> list[Choice]:
        """As its fields are declared, and as the module's own instances are."""
        found = [value for value in self._function.__globals__.values() if type(value) is hint]
        try:
            declared = [
                Choice((value,), is_guess=True)
                for dtype in self._dtypes
                for value in self._values_for(hint, name, dtype)
            ]
        except LookupError as error:
            obstacle = (
                f"the type of '{error.args[0]}' is not known, and no instance was found to go by "
                "(--import finds all of the module's)"
            )
            declared = [] if found else [Choice(obstacle=obstacle)]
        return [*(Choice((value,), is_guess=True) for value in found), *declared]

    def _texts_compared_with(self, name: str) -> list[Choice]:
        """If that is all that is done with the parameter, any other string behaves alike."""
        parts = self._own_parts
        texts: list[object] = []
        tests = 0
        for part in parts:
            if isinstance(part, ast.Compare) and getattr(part.left, "id", "") == name and len(part.ops) == 1:
                items = getattr(part.comparators[0], "elts", part.comparators)
                values = [getattr(item, "value", None) for item in items]
                if all(isinstance(value, str) for value in values):
                    texts += values
                    is_many = items is not part.comparators
                    tests += isinstance(part.ops[0], (ast.In, ast.NotIn) if is_many else (ast.Eq, ast.NotEq))
        choices = [Choice((text,)) for text in dict.fromkeys(texts)]
        if texts and tests == sum(getattr(part, "id", "") == name for part in parts):
            choices.append(Choice((_OTHER_TEXT,), is_guess=True, test=f"{name} not in {tuple(texts)!r}"))
        return choices

    def _choices_for_hint(self, hint: Any, name: str) -> list[Choice]:
        known = interpret_annotation(hint, self._function)
        if known and known.rank is None and known.dtype.startswith("complex"):
            return [Choice((self._value_for(hint, name, ""),), known)]
        if known:
            return [Choice(annotation=known)]
        if hint is type(None):
            return [Choice((None,))]
        if typing.get_origin(hint) is typing.Literal:
            return [
                Choice((value,)) if isinstance(value, str) else Choice() for value in typing.get_args(hint)
            ]
        if _is_array_hint(hint):
            element = _element_of(hint)
            if element is not None and element.names:
                return [Choice((self._value_for(hint, name, ""),))]
            return [Choice(is_array=True, element="" if element is None else element.name)]
        if typing.get_origin(hint) is tuple or (isinstance(hint, type) and has_fields(hint)):
            return self._instances_of(hint, name)
        if texts := self._texts_compared_with(name):
            return texts
        kind = typing.get_origin(hint) or hint
        is_vague = kind in (Any, object) or getattr(kind, "__module__", "") in ("numbers", "numpy")
        if isinstance(kind, type) and not is_vague:
            return [Choice(obstacle=f"'{name}' is of the class {kind.__name__}")]
        return [Choice()]

    def _choices_for(self, parameter: inspect.Parameter, hint: Any) -> list[Choice]:
        choices = [
            each for option in _options_of(hint) for each in self._choices_for_hint(option, parameter.name)
        ]
        default = parameter.default
        if default is parameter.empty or isinstance(default, _NUMBERS):
            return choices
        if hint is None and default is None:
            choices = [each._replace(is_guess=True) for each in choices]
        elif hint is None:
            choices = [each for each in choices if each.example]
        return [Choice((default,)), *(each for each in choices if not each.obstacle)]

    def forms(self, owner: type | None) -> list[tuple[Choice, ...]]:
        """Each has a choice for every parameter. The first parameter of a method is of the class `owner`."""
        names = enclosing_names(self._function)
        choices: list[list[Choice]] = []
        for parameter in inspect.signature(self._function, follow_wrapped=False).parameters.values():
            hint = _evaluated(self._function.__annotations__.get(parameter.name), names)
            listed = self._choices_for(parameter, owner if owner and not choices else hint)
            kinds: dict[str, Choice] = {}
            for each in listed:
                shape = flatten(each.example[0], parameter.name) if each.example else each
                _refuse_namesakes([kinds.setdefault(repr(shape), each), each])
            choices.append(list(kinds.values()))
        forms = list(itertools.islice(itertools.product(*choices), _MOST_FORMS + 1))
        if len(forms) > _MOST_FORMS:
            raise Refusal(f"its strings, classes and Nones come in more than {_MOST_FORMS} mixes")
        return forms


class Flat(NamedTuple):
    """Python expressions: what a value must pass to be like an example, and the numbers and arrays in it."""

    tests: list[str]
    leaves: list[str]
    types: list[str]


def _parts_of(value: Any, path: str) -> Iterator[tuple[Any, str]]:
    if isinstance(value, complex | np.complexfloating):
        yield from ((getattr(value, part), f"{path}.{part}") for part in ("real", "imag"))
    elif isinstance(value, np.ndarray):
        yield from ((value[name], f"{path}[{name!r}]") for name in value.dtype.names or ())
    elif has_fields(type(value)):
        yield from ((getattr(value, name), f"{path}.{name}") for name in field_names(value))
    else:
        yield from ((item, f"{path}[{index}]") for index, item in enumerate(value))


def _tests_of_class(instance: Any, path: str) -> Iterator[str]:
    """What is compiled in must still be so: the order of a tuple's fields, and the class's constants."""
    fields = field_names(instance)
    if isinstance(instance, tuple):
        yield f"{path}._fields == {tuple(fields)!r}"
    for name in dir(type(instance)):
        constant = inspect.getattr_static(type(instance), name)
        is_plain = type(constant) in (bool, int, str) or (type(constant) is float and math.isfinite(constant))
        if is_plain and name not in fields and not name.startswith("__"):
            yield f"{path}.{name} == {constant!r}"


def flatten(value: Any, path: str) -> Flat:
    """In the order in which the extension numbers them. No built-in is named, since a kernel may hide it."""
    is_array = isinstance(value, np.ndarray | ndarray)
    if is_array and not value.dtype.names and value.dtype.char not in "?bhilqBHILQefdFD":
        return Flat([], [], [])  # No kernel can read it, so it is no argument.
    if isinstance(value, _NUMBERS) or (is_array and not value.dtype.names):
        return Flat([], [path], [f"{value.dtype}{value.ndim}" if is_array else type(value).__name__])
    if value is None:
        return Flat([f"{path} is None"], [], [])
    kind = f"{path}.__class__.__name__ == {type(value).__name__!r}"
    if type(value) is str:
        return Flat([kind] if value == _OTHER_TEXT else [kind, f"{path} == {value!r}"], [], [])
    if isinstance(value, np.ndarray):
        tests = [f"{path}.dtype.names == {value.dtype.names!r}"]
    elif has_fields(type(value)):
        tests = [kind, *_tests_of_class(value, path)]
    elif isinstance(value, complex | np.complexfloating):
        tests = [kind]
    elif type(value) is tuple:
        tests = [kind, f"{path}.__len__() == {len(value)}"]
    else:
        raise Refusal(f"a package cannot take '{path}', which is of the class {type(value).__name__}")
    flat = Flat(tests, [], [])
    for part in _parts_of(value, path):
        for whole, more in zip(flat, flatten(*part), strict=True):
            whole.extend(more)
    return flat
