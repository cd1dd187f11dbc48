// What the passes know of the device that code is for.
#pragma once

#include <cstdint>
#include <set>

#include "abi/builtins.h"
#include "abi/launch.h"

namespace pyker::ir {

/// A fault in a driver's compiler. codegen/opencl/quirks/table.cpp says who has each, and the workaround.
enum class Quirk : std::uint8_t {
  DropsNegations,
  MisreducesStrides,
  MergesKernelExits,
  AddsBarriersToLoops,
  MiscompilesConditionalBarriers,
  MiscomputesDoubleVectors,
  HugeAngleSpoilsVector,
};

struct Target {
  /// Any stands for the plain translation, which is not tuned.
  abi::Target kind = abi::Target::Any;
  /// The 32-bit lanes of one vector. It is the same for all devices of a kind, and so is the order of a sum.
  int simd_width = 16;
  std::set<Quirk> quirks;
  /// The code is wanted as LLVM IR too.
  bool is_native = false;
  /// The device is known to round float32 quotients and roots correctly.
  bool has_exact_division = false;

  bool has(Quirk quirk) const { return quirks.contains(quirk); }

  /// Whether the built-in may be called on vectors. Otherwise it is called for one lane at a time.
  bool has_vector_form(const abi::Builtin& builtin, abi::DType element) const {
    const bool is_faulty =
        element == abi::DType::Float64 && has(Quirk::MiscomputesDoubleVectors) &&
        (builtin.spelling == "pow" || builtin.spelling == "fmod" || builtin.spelling == "remainder");
    return !is_faulty && !builtin.has(abi::kScalarised);
  }
};

}  // namespace pyker::ir
