"""The attributes and globals that a loop assigns to.

A device treats each as a name of its own, which Python sets once after the loop. That gives the serial answer
only if setting it runs no code, and if the loop reaches it in no other way.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from types import FunctionType, MemberDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any, NamedTuple

from pyker._base.errors import CompileError
from pyker._source.introspection import class_attribute, code_objects
from .rewriting import Site

# How the compiler reached an object: the kind of step, the earlier route, a name or an index, and the object.
Route = tuple[str, int, Any, Any]


class _Slot(NamedTuple):
    """Where a value is kept, and how the loop's own text reaches it, if it does."""

    holder: Any
    name: str
    path: str

    def shows_in(self, other: _Slot) -> bool:
        if self.name != other.name:
            return False
        heir = other.holder if isinstance(other.holder, type) else type(other.holder)
        return self.holder is other.holder or any(base is self.holder for base in heir.__mro__)


def _slot(holder: Any, name: str, path: str) -> _Slot:
    return _Slot(vars(holder) if isinstance(holder, ModuleType) else holder, name, path)


def _runs_code(holder: Any, name: str) -> bool:
    hooks = (class_attribute(type(holder), hook) for hook in ("__setattr__", "__getattribute__"))
    found = type(class_attribute(type(holder), name))
    has_setter = hasattr(found, "__set__") and found is not MemberDescriptorType
    return has_setter or any(type(hook) is not WrapperDescriptorType for hook in hooks)


def _slots_read(site: Site, routes: Sequence[Route]) -> Iterator[_Slot]:
    paths: list[str] = []
    for kind, source, key, _ in routes:
        if kind == "parameter":
            path = site.inputs[key] if key < len(site.inputs) else ""
        elif kind in ("global", "cell"):
            path = key if source == 0 else ""
        else:
            path = f"{paths[source]}.{key}" if kind == "attribute" else ""
        paths.append(path)
        if kind == "global":
            yield _Slot(routes[source][3].__globals__, key, path)
        elif kind in ("attribute", "member"):
            yield _slot(routes[source][3], key, path)


def _property_may_read(slot: _Slot, routes: Sequence[Route]) -> bool:
    """A dataclass goes to the device whole, where its properties would see the field as it was."""
    values = [value for *_, value in routes[1:]]
    return any(
        kind == "member" and routes[source][3] is type(slot.holder) and isinstance(value, property)
        for kind, source, _, value in routes
    ) and any(
        slot.name in code.co_names
        for value in values
        if isinstance(value, FunctionType)
        for code in code_objects(value.__code__)
    )


def _problems(
    function: FunctionType, site: Site, holders: Sequence[tuple[Any, Any]], routes: Sequence[Route]
) -> Iterator[str]:
    written = [_Slot(function.__globals__, name, name) for name in site.assigned_globals]
    for path, (holder, again) in zip(site.assigned_attributes, holders, strict=False):
        name = path.rpartition(".")[2]
        if holder is not again or _runs_code(holder, name):
            yield f"'{path}', and Python runs code for each such assignment"
        written.append(_slot(holder, name, path))
    for first, second in itertools.permutations(written, 2):
        if first.shows_in(second):
            yield f"'{first.path}' and '{second.path}', which are one attribute in this call"
    for slot, read in itertools.product(written, _slots_read(site, routes)):
        if slot.shows_in(read) and (read.path != slot.path or _property_may_read(slot, routes)):
            yield f"'{slot.path}', and in this call it may read that under another name"


def refuse_shared_assignments(
    function: FunctionType, site: Site, holders: Sequence[tuple[Any, Any]], routes: Sequence[Route]
) -> None:
    """`holders` has the object of each assigned attribute, evaluated twice."""
    for problem in _problems(function, site, holders, routes):
        path = function.__code__.co_filename
        raise CompileError(
            f"{path}:{site.line}: error: the parallel loop assigns to {problem}\n"
            "note: use a local name in the loop, and assign after it; or use range for this loop",
            path,
            site.line,
        )
