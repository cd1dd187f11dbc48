"""The Python that a package carries: definitions as they were written, and the values of their globals."""

from __future__ import annotations

import ast
import contextlib
import copy
import enum
import io
import math
import pickle
import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from pyker._annotations import vector_name
from pyker._array.ndarray import ndarray
from pyker._base.errors import Unsure
from pyker._jit import Jitted
from pyker._kernel.decorators import Kernel
from pyker._offload import Offloaded
from pyker._source.function_text import matching_text
from pyker._source.introspection import closure_cells
from pyker._source.parsing import parse
from pyker._vectorize.decorator import Vectorized
from pyker._vectorize.signatures import Signature
from pyker._vectors import Vector
from .definitions import frozen_text, has_plain_decorators, later_attributes
from .errors import Refusal
from .module_copy import ModuleCopy
from .settings import SETTINGS
from .sources import DEFINITIONS, Sources, Statement, globals_read_by, name_bound_by

FOLDER = "_python"
_LONGEST_LITERAL = 64
_PUBLIC_HOMES = "builtins", "math", "numpy", "pyker", "pyker.clrt", "pyker.atomic", "pyker.numpy"
# Their functions are methods of one generator, which a pickle would copy.
_GENERATOR_HOMES = "random", "numpy.random", "numpy.random.mtrand"
_VALUES = bool, int, float, complex, str, bytes, type(None), np.generic, np.dtype, range, slice
_DECORATED = Jitted, Offloaded, Vectorized
_INSTANCE = """def {0}(kind, fields):
    made = {1}.object.__new__(kind)
    for name, value in fields.items():
        {1}.object.__setattr__(made, name, value)
    return made"""


def _written(signature: Signature) -> str:
    """Only NumPy's letters, whose sizes vary with the system, can name several outputs."""
    if len(signature.outputs) > 1:
        return "->".join("".join(dtype.char for dtype in dtypes) for dtypes in signature)
    return "".join(map(str, signature.outputs)) + str(signature)


def _is_unseeded(seed: np.random.SeedSequence, texts: list[str]) -> bool:
    """The system gives 128 bits, and a user's own seed of that size stands in the text."""
    entropy = seed.entropy
    if not isinstance(entropy, int) or entropy.bit_length() < 100:
        return False
    words = " ".join(texts).replace("_", "").lower()
    return str(entropy) not in words and f"{entropy:x}" not in words


class Carrier:
    def __init__(self, sources: Sources, modules: Mapping[str, ModuleType]) -> None:
        self._sources = sources
        self._modules: dict[str, ModuleCopy] = {}
        for name, module in sorted(modules.items()):
            if file := sources.find(name):
                stem = "".join(each if each.isalnum() and each.isascii() else "_" for each in name)
                while f"copy_of_{stem}".lower() in (each.stem.lower() for each in self._modules.values()):
                    stem += "_"
                self._modules[name] = ModuleCopy(file, vars(module), f"copy_of_{stem}")
        self.input = self._modules[sources.input.name]
        self._attributes: set[str] = set()
        self._whole_modules: list[ModuleCopy] = []
        # What can change must be made once, or the copies would drift apart.
        self._made: list[object] = []
        self._arrays: dict[str, bytes] = {}
        self._makers = 0
        # By identity, and kept alive: each form of a kernel asks for the same defaults and tables.
        self._values: dict[int, tuple[object, str]] = {}
        self._exports_functions = False

    def add_global(self, name: str) -> None:
        """If it is refused, nothing of it stays."""
        before = [(each, each.state()) for each in self._modules.values()]
        own = {
            key: copy.copy(vars(self)[key]) for key in ("_attributes", "_whole_modules", "_made", "_arrays")
        }
        try:
            self._carry(self.input, name)
        except Refusal:
            for holder, state in (*before, (self, own)):
                vars(holder).update(state)
            raise
        value = self.input.names.get(name)
        for each in vars(value).values() if isinstance(value, type) else [value]:
            self._exports_functions |= isinstance(getattr(each, "__func__", each), _DECORATED)

    def _class_attribute(self, value: object) -> str | None:
        """A function may change a class's array, so a kernel must get that very one."""
        for name, holder in self.input.names.items():
            for attribute, each in vars(holder).items() if isinstance(holder, type) else ():
                if each is value and isinstance(value, np.ndarray):
                    with contextlib.suppress(Refusal):
                        self.add_global(name)
                        return f"{name}.{attribute}"
        return None

    def add_value(self, value: object, word: str) -> str:
        """Gives its name in the input's copy."""
        if id(value) not in self._values:
            name = text = self._class_attribute(value) or self._expression(self.input, value, math.inf)
            if text not in self.input.carried:
                name = self.input.own_name(f"{word}_{len(self.input.statements)}")
                self.input.statements[f"{name} = {text}"] = math.inf
            self._values[id(value)] = value, name
        return self._values[id(value)][1]

    def _check_settings(self, copies: list[ModuleCopy]) -> None:
        if not (self._exports_functions and self._sources.changed_settings):
            return
        nodes = (node for each in copies for node in parse(each.text()).body)
        names = {name for node in nodes for name in Statement(node).dotted_names}
        for setting in SETTINGS:
            if (refusal := self._sources.changed_settings.get(setting.what)) and setting.is_used_by(names):
                raise refusal

    def files(self) -> dict[str, bytes]:
        while waiting := [
            (module, name)
            for module in self._whole_modules
            for name in sorted(self._attributes & set(module.names) - module.carried)
            if not name.startswith("__")
        ]:
            for module, name in waiting:
                self._carry(module, name)
        used = [
            each
            for each in self._modules.values()
            if each.statements or each.heading or each in self._whole_modules
        ]
        self._check_settings(used)
        files = {f"{each.stem}.py": each.text().encode() for each in used} | self._arrays
        return {f"{FOLDER}/{name}": contents for name, contents in files.items()} | (
            {f"{FOLDER}/__init__.py": b""} if files else {}
        )

    def _carry(self, module: ModuleCopy, name: str) -> None:
        if name in module.carried or name not in module.names or name in ("__name__", "__builtins__"):
            return
        module.carried.add(name)
        value, binding = module.names[name], module.file.last_binding(name)
        try:
            if binding and binding.is_import and not self._sources.imported_by(module.file, binding):
                node: Any = copy.copy(binding.node)
                node.names = [alias for alias in node.names if name_bound_by(alias) == name]
                module.statements[ast.unparse(node)] = 0
            elif binding and self._is_defined_by(module, binding, value):
                self._carry_definition(module, binding, value)
            else:
                line = module.line_of(name)
                module.statements[f"{name} = {self._expression(module, value, line)}"] = line
        except Refusal as refusal:
            if refusal.path:
                raise
            message = f"a package cannot carry '{name}': {refusal.message}"
            raise Refusal(
                message, refusal.note, module.file.shown, module.line_of(name), module.file.text
            ) from None

    @staticmethod
    def _is_defined_by(module: ModuleCopy, binding: Statement, value: Any) -> bool:
        if not isinstance(binding.node, DEFINITIONS) or isinstance(value, Unsure):
            return False
        if not has_plain_decorators(binding.node, module.names):
            return False
        if isinstance(value, type):
            return (value.__module__, value.__qualname__) == (module.file.name, binding.node.name)
        function = getattr(value, "__wrapped__", value)
        is_own = isinstance(function, FunctionType) and function.__globals__ is module.names
        return is_own and function.__code__.co_firstlineno in binding.lines

    def _carry_uses(self, module: ModuleCopy, statement: Statement, reads: set[str]) -> None:
        if self._sources.imported_by(module.file, statement):
            raise Refusal("it imports one of your modules as it runs", "import that at the top of the file")
        self._attributes |= statement.attributes
        for name in sorted(reads):
            self._carry(module, name)

    def _carry_definition(self, module: ModuleCopy, binding: Statement, value: Any) -> None:
        line = binding.lines[0]
        text = frozen_text(
            binding, module.file.text, value, module.names, lambda each: self._expression(module, each, line)
        )
        frozen = Statement(parse(text).body[0])
        if later := sorted(name for name in frozen.reads_at_once if module.line_of(name) > line):
            raise Refusal(f"its definition uses '{later[0]}', which is bound again later")
        module.statements[text + "\n" * ("\n" not in text)] = line
        # Annotations are not evaluated, unless pyker asks for them.
        known = {name for name in frozen.reads if not isinstance(module.names.get(name), Unsure)}
        self._carry_uses(module, binding, known | frozen.reads_in_code)
        if isinstance(binding.node, ast.ClassDef):
            for name, attribute in later_attributes(binding.node, value).items():
                assignment = f"{value.__name__}.{name} = {self._expression(module, attribute, math.inf)}"
                module.statements[assignment] = math.inf

    def _from(self, user: ModuleCopy, home: ModuleCopy, name: str) -> str:
        return name if home is user else f"{self._module_name(user, home)}.{name}"

    @staticmethod
    def _module_name(user: ModuleCopy, home: ModuleCopy) -> str:
        return user.helper(home.stem, f"from . import {home.stem} as {{}}")

    def _known_name(self, user: ModuleCopy, value: object, line: float) -> str | None:
        """The first global that holds the object, if that is bound by then."""
        for home in sorted(self._modules.values(), key=lambda each: each is user):
            for name in sorted(
                (name for name, each in home.names.items() if each is value), key=home.line_of
            ):
                binding = home.file.last_binding(name)
                is_earlier = home.line_of(name) < line if home is user else self._imports(user, home)
                if binding and not binding.is_import and is_earlier:
                    self._carry(home, name)
                    return self._from(user, home, name)
        return None

    def _imports(self, user: ModuleCopy, home: ModuleCopy) -> bool:
        return home.file in self._sources.all(user.file)

    def _expression(self, user: ModuleCopy, value: Any, line: float) -> str:
        if isinstance(value, Unsure):
            raise Refusal("only running the file would tell its value", value.reason)
        if (
            isinstance(value, _VALUES)
            and not isinstance(value, np.void)
            and type(value).__module__ not in self._modules
        ):
            return self._plain_value(user, value)
        if isinstance(value, ModuleType):
            home = self._modules.get(value.__name__)
            self._whole_modules += filter(None, [home])
            return self._module_name(user, home) if home else user.library(value.__name__)
        if named := self._library_name(user, value) or self._known_name(user, value, line):
            return named
        kind = type(value)
        if isinstance(value, type | Kernel):
            raise Refusal(
                f"{value.__name__} must be defined earlier, at module level, with no decorator of yours"
            )
        if isinstance(value, enum.Enum) and kind.__module__ in self._modules:
            return f"{self._expression(user, kind, line)}({self._expression(user, value.value, line)})"
        is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        if not (is_frozen or isinstance(value, tuple | frozenset)):
            self._claim(value)
        if isinstance(value, np.ndarray | ndarray):
            return self._array(user, value)
        if isinstance(value, (FunctionType, *_DECORATED)):
            return self._function(user, value, line)
        return self._holder(user, value, line)

    def _claim(self, value: object) -> None:
        for other in self._made:
            are_arrays = isinstance(value, np.ndarray) and isinstance(other, np.ndarray)
            if other is value or (are_arrays and np.shares_memory(value, other)):
                raise Refusal("it shares an object or memory with another value", "give each a copy")
        self._made.append(value)

    def _plain_value(self, user: ModuleCopy, value: Any) -> str:
        if isinstance(value, np.bool_ | np.number) and value.dtype.char not in "gG":
            name = "bool_" if value.dtype == bool else value.dtype.name
            return f"{user.library('numpy')}.{name}({self._plain_value(user, value.item())})"
        if type(value) is float and not math.isfinite(value):
            return f"{'-' * (math.copysign(1, value) < 0)}{user.library('math')}.{abs(value)}"
        if type(value) is complex:
            parts = ", ".join(self._plain_value(user, part) for part in (value.real, value.imag))
            return f"{user.library('builtins')}.complex({parts})"
        if type(value) in (bool, int, float, str, bytes, type(None)):
            return repr(value)
        return self._pickled(user, value)

    def _library_name(self, user: ModuleCopy, value: Any) -> str | None:
        own_home = str(getattr(value, "__module__", ""))
        if own_home in self._modules or isinstance(value, tuple | list | dict | np.ndarray):
            return None
        for home in (*_PUBLIC_HOMES, own_home, *_GENERATOR_HOMES):
            names = [name for name, each in vars(sys.modules.get(home, math)).items() if each is value]
            if names:
                return f"{user.library(home if home in sys.modules else 'math')}.{min(names)}"
        return None

    def _array(self, user: ModuleCopy, array: Any) -> str:
        if isinstance(array, ndarray):
            return f"{user.library('pyker')}.asarray({self._array(user, array.get())})"
        numpy = user.library("numpy")
        if type(array) is Vector and array.ndim == 1:
            lanes = ", ".join(self._plain_value(user, each) for each in array.tolist())
            return f"{user.library('pyker')}.{vector_name(array.dtype.name, len(array))}({lanes})"
        if type(array) not in (np.ndarray, np.recarray) or array.dtype.hasobject:
            return self._pickled(user, array)
        if (
            array.dtype.char in "?bhilqBHILQefdFD"
            and 0 < array.size <= _LONGEST_LITERAL
            and array.flags.c_contiguous
        ):
            items = ", ".join(self._plain_value(user, each) for each in array.ravel().tolist())
            shaped = f".reshape({array.shape})" * (array.ndim != 1)
            return f"{numpy}.array([{items}], {array.dtype.name!r}){shaped}"
        name, file = f"array_{len(self._arrays)}.npy", io.BytesIO()
        np.save(file, array.copy("K"))
        self._arrays[name] = file.getvalue()
        loaded = f"{numpy}.load({user.library('pathlib')}.Path(__file__).with_name({name!r}))"
        return loaded + f".view({numpy}.recarray)" * (type(array) is np.recarray)

    def _decorator(self, user: ModuleCopy, value: Any, line: float) -> str:
        if isinstance(value, Vectorized):
            signatures, options, identity, reorderable = value._settings
            name, given = "vectorize", [repr([_written(each) for each in signatures])]
            given += [f"identity={self._expression(user, identity, line)}", f"reorderable={reorderable}"]
        else:
            name, given, options = "jit" if isinstance(value, Jitted) else "offload", [], value._options
        given += [f"{keyword}={each!r}" for keyword, each in options.as_keywords().items()]
        return f"{user.library('pyker')}.{name}({', '.join(given)})"

    def _function(self, user: ModuleCopy, value: Any, line: float) -> str:
        """One that no `def` at module level has named: a maker takes its closure and its defaults."""
        if not isinstance(value, FunctionType):
            return f"{self._decorator(user, value, line)}({self._expression(user, value.__wrapped__, line)})"
        home = self._modules.get(value.__globals__.get("__name__", ""))
        text = matching_text(value)
        found = text and text.definition_of(value.__code__)
        if (
            set(vars(value)) - {"__wrapped__"}
            or not home
            or not found
            or any(isinstance(part, ast.Nonlocal) for part in ast.walk(found))
        ):
            raise Refusal(f"{value.__name__} is no plain function of your own modules")
        node: Any = copy.deepcopy(found)
        name = getattr(node, "name", "")
        given = {key: cell.cell_contents for key, cell in closure_cells(value).items()}
        given = {key: each for key, each in given.items() if not (key == name and each is value)}

        def passed(default: object) -> ast.Name:
            given[parameter := home.own_name(f"default_{len(given)}")] = default
            return ast.Name(parameter, ast.Load())

        by_keyword = value.__kwdefaults__ or {}
        node.args.defaults = [passed(each) for each in value.__defaults__ or ()]
        node.args.kw_defaults = [
            passed(by_keyword[each.arg]) if each.arg in by_keyword else None for each in node.args.kwonlyargs
        ]
        node.decorator_list = []
        self._makers += 1
        maker: Any = ast.parse(
            f"def {home.own_name(f'make_{self._makers}')}({', '.join(given)}): return {name}"
        ).body[0]
        if name:
            maker.body.insert(0, node)
        else:
            maker.body[0].value = node
        home.heading.append(ast.unparse(maker))
        self._carry_uses(home, Statement(maker), globals_read_by(value.__code__))
        arguments = ", ".join(self._expression(user, each, line) for each in given.values())
        return f"{self._from(user, home, maker.name)}({arguments})"

    def _holder(self, user: ModuleCopy, value: Any, line: float) -> str:
        kind = type(value)

        def listed(items: Any) -> str:
            return ", ".join(self._expression(user, item, line) for item in items)

        def paired(items: Any) -> str:
            return "{" + ", ".join(f"{listed([key])}: {listed([item])}" for key, item in items.items()) + "}"

        if kind is tuple:
            return f"({listed(value)}{',' * (len(value) == 1)})"
        if kind is list:
            return f"[{listed(value)}]"
        if kind is dict:
            return paired(value)
        if kind in (set, frozenset):
            return f"{user.library('builtins')}.{kind.__name__}([{listed(sorted(value, key=repr))}])"
        if kind.__module__ in self._modules and hasattr(kind, "_fields") and isinstance(value, tuple):
            return f"{listed([kind])}._make([{listed(value)}])"
        if all(
            base is object or base.__module__ in (*self._modules, "abc", "typing") for base in kind.__mro__
        ):
            slots = [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]
            fields = {
                name: getattr(value, name) for name in slots if name[:2] != "__" and hasattr(value, name)
            }
            maker = user.helper("instance", _INSTANCE.format("{}", user.library("builtins")))
            return f"{maker}({listed([kind])}, {paired(fields | getattr(value, '__dict__', {}))})"
        return self._pickled(user, value)

    def _pickled(self, user: ModuleCopy, value: object) -> str:
        """For the objects of libraries."""
        own_modules = self._modules
        texts = [file.text for name in own_modules if (file := self._sources.find(name))]

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: Any) -> None:
                if str(getattr(part, "__module__", "")) in own_modules:
                    raise pickle.PicklingError("it holds one of your own objects")
                if isinstance(part, np.random.SeedSequence) and _is_unseeded(part, texts):
                    raise pickle.PicklingError(
                        "it has no seed, so every process would repeat one run's numbers. "
                        "Seed it, or pass it as an argument"
                    )

        stream = io.BytesIO()
        try:
            Pickler(stream, 4).dump(value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise Refusal(f"its {type(value).__name__} cannot be stored: {error}") from None
        return f"{user.library('pickle')}.loads({stream.getvalue()!r})"
