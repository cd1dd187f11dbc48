// The atomic operations. OpenCL C 1.2 has them all only for 32-bit integers.
#include <fmt/core.h>

#include "codegen/opencl/helpers.h"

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
    case AtomicOp::Multiply: return "old * value";
    case AtomicOp::Minimum: return "value < old || value != value ? value : old";
    case AtomicOp::Maximum: return "value > old || value != value ? value : old";
    default: return "old ^ value";
  }
}

/// The same, where a signed integer must wrap.
std::string wrapping_update(AtomicOp op, abi::DType type) {
  if (op != AtomicOp::Multiply || !abi::is_integer(type)) return std::string(update_for(op));
  return fmt::format("({})old * value", abi::size_of(type) == 8 ? "ulong" : "uint");
}

/// For an element of 8 or 16 bits, by way of the word that holds it.
std::string body_for_narrow(AtomicOp op, abi::DType type, std::string_view space) {
  return fmt::format(
      "    size_t place = (size_t)element % 4;\n"
      "    {0} uint* word = ({0} uint*)(({0} uchar*)element - place);\n"
      "    union {{ uint whole; {1} parts[{2}]; }} next;\n"
      "    for (uint guess = 0;;) {{\n"
      "        next.whole = guess;\n"
      "        {1} old = next.parts[place / {3}];\n"
      "        next.parts[place / {3}] = {4};\n"
      "        uint found = atomic_cmpxchg(word, guess, next.whole);\n"
      "        if (found == guess) return old;\n"
      "        guess = found;\n"
      "    }}\n",
      space, abi::storage_name_of(type), 4 / abi::size_of(type), abi::size_of(type),
      wrapping_update(op, type));
}

}  // namespace

std::string Support::atomic(AtomicOp op, abi::DType type, bool is_local) {
  constexpr std::array kNames{"add", "sub",  "min",     "max",      "and",     "or",
                              "xor", "xchg", "cmpxchg", "multiply", "minimum", "maximum"};
  const bool is_wide = abi::size_of(type) == 8;
  const std::string_view family = is_wide ? "atom" : "atomic";
  std::string own = fmt::format("{}_{}", family, kNames[static_cast<int>(op)]);
  const bool exchanges = op == AtomicOp::Exchange || op == AtomicOp::CompareExchange;
  const bool is_narrow = abi::size_of(type) < 4;
  const bool is_built_in = op <= AtomicOp::Sub || exchanges || (!is_wide && op <= AtomicOp::Xor);
  if (abi::is_integer(type) && !is_narrow && is_built_in) return own;

  const std::string_view space = is_local ? "local" : "global";
  const std::string_view element = abi::storage_name_of(type);
  const std::string_view bits = is_wide ? "ulong" : "uint";
  std::string name = fmt::format("atomic_{}_{}_{}", kNames[static_cast<int>(op)], space, element);
  if (want(name)) return name;
  const bool compares = op == AtomicOp::CompareExchange;
  const std::string address = fmt::format("({} {}*)element", space, bits);
  const std::string body =
      is_narrow   ? body_for_narrow(op, type, space)
      : exchanges ? fmt::format("    return as_{}({}({}, {}as_{}(value)));\n", element, own, address,
                                compares ? fmt::format("as_{}(expected), ", bits) : "", bits)
                  : fmt::format(
                        "    for ({0} guess = 0;;) {{\n"
                        "        {1} old = as_{1}(guess);\n"
                        "        {0} found = {2}_cmpxchg({3}, guess, as_{0}({4}));\n"
                        "        if (found == guess) return old;\n"
                        "        guess = found;\n"
                        "    }}\n",
                        bits, element, family, address, wrapping_update(op, type));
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
