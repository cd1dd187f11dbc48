// The atomic operations. OpenCL C 1.2 has them all only for 32-bit integers.
#include <fmt/core.h>

#include "codegen/support.h"

namespace pyker::codegen {
namespace {

using ir::AtomicOp;

/// The new value, from `old` and `value`.
std::string_view update_for(AtomicOp op) {
  switch (op) {
    case AtomicOp::Add: return "old + value";
    case AtomicOp::Sub: return "old - value";
    case AtomicOp::Min: return "value < old ? value : old";
    case AtomicOp::Max: return "value > old ? value : old";
    case AtomicOp::And: return "old & value";
    case AtomicOp::Or: return "old | value";
    default: return "old ^ value";
  }
}

}  // namespace

std::string Support::atomic(AtomicOp op, abi::DType type, bool is_local) {
  constexpr std::array kNames{"add", "sub", "min", "max", "and", "or", "xor", "xchg", "cmpxchg"};
  const bool is_wide = abi::size_of(type) == 8;
  const std::string_view family = is_wide ? "atom" : "atomic";
  std::string own = fmt::format("{}_{}", family, kNames[static_cast<int>(op)]);
  const bool exchanges = op >= AtomicOp::Exchange;
  if (abi::is_integer(type) && (!is_wide || op <= AtomicOp::Sub || exchanges)) return own;

  const std::string_view space = is_local ? "local" : "global";
  const std::string_view element = abi::storage_name_of(type);
  const std::string_view bits = is_wide ? "ulong" : "uint";
  std::string name = fmt::format("atomic_{}_{}_{}", kNames[static_cast<int>(op)], space, element);
  if (want(name)) return name;
  const bool compares = op == AtomicOp::CompareExchange;
  const std::string address = fmt::format("({} {}*)element", space, bits);
  const std::string body =
      exchanges ? fmt::format("    return as_{}({}({}, {}as_{}(value)));\n", element, own, address,
                              compares ? fmt::format("as_{}(expected), ", bits) : "", bits)
                : fmt::format(
                      "    for ({0} guess = 0;;) {{\n"
                      "        {1} old = as_{1}(guess);\n"
                      "        {0} found = {2}_cmpxchg({3}, guess, as_{0}({4}));\n"
                      "        if (found == guess) return old;\n"
                      "        guess = found;\n"
                      "    }}\n",
                      bits, element, family, address, update_for(op));
  functions_.push_back(
      {name,
       fmt::format("static {0} {1}({2} {0}* element, {3}{0} value)", element, name, space,
                   compares ? fmt::format("{} expected, ", element) : ""),
       body, exchanges ? "By way of the bits." : "It tries again until no other item comes between.",
       type == abi::DType::Float64 ? "cl_khr_fp64"
       : is_wide                   ? "cl_khr_int64_base_atomics"
                                   : ""});
  return name;
}

}  // namespace pyker::codegen
