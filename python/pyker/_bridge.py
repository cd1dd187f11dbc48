"""All that the extension uses of this package. It imports this module at the first call."""

# ruff: noqa: F401

from ._array.forwarding import GENERAL_METHODS
from ._array.ndarray import ndarray
from ._array.tiny_steps import sample_tiny_steps
from ._base.devices import chosen_devices
from ._base.errors import (
    CompileError,
    DeviceUnableError,
    FallbackWarning,
    PerformanceWarning,
    kernel_exception,
    warn_at_caller,
)
from ._base.float_traps import IGNORING_ALL, float_error_state, is_trapping, refuse_traps
from ._base.options import configured_options
from ._host.array_expressions import store_on_host
from ._host.launch import run_on_host
from ._interop.foreign import ForeignArrayError, call_with_foreign_arrays, holds_foreign_arrays, is_foreign
from ._interop.pyopencl import device_of_pyopencl
from ._jit.cost_model import weigh_program
from ._jit.library import is_random_generator, late_library_name, library_object
from ._jit.objects import (
    add_place,
    formatted_field,
    joined_text,
    named_tuple,
    sees_attributes_of,
    with_arrays_changed,
)
from ._jit.prediction import sample_array, try_call
from ._jit.samplers import find_sampler
from ._kernel.work_sizes import make_binding
from ._language.work_item import running
from ._reflection import (
    argument_error,
    describe_unusable,
    enum_parts,
    is_extern,
    is_namespace,
    is_numba_function,
    library_objects,
    mangled,
    names_in,
    sort_of,
)
from ._source.classes import describe_class, field_default, field_names
from ._source.function_text import find_source
from ._stand_ins import stand_in
