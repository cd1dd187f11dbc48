// Runs a program inside one of the loops of frontend/prelude/fused_kernels.py. Its kernel is built once for
// each structure.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/fusion.h"
#include "runtime/launch/launchable.h"

namespace pyker::array {

/// An argument of the loops, after the array that they write, or the tuple of several.
struct LoopArgument {
  enum class Kind : std::uint8_t {
    Size,      // The Python int `size`, passed at each launch.
    Constant,  // The same, compiled in.
    Function,  // The library's `function`.
    Number,    // `number`, or None
    Shape,     // The tuple `shape`, passed at each launch.
  };

  static LoopArgument passed(std::int64_t size) { return {Kind::Size, size}; }
  static LoopArgument constant(std::int64_t size) { return {Kind::Constant, size}; }

  Kind kind = Kind::Size;
  std::int64_t size = 0;
  std::string_view function;
  const Operand* number = nullptr;
  Shape shape;
};

/// Stands for a function of the user's, which steps and loops call as frontend::kUserFunction. Only the
/// embedder can tell whether a kernel that calls it is still right, so that keeps the kernels.
class UserFunction {
 public:
  virtual ~UserFunction() = default;

  /// As `array::launch`, for the kernel that has the `key`. `describe` is called only for a new one.
  virtual bool launch(const std::string& key, const std::function<frontend::FusedKernel()>& describe,
                      const runtime::Call& call) = 0;
};

struct Loops {
  std::string_view name;
  std::vector<LoopArgument> arguments;
  runtime::WorkSizes sizes;
  UserFunction* user_function = nullptr;
  /// Then a second body for the work-items at the border would only lengthen the build.
  bool has_long_items = false;
};

/// A work-item for each index of `shape`, as the prelude's `index_of_item` counts them.
runtime::WorkSizes items_for(const Shape& shape);

inline constexpr std::int64_t kGroupItems = 256;
runtime::WorkSizes groups_of_items(std::int64_t groups);

/// Whether loops for a GPU suit the device.
bool has_wide_groups(const runtime::Device& device);

inline std::int64_t divide_rounding_up(std::int64_t count, std::int64_t share) {
  return (count + share - 1) / share;
}

/// `shape` is that of the program's index. Returns false if nothing ran, because only the host can.
bool launch(Program program, const Shape& shape, const Loops& loops, std::span<const Array> outs,
            const Settings& settings);

/// The OpenCL C that `launch` would run, after what was decided for it.
std::string describe_launch(Program program, const Shape& shape, const Loops& loops, const Array& out,
                            const Settings& settings);

}  // namespace pyker::array
