// What VkFFT would have a device do for one transform, as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/work_sizes.h"

namespace pyker::runtime::opencl {

enum class FftKind : std::uint8_t { Forward, Inverse, FromReal, ToReal };

/// A transform along the middle axis of a contiguous array of the shape (outer, length, inner). For a real
/// one, `length` counts the real numbers, and `inner` is 1.
struct FftProblem {
  FftKind kind = FftKind::Forward;
  bool is_double = false;
  /// Only for Inverse and ToReal.
  bool divides_by_length = false;
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;

  bool operator==(const FftProblem&) const = default;
};

struct FftRecipe {
  /// The first two buffers are the caller's.
  static constexpr std::size_t kSource = 0;
  static constexpr std::size_t kTarget = 1;

  struct Buffer {
    std::int64_t bytes = 0;
    /// Empty if a step fills it.
    std::vector<std::byte> contents;
  };

  struct Step {
    std::string source;
    std::string entry_point;
    /// All of its arguments, as places in `buffers`. It writes only the second.
    std::vector<std::size_t> arguments;
    WorkSizes sizes{.global = {3}, .local = {3}};

    std::size_t written() const { return arguments[1]; }
  };

  std::vector<Buffer> buffers{2};
  /// These run once, to fill tables.
  std::vector<Step> preparation;
  std::vector<Step> steps;
};

/// Nothing if VkFFT refuses the problem. It calls no driver, and may take a second.
std::optional<FftRecipe> ask_vkfft(const FftProblem& problem, const Device& device);

}  // namespace pyker::runtime::opencl
