"""What the compiler needs to know of dataclasses and named tuples."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

_GENERATED = (
    "__init__",
    "__new__",
    "__eq__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
    "__setattr__",
    "_replace",
)
# These make, copy or hash an instance, which a kernel does not do to one from outside.
_HARMLESS = {"__new__", "__init__", "__hash__", "__getnewargs__", "__reduce__", "__reduce_ex__", "__repr__"}


class ClassInfo(NamedTuple):
    """As the frontend's. A field is its name, and whether it is in __init__, keyword-only and compared.

    A generated method is its name, and the place in `__mro__` of the class that it was written for.
    """

    fields: list[tuple[str, bool, bool, bool]]
    is_tuple: bool
    is_frozen: bool
    generated: list[tuple[str, int]]
    calls_post_init: bool
    problem: str


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and isinstance(getattr(kind, "_fields", None), tuple)


def has_fields(kind: type) -> bool:
    return _is_named_tuple(kind) or dataclasses.is_dataclass(kind)


def own_special_methods(kind: type) -> set[str]:
    """Those written in Python, in the class or in its bases."""
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return {
        name for name, value in members if name.startswith("__") and isinstance(value, FunctionType)
    } - _HARMLESS


def field_names(instance: Any) -> list[str]:
    """An instance's fields that are set, and then any other attributes, such as __post_init__ adds."""
    if isinstance(instance, tuple):
        return list(type(instance)._fields)  # type: ignore[attr-defined]
    own = getattr(instance, "__dict__", {})
    declared = [field.name for field in dataclasses.fields(instance)]
    is_set = [name for name in declared if name in own or hasattr(type(instance), name)]
    return is_set + [name for name in own if isinstance(name, str) and name not in declared]


def field_default(kind: Any, name: str, is_factory: bool) -> tuple[object, ...]:
    """The default or its factory, alone in a tuple, if there is one."""
    if _is_named_tuple(kind):
        defaults = kind.__new__.__defaults__ or ()
        found = dict(zip(reversed(kind._fields), reversed(defaults), strict=False))
        return (found[name],) if name in found and not is_factory else ()
    field = kind.__dataclass_fields__[name]
    # By its type, since cloudpickle copies MISSING.
    value = field.default_factory if is_factory else field.default
    return () if isinstance(value, type(dataclasses.MISSING)) else (value,)


def _is_generated(member: object) -> bool:
    """Such a function was made from a string, where the user's own are written inside their class."""
    function = getattr(member, "__wrapped__", member)
    if not isinstance(function, FunctionType):
        return False
    code = function.__code__
    # cloudpickle gives all code one file name, and before Python 3.11 nothing else tells the two apart.
    is_unnamed = code.co_filename == "<dynamic-code>" and hasattr(code, "co_qualname")
    is_in_class = getattr(code, "co_qualname", "").startswith(function.__qualname__)
    is_made_up = (code.co_filename == "<string>" or is_unnamed) and not is_in_class
    return is_made_up or code.co_filename == dataclasses.__file__


def _generated_methods(kind: type) -> Iterator[tuple[str, int]]:
    for name in _GENERATED:
        places = (place for place, base in enumerate(kind.__mro__) if name in vars(base))
        place = next(places, None)
        if place is None or not has_fields(owner := kind.__mro__[place]):
            continue
        method = getattr(kind, name)
        if name == "_replace":
            is_generated = getattr(method, "__module__", None) == "collections"
        else:
            # One that was taken from another class, or from another name, does not do what this one would.
            homes = f"{owner.__qualname__}.{name}", f"{owner.__name__}.{name}"
            is_generated = _is_generated(method) and method.__qualname__ in homes
        if is_generated:
            yield name, place


def describe_class(kind: Any) -> ClassInfo:
    generated = list(_generated_methods(kind))
    if _is_named_tuple(kind):
        return ClassInfo(
            [(name, True, False, True) for name in kind._fields], True, True, generated, False, ""
        )
    fields = dataclasses.fields(kind)
    kinds = [str(field.type) for field in kind.__dataclass_fields__.values() if field not in fields]
    problem = "it has an InitVar" if any("InitVar" in each for each in kinds) else ""
    if type(kind).__call__ is not type.__call__:
        problem = "its metaclass defines __call__"
    if inspect.isabstract(kind):
        problem = "it is abstract"
    described = [(field.name, field.init, bool(field.kw_only), field.compare) for field in fields]
    calls_post_init = _is_generated(kind.__init__) and "__post_init__" in kind.__init__.__code__.co_names
    return ClassInfo(described, False, kind.__dataclass_params__.frozen, generated, calls_post_init, problem)
