#include "aot/source/libraries.h"

#include <fmt/core.h>

#include <iterator>
#include <sstream>

#include "frontend/lower/builtins/library.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

constexpr std::string_view kBuiltins =
    " abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile "
    "complex delattr dict dir divmod enumerate eval exec filter float format frozenset getattr globals "
    "hasattr hash help hex id input int isinstance issubclass iter len list locals map max memoryview min "
    "next object oct open ord pow print property range repr reversed round set setattr slice sorted "
    "staticmethod str sum super tuple type vars zip ArithmeticError AssertionError AttributeError "
    "Exception FloatingPointError IndexError KeyError LookupError MemoryError NameError "
    "NotImplementedError OverflowError RecursionError RuntimeError StopIteration TypeError ValueError "
    "ZeroDivisionError Ellipsis NotImplemented ";

constexpr std::string_view kOftenReplaced = " abs all any bool divmod max min pow round sum ";

// These two leave out what the frontend has.
constexpr std::string_view kNumPy = " from_dlpack linalg ndarray select vectorize ";

constexpr std::string_view kPyker =
    " CompileError Event FallbackWarning LocalMemory PerformanceWarning Program Queue asarray atomic bind "
    "clrt "
    "config const devices each_device empty explain extern from_dlpack from_pyopencl from_source "
    "get_cmake_dir "
    "jit kernel last_device load_package memory_limit ndarray offload profile stats synchronize task "
    "to_pyopencl "
    "use vectorize zeros ";

}  // namespace

bool is_library_module(std::string_view dotted_name) {
  return has_known_exports(dotted_name) ||
         is_among(" collections cython cython.parallel dataclasses numba numpy.linalg numpy.typing typing ",
                  dotted_name);
}

bool has_known_exports(std::string_view module) {
  return is_among(" builtins cmath math numpy pyker pyker.atomic pyker.clrt ", module);
}

bool is_kernel_decorator(std::string_view dotted_name) {
  return dotted_name == "pyker.kernel" || dotted_name == "pyker.task";
}

bool makes_array(std::string_view dotted_name) {
  if (frontend::is_vector_type(dotted_name)) return true;
  return (dotted_name.starts_with("numpy.") || dotted_name.starts_with("pyker.")) &&
         is_among(" arange array asarray empty eye full identity linspace ones zeros ",
                  dotted_name.substr(dotted_name.rfind('.') + 1));
}

std::vector<std::string> builtin_names() {
  std::istringstream words{std::string(kBuiltins)};
  return {std::istream_iterator<std::string>(words), {}};
}

bool is_builtin(std::string_view name) { return is_among(kBuiltins, name); }

bool is_often_replaced(std::string_view builtin) { return is_among(kOftenReplaced, builtin); }

bool library_exports(std::string_view module, std::string_view name) {
  if (module == "builtins") return is_builtin(name);
  return frontend::library_has(fmt::format("{}.{}", module, name)) ||
         (module == "pyker" && is_among(kPyker, name)) || (module == "numpy" && is_among(kNumPy, name));
}

}  // namespace pyker::aot
