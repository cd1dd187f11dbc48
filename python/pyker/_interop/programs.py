"""`pk.Program`: hand-written OpenCL C, launched on pyker's arrays."""

from __future__ import annotations

import operator
import os
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.errors import check_pickle_format
from .c_arguments import Arguments, Parameter
from .c_text import Origin, Source, origin_of, read_text
from .c_types import resolve_types
from .foreign import adopted
from .pyopencl import adopted_if_buffer, is_pyopencl


def _split_options(options: str | Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The macros, the folders of headers, and the rest. Drivers differ in how they quote the first two."""
    words = iter(shlex.split(options) if isinstance(options, str) else map(os.fspath, options))
    macros, folders, rest = [], [], []
    for word in words:
        value = word[2:] or (next(words, "") if word in ("-D", "-I") else "")
        if word.startswith("-D"):
            name, equals, meaning = value.partition("=")
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name) or "\n" in meaning:
                raise ValueError(f"-D takes NAME or NAME=VALUE on one line, not {value!r}")
            macros.append(f"#define {name} {meaning if equals else 1}")
        elif word.startswith("-I"):
            folders.append(os.path.abspath(value))
        else:
            rest.append(word)
    # For an include whose name comes from a macro, which only the driver can follow.
    return macros, folders, rest + [f"-I {folder}" for folder in folders if not re.search(r"[\s\"']", folder)]


class _Build(NamedTuple):
    program: _native.UserProgram
    parameters: dict[str, list[Parameter]]


class Program:
    """OpenCL C whose kernels are its attributes and items. It is built at the first call on a device."""

    __module__ = "pyker"

    def __init__(self, text: str, /, options: str | Sequence[str] = "") -> None:
        if not isinstance(text, str):
            raise TypeError(
                f"Program takes OpenCL C as a str, not {type(text).__name__}. "
                "It needs no context; for a file, see Program.from_file"
            )
        self._read(text, origin_of(text), options)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], /, options: str | Sequence[str] = "") -> Program:
        """The program in a `.cl` file. The file and its headers are read now."""
        program = cls.__new__(cls)
        program._read(read_text(os.fspath(path)), Origin(os.fsdecode(path), 1), options)
        return program

    def _read(self, text: str, origin: Origin, options: str | Sequence[str]) -> None:
        macros, folders, rest = _split_options(options)
        source = Source.of(text, origin, folders)
        origins = [("<options>", number + 1) for number in range(len(macros))] + source.origins
        self.__setstate__((1, macros + source.lines, origins, " ".join(rest)))
        if "\0" in self.source + self._options:
            raise ValueError(
                f"{origin.file} has a NUL, so it is no OpenCL C; if it is UTF-16, save it as UTF-8"
            )

    def __getstate__(self) -> tuple[Any, ...]:
        return 1, self._source.lines, list(map(tuple, self._source.origins)), self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle_format("Program", state[0])
        _, lines, origins, self._options = state
        self._source = Source(lines, [Origin(*each) for each in origins])
        self._builds: dict[_native.Device, _Build] = {}

    @property
    def source(self) -> str:
        """The text that is built: with its headers inlined, and its -D options as #define lines."""
        return self._source.text

    def _built_on(self, device: _native.Device) -> _Build:
        if device not in self._builds:

            def build_with(more: str) -> _native.UserProgram:
                text = (self.source + more).encode(errors="surrogateescape")
                return _native.UserProgram(device, text, os.fsencode(self._options))

            program = build_with("\n")
            if not program.is_built:
                raise self._source.error(program.log, device.name)
            kernels = program.kernels()
            types = resolve_types(
                {row[1].rstrip("* ") for rows in kernels.values() for row in rows}, device, build_with
            )
            # PoCL renames whatever is called as a built-in function is, such as `step` or `length`.
            parameters = {
                name: [
                    Parameter(name, row[0].removeprefix("_cl_"), *row[1:], types[row[1].rstrip("* ")])
                    for row in rows
                ]
                for name, rows in kernels.items()
            }
            self._builds[device] = _Build(program, parameters)
        return self._builds[device]

    def build(self, device: DeviceName | None = None) -> Program:
        """Build it now, and return it. Raises `pk.CompileError`."""
        self._built_on(_devices_for((), device)[0])
        return self

    def kernel_names(self, device: DeviceName | None = None) -> list[str]:
        """The names of its kernels, for which the program is built."""
        return list(self._built_on(_devices_for((), device)[0]).parameters)

    def __getitem__(self, name: str) -> ProgramKernel:
        return ProgramKernel(self, name)

    def __getattr__(self, name: str) -> ProgramKernel:
        if name.startswith("_") or not (name in self.source or "##" in self.source):
            raise AttributeError(f"the program has no kernel called {name!r}", name=name, obj=self)
        kernel = vars(self)[name] = self[name]
        return kernel

    __iter__ = None

    def __repr__(self) -> str:
        return f"<program from {self._source.origins[-1].file}>"


def _devices_for(values: Sequence[object], named: DeviceName | None) -> list[_native.Device]:
    arrays = tuple(each for each in values if isinstance(each, ndarray) and each.dtype.names is None)
    chosen = _native.devices_for(arrays, named)
    devices = list(dict.fromkeys(found for each in chosen if (found := each._for_opencl)))
    if not devices:
        raise RuntimeError(
            f"OpenCL C cannot run on the {chosen[0].name}. Choose an OpenCL device; if there is none, "
            "install your GPU's driver, or PoCL "
            "(on Debian or Ubuntu: apt install ocl-icd-libopencl1 pocl-opencl-icd)"
        )
    return devices


def _plain_type(parameter: Parameter) -> tuple[str | None, int]:
    size, element, *_ = parameter.kind
    return None if element is None or parameter.space == "local" else element.name, size


class ProgramKernel:
    """One kernel of a `Program`."""

    def __init__(self, program: Program, name: str) -> None:
        self._program = program
        self.__name__ = name
        # For the device of the last call, if all the parameters are plain.
        self._plain: _native.PlainLauncher | None = None

    def __call__(
        self,
        /,
        *args: Any,
        global_work_size: Any = None,
        local_work_size: Any = None,
        global_work_offset: Any = None,
        device: DeviceName | None = None,
        **named: Any,
    ) -> None:
        """Launch it. Arguments go by position, or by their names in C. Only NumPy arrays make it wait."""
        sizes = global_work_size, local_work_size, global_work_offset
        if self._plain is not None and not named and self._plain.launch(args, sizes, device):
            return
        if args and is_pyopencl(args[0], "CommandQueue"):
            raise TypeError(f"{self.__name__}() takes a queue as device=, and its sizes as global_work_size=")
        with adopted([*args, *named.values()], device) as values:
            by_name = dict(zip(named, values[len(args) :], strict=True))
            devices = _devices_for(list(map(adopted_if_buffer, values)), device)
            arguments = _native.on_first_able(
                devices,
                f"{self.__name__}()",
                lambda each: self._launch(each, values[: len(args)], by_name, sizes),
            )
            arguments.copy_back()

    def _launch(
        self, device: _native.Device, values: list[Any], named: dict[str, Any], sizes: tuple[Any, ...]
    ) -> Arguments:
        name, build = self.__name__, self._program._built_on(device)
        if name not in build.parameters:
            raise AttributeError(
                f"the program has no kernel called {name!r}; it has: {', '.join(build.parameters)}"
            )
        parameters = build.parameters[name]
        rest = [each.name for each in parameters[len(values) :]]
        if len(values) > len(parameters) or set(rest) != set(named):
            heading = ", ".join(f"{each.spelling} {each.name}" for each in parameters)
            given = ", ".join([f"{len(values)} by position", *named])
            raise TypeError(f"{name}({heading}) takes {len(parameters)} arguments, but was given {given}")
        values = [*values, *(named[each] for each in rest)]
        typed = [
            adopted_if_buffer(value, each.kind.element)
            for each, value in zip(parameters, values, strict=True)
        ]
        arguments = Arguments(parameters, typed, device)
        build.program.launch(name, arguments.passed, sizes)
        _native.set_last_device(device)
        if all(each.space == "local" or each.kind.element is not None for each in parameters):
            self._plain = _native.PlainLauncher(
                build.program, device, name, list(map(_plain_type, parameters))
            )
        return arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._program, self.__name__)

    def __repr__(self) -> str:
        return f"<OpenCL C kernel {self.__name__}>"
