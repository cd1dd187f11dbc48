"""Built programs do not pile up. Each one holds its context, whose count PyOpenCL can read."""

import gc

import pyker as pk
import pyopencl as cl


def test_the_programs_of_functions_that_are_gone_are_freed():
    context = cl.create_some_context(interactive=False)
    kept = pk.task(lambda: -1)

    def held_after(numbers):
        for number in numbers:
            assert (
                pk.from_source(f"run = task(lambda: {number})", globals={"task": pk.task}).run(device=context)
                == number
            )
        gc.collect()
        assert kept(device=context) == -1
        return context.reference_count

    before = held_after(range(18))
    assert held_after(range(18, 26)) - before < 4
