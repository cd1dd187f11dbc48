#include "cli/source/libraries.h"

#include <algorithm>

#include "abi/dtype.h"
#include "ir/builtins.h"

namespace pyker::cli {
namespace {

constexpr std::string_view kBuiltins =
    " abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile "
    "complex delattr dict dir divmod enumerate eval exec filter float format frozenset getattr globals "
    "hasattr "
    "hash help hex id input int isinstance issubclass iter len list locals map max memoryview min next "
    "object "
    "oct open ord pow print property range repr reversed round set setattr slice sorted staticmethod str sum "
    "super tuple type vars zip ArithmeticError AssertionError AttributeError Exception FloatingPointError "
    "IndexError KeyError LookupError MemoryError NameError NotImplementedError OverflowError RecursionError "
    "RuntimeError StopIteration TypeError ValueError ZeroDivisionError ";

constexpr std::string_view kOftenReplaced = " abs all any bool divmod max min pow round sum ";

constexpr std::string_view kMath =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e erf erfc exp "
    "exp2 "
    "expm1 fabs factorial floor fma fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf isnan isqrt "
    "lcm "
    "ldexp lgamma log log10 log1p log2 modf nan nextafter perm pi pow prod radians remainder sin sinh sqrt "
    "sumprod tan tanh tau trunc ulp ";

constexpr std::string_view kNumPy =
    " absolute bool_ ceil clip e floor inf maximum minimum nan ndarray pi power rint sign trunc where ";

constexpr std::string_view kPyker =
    " CompileError FallbackWarning PerformanceWarning asarray bind bool_ clrt config const devices empty "
    "kernel "
    "last_device load_package ndarray round_up stats synchronize use zeros ";

constexpr std::string_view kClrt =
    " CLK_GLOBAL_MEM_FENCE CLK_LOCAL_MEM_FENCE barrier clamp get_global_id get_global_offset get_global_size "
    "get_group_id get_local_id get_local_size get_num_groups get_work_dim mem_fence read_mem_fence "
    "write_mem_fence ";

bool is_among(std::string_view words, std::string_view name) {
  return words.find(" " + std::string(name) + " ") != std::string_view::npos;
}

bool is_dtype(std::string_view name) { return name != "bool" && abi::dtype_named(name).has_value(); }

}  // namespace

bool is_library_module(std::string_view dotted_name) {
  return is_among(" builtins math numpy pyker pyker.clrt ", dotted_name);
}

bool is_builtin(std::string_view name) { return is_among(kBuiltins, name); }

bool is_often_replaced(std::string_view builtin) { return is_among(kOftenReplaced, builtin); }

bool library_exports(std::string_view module, std::string_view name) {
  if (module == "builtins") return is_builtin(name);
  if (module == "math") return is_among(kMath, name);
  if (module == "pyker") return is_among(kPyker, name) || is_dtype(name);
  if (module == "numpy") {
    return is_among(kNumPy, name) || is_dtype(name) || is_often_replaced(name) ||
           std::ranges::count(ir::builtins(), name, &ir::Builtin::numpy_name) != 0;
  }
  const ir::Builtin* builtin = ir::find_builtin(name);
  return is_among(kClrt, name) || (builtin != nullptr && builtin->in_clrt);
}

}  // namespace pyker::cli
