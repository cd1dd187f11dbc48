"""A random kernel's launcher against its import."""

import importlib

import numpy as np
import pyker as pk
from like_python import IMPORTS, assert_same, copy_of
from random_programs.program import generate
from random_programs.reference import ERRORS, Reference

from .compiling import annotated, compile_text


def _outcome(kernel, launch, active):
    arguments = [*map(copy_of, launch.arguments.values()), active]
    try:
        kernel(
            *arguments,
            global_work_size=launch.size,
            global_work_offset=launch.offset,
            local_work_size=launch.local,
        )
    except ERRORS:
        # Which item fails first, and what the others write, is not fixed.
        return []
    return [each for each in arguments if isinstance(each, np.ndarray)]


def check(seed, folder, *flags):
    program = generate(seed, "small")
    (launch,) = program.launches
    origin = launch.offset if program.relative else (0,) * len(launch.size)
    everything = np.ones(np.add(launch.size, launch.offset) - origin, np.bool_)
    passing = ~everything
    for item in Reference(program.source).expect(launch).passing:
        passing[tuple(np.subtract(item, origin))] = True
    text = annotated(program.source, "main", "@kernel", [*launch.arguments.values(), passing])
    errors = compile_text(folder, f"kernel_{seed}", IMPORTS + text, *flags)
    try:
        imported = [
            _outcome(importlib.import_module(f"kernel_{seed}").main, launch, each)
            for each in (passing, everything)
        ]
    except pk.CompileError:
        return "is refused by import"
    assert not errors, errors
    if flags and "#ifndef POCL" in (folder / f"kernel_{seed}_cl/main.cl").read_text():
        return "has a barrier that PoCL miscompiles"
    launcher = importlib.import_module(f"kernel_{seed}_cl").main
    got = _outcome(launcher, launch, passing)
    for ours, theirs in zip(got, imported[0], strict=True):
        assert_same(ours.real, theirs.real, "real parts")
        assert_same(ours.imag, theirs.imag, "imaginary parts")
    assert bool(_outcome(launcher, launch, everything)) == bool(imported[1]), "only one of them raises"
    return "agrees"
