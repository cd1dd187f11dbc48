#include "aot/source/libraries.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "abi/dtype.h"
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

constexpr std::string_view kMath =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e erf erfc exp "
    "exp2 expm1 fabs factorial floor fma fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf isnan "
    "isqrt lcm ldexp lgamma log log10 log1p log2 modf nan nextafter perm pi pow prod radians remainder sin "
    "sinh sqrt sumprod tan tanh tau trunc ulp ";

constexpr std::string_view kCmath =
    " acos acosh asin asinh atan atanh cos cosh e exp inf infj isclose isfinite isinf isnan log log10 nan "
    "nanj phase pi polar rect sin sinh sqrt tan tanh tau ";

// These three leave out the number types, and the functions that the frontend lists.
constexpr std::string_view kNumPy =
    " acos acosh asin asinh atan atan2 atanh bool_ cdouble conj csingle double e euler_gamma half inf int_ "
    "intp from_dlpack linalg mod nan ndarray newaxis pi select single true_divide vectorize ";

constexpr std::string_view kPyker =
    " CompileError Event Queue offload FallbackWarning PerformanceWarning asarray atomic bind bool_ clrt "
    "config const devices each_device empty explain float32x16 from_dlpack from_source int32x8 int32x16 "
    "kernel last_device load_package memory_limit ndarray profile round_up stats synchronize task uint32x8 "
    "uint32x16 use vectorize zeros LocalMemory Program extern from_pyopencl get_cmake_dir to_pyopencl ";

constexpr std::string_view kClrt = " CLK_GLOBAL_MEM_FENCE CLK_LOCAL_MEM_FENCE ";

bool is_dtype(std::string_view name) { return name != "bool" && abi::dtype_named(name).has_value(); }

bool is_vector_type(std::string_view name) {
  const std::size_t digits = name.find_first_of("0123456789");
  return digits != std::string_view::npos && is_among(" 2 3 4 8 16 ", name.substr(digits)) &&
         is_among(" char uchar short ushort int uint long ulong half float double ", name.substr(0, digits));
}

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
  if (dotted_name.starts_with("pyker.vector.")) return true;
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
  if (module == "math") return is_among(kMath, name);
  if (module == "cmath") return is_among(kCmath, name);
  if (std::ranges::count(frontend::library_names(module), name) != 0) return true;
  if (module == "pyker") return is_among(kPyker, name) || is_dtype(name) || is_vector_type(name);
  if (module == "numpy") return is_among(kNumPy, name) || is_dtype(name) || is_often_replaced(name);
  return module == "pyker.clrt" && is_among(kClrt, name);
}

}  // namespace pyker::aot
