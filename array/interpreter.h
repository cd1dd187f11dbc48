// Runs a program on few elements by NumPy's inner loops, a step at a time. That needs no build, and is
// quicker than a launch. The choice rests on the size and the types alone, so no result depends on what ran
// before.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "array/fold.h"
#include "array/fusion.h"

namespace pyker::array {

/// One of a ufunc's loops, for one combination of types.
struct InnerLoop {
  using Function = void (*)(char** operands, const std::intptr_t* count, const std::intptr_t* steps,
                            void* data);

  /// Null if there is none.
  Function function = nullptr;
  void* data = nullptr;
  int results = 1;
};

/// The program that the array core runs in sets it before any use. `result` is as Expression's.
inline InnerLoop (*find_inner_loop)(std::string_view function, std::span<const DType> inputs, int result,
                                    DType output) = nullptr;

/// The two may overlap.
inline void copy_element(DType dtype, const std::byte* source, std::byte* target) {
  switch (abi::size_of(dtype)) {
    case 1: std::memmove(target, source, 1); break;
    case 2: std::memmove(target, source, 2); break;
    case 4: std::memmove(target, source, 4); break;
    case 8: std::memmove(target, source, 8); break;
    default: std::memmove(target, source, 16);
  }
}

/// Whether NumPy may do the work of that device in its memory. The private variable PYKER_TUNE forbids it.
bool may_use_numpy(const runtime::Device& device);
bool suits_interpreter(const Settings& settings, const Shape& shape);

/// Both return false, having written nothing, if a kernel must do it. The caller holds an Evaluation.
/// With several `outs`, only the first may be an array that the program reads.
bool interpret(const Program& program, std::span<const Array> outs);
/// `result` is new and dense, and `spread` is that with the program's shape: a folded axis has the stride 0.
bool interpret_fold(const Program& program, const Layout& spread, const Fold& how, const Array& result,
                    bool folds_fastest_axis);

/// For a real result, and a shape of one element. The inputs' layouts count from `memory`. Empty if NumPy
/// lacks a loop.
std::optional<abi::Scalar> interpret_scalar(const Program& program, const Shape& shape,
                                            std::span<std::byte* const> memory);

}  // namespace pyker::array
