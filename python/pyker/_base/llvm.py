"""Turns the native device's LLVM IR into machine code for this processor."""

import contextlib
import functools
import itertools
import os
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from . import vector_maths

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

_FEATURES = llvm.get_host_cpu_features()
_PROCESSOR = llvm.get_host_cpu_name()
# The linker maps code and constants apart, and in a crowded process more than 2 GiB may lie between them.
_MACHINE = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
    _PROCESSOR, _FEATURES.flatten(), opt=2, reloc="static", codemodel="large", jit=True
)
_MATHS = vector_maths.Library({name for name, is_present in _FEATURES.items() if is_present})
_LINKER = llvm.create_lljit_compiler(_MACHINE)
_NUMBERS = itertools.count()

# A child must not inherit a build that is half done.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


@functools.cache
def identity() -> str:
    """All that the machine code for a text depends on."""
    recipe = zlib.crc32(Path(__file__).read_bytes() + Path(vector_maths.__file__).read_bytes())
    return f"llvmlite {llvmlite.__version__} {recipe} {_MACHINE.triple} {_PROCESSOR} {_FEATURES.flatten()}"


def _require_room(size: int) -> None:
    """LLVM ends the process if an allocation fails. The trial's pages are never touched."""
    try:
        bytes((48 << 20) + 100 * size)
    except MemoryError:
        raise MemoryError("there is too little memory to build a kernel for the native device") from None


@contextlib.contextmanager
def _reloading_neighbours() -> Iterator[None]:
    """LLVM would carry `a[i + 1]` over as the next `a[i]`, and then often fail to vectorise the stencil.

    The option is the whole process's, so it is put back for Numba.
    """
    llvm.set_option("pyker", "-enable-load-in-loop-pre=false")
    try:
        yield
    finally:
        llvm.set_option("pyker", "-enable-load-in-loop-pre=true")


def compile_object(text: str) -> bytes:
    _require_room(len(text))
    with (
        _LOCK,
        llvm.create_context() as context,
        llvm.parse_assembly(_MATHS.defined_in(text), context) as module,
    ):
        module.triple = _MACHINE.triple
        module.data_layout = str(_MACHINE.target_data)
        module.verify()
        with (
            _reloading_neighbours(),
            llvm.create_pipeline_tuning_options(2) as options,
            llvm.create_pass_builder(_MACHINE, options) as builder,
        ):
            builder.getModulePassManager().run(module, builder)
        return bytes(_MACHINE.emit_object(module))


def link(code: bytes, entry: str) -> tuple[int, object]:
    """The address of the function `entry`, and what keeps it in memory."""
    _require_room(0)
    library = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(entry)
    for name, address in _MATHS.symbols_in(code).items():
        library.import_symbol(name, address)
    with _LOCK:
        linked = library.link(_LINKER, f"kernel{next(_NUMBERS)}")
    return linked[entry], linked
