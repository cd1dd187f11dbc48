"""The input's kernels and functions as live objects, in the form that the extension reads."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from pyker._base.errors import Unsure
from pyker._jit import Jitted
from pyker._kernel.decorators import Kernel
from pyker._kernel.work_sizes import SIZE_NAMES, make_binding, round_up
from pyker._offload import Offloaded
from pyker._source.classes import has_fields
from pyker._source.introspection import parameter_names
from pyker._vectorize.decorator import Vectorized
from .carrying import FOLDER, Carrier
from .errors import Refusal
from .examples import Choice, Examples, Flat, as_dataclass, flatten
from .running import import_file
from .skimming import skim_file
from .sources import Sources

_KINDS = {"kernel": Kernel, "jit": Jitted, "offload": Offloaded, "vectorize": Vectorized}


class Entry(NamedTuple):
    """Something that gets a launcher. It is the global `holder`, or a method of that."""

    name: str
    kind: str
    decorated: Any
    holder: str
    owner: type | None = None

    @property
    def function(self) -> Any:
        return self.decorated.__wrapped__

    @property
    def defaults(self) -> list[tuple[object, ...]]:
        """For each parameter: its default, or nothing."""
        parameters = inspect.signature(self.function, follow_wrapped=False).parameters.values()
        return [() if each.default is each.empty else (each.default,) for each in parameters]


class Form(NamedTuple):
    """One way to call a function: the launcher's test of its arguments, and what it then passes."""

    choices: tuple[Choice, ...]
    test: str
    leaves: list[str]


def _kind_of(value: object) -> str:
    return next((kind for kind, each in _KINDS.items() if isinstance(value, each)), "")


def _flat_of(choice: Choice, name: str) -> Flat:
    flat = flatten(choice.example[0] if choice.example else 0, name)
    if choice.test:
        flat.tests.append(choice.test)
    return flat


def _forms_of(mixes: Sequence[tuple[Choice, ...]], names: Sequence[str]) -> list[Form]:
    flattened = [[_flat_of(*each) for each in zip(choices, names, strict=True)] for choices in mixes]
    all_tests = {test for flats in flattened for flat in flats for test in flat.tests}
    forms = []
    for choices, flats in zip(mixes, flattened, strict=True):
        tests: list[str] = []
        for choice, name, flat in zip(choices, names, flats, strict=True):
            tests += flat.tests
            # Otherwise this form would take the calls of one in which that part is None.
            tests += [f"{leaf} is not None" for leaf in flat.leaves if f"{leaf} is None" in all_tests]
            if choice.lanes:
                tests.append(f"{name}.shape[-1:] == ({choice.lanes},)")
        forms.append(Form(choices, " and ".join(tests), [leaf for flat in flats for leaf in flat.leaves]))
    return forms


class LiveFile:
    def __init__(self, path: bytes, spans: Sequence[tuple[int, int]], wanted: Sequence[str] | None) -> None:
        """It is imported if `wanted` is None. Else only those globals are made."""
        self._sources = Sources(Path(os.path.abspath(os.fsdecode(path))), spans)
        self._modules = import_file(self._sources) if wanted is None else skim_file(self._sources, wanted)
        self._names = vars(self._modules[self._sources.input.name])
        self._carrier = Carrier(self._sources, self._modules)
        self.shown = self._sources.shown
        self.carried_module = f"{FOLDER}.{self._carrier.input.stem}"
        self.add_value, self.add_global = self._carrier.add_value, self._carrier.add_global
        self.carried_files = self._carrier.files

    def paths(self) -> list[bytes]:
        return [os.fsencode(file.path) for name in self._modules if (file := self._sources.find(name))]

    def doubt_about(self, name: str) -> str:
        value = self._names.get(name)
        return value.reason if isinstance(value, Unsure) else ""

    def _methods_of(self, name: str, owner: type) -> Iterator[Entry]:
        for member, value in vars(owner).items():
            function = value.__func__ if isinstance(value, staticmethod | classmethod) else value
            if kind := _kind_of(function):
                takes_self = not isinstance(value, staticmethod)
                yield Entry(f"{name}_{member}", kind, function, name, owner if takes_self else None)

    def entries(self) -> list[Entry]:
        """In the order of the file. What it only imports is left to its own file."""
        found: list[Entry] = []
        for name, value in self._names.items():
            binding = self._sources.input.last_binding(name)
            is_imported = (
                binding.is_import if binding else getattr(value, "__module__", "") != self._names["__name__"]
            )
            if is_imported or any(value is each.decorated for each in found):
                continue
            if kind := _kind_of(value):
                found.append(Entry(name, kind, value, name))
            elif isinstance(value, type) and (value.__module__, value.__name__) == (
                self._names["__name__"],
                name,
            ):
                found += self._methods_of(name, value)
        return sorted(found, key=lambda entry: self._carrier.input.line_of(entry.holder))

    def has_only_kernels(self) -> bool:
        return all(entry.kind in ("kernel", "vectorize") for entry in self.entries())

    def forms(self, entry: Entry, dtypes: Sequence[str]) -> list[Form]:
        files = filter(None, map(self._sources.find, self._modules))
        trees = [statement.node for file in files for statement in file.statements]
        names = parameter_names(entry.function)
        if len(names) != len(inspect.signature(entry.function, follow_wrapped=False).parameters):
            raise Refusal("it takes a variable number of arguments")
        # Only a kernel's launcher would meet an instance. A whole function's is its own Python.
        owner = as_dataclass(entry.owner) if entry.owner and entry.kind != "kernel" else entry.owner
        return _forms_of(Examples(entry.function, trees, dtypes).forms(owner), names)

    def classes_for(self, forms: Sequence[Form]) -> list[str]:
        """The module's classes that a caller needs to make the arguments."""
        tests = " ".join(form.test for form in forms)
        classes = (
            name for name, value in self._names.items() if isinstance(value, type) and has_fields(value)
        )
        return [name for name in classes if f".__name__ == {name!r}" in tests]

    @staticmethod
    def work_sizes(entry: Entry) -> tuple[list[str], dict[str, object]]:
        """An expression for each of SIZE_NAMES, or "", and the names that they have besides the kernel's."""
        function = entry.function
        offered = {"round_up": round_up, "pk": sys.modules["pyker"]}
        names: dict[str, object] = {
            key: each for key, each in offered.items() if key not in function.__globals__
        }
        bound = entry.decorated._work_sizes(function) if entry.kind == "kernel" else {}
        texts = dict.fromkeys(SIZE_NAMES, "")
        for size, value in bound.items():
            binding = make_binding(function, size, value)
            if isinstance(value, FunctionType):
                names[f"__{size}__"] = value
                passed = (parameter_names(function)[position] for position in binding.positions)
                texts[size] = f"__{size}__({', '.join(passed)})"
            else:
                texts[size] = value if isinstance(value, str) else repr(binding.value)
        return list(texts.values()), {
            key: each for key, each in names.items() if key in " ".join(texts.values())
        }
