// What a Python object is, as far as a kernel is concerned.
#pragma once

#include <cstdint>
#include <span>

#include "abi/launch.h"
#include "python/native/bridge.h"
#include "runtime/launch.h"

namespace pyker::python {

struct Value {
  enum class Kind : std::uint8_t {
    Missing,
    None,
    Number,
    Array,
    Tuple,
    Function,
    Library,
    Complex,
    String,
    Records,
    Class,       // A dataclass or a named tuple class.
    Instance,    // Of one of those.
    Vectorized,  // What `pk.vectorize` made.
    Other,
  };

  Kind kind = Kind::Missing;
  /// The object itself, or a kernel's function.
  nb::object object;
  abi::ArgumentType type;
  abi::Scalar scalar;
  /// Null for a NumPy array.
  const runtime::Array* device_array = nullptr;
  /// As in frontend::Object.
  bool has_named_parts = false;
  /// The kernel whose function `object` is, unless that is a task.
  nb::object kernel;
};

using Values = SmallVector<Value, 8>;

/// A null object is Missing. A device array that stands for a scalar is read, and is that scalar.
Value classify(nb::object object);
/// The same, but such an array stays one.
Value classify_operand(nb::object object);

/// Throws WrongType unless `array` is a NumPy array of a type that kernels have.
runtime::HostArray host_array_of(nb::handle array);

/// Raises the exception that says why `value` cannot be the argument `name` of `kernel`.
[[noreturn]] void refuse_argument(std::string_view kernel, std::string_view name, const Value& value);

/// Numbers and arrays in the runtime's form. The values must outlive it.
class LaunchArguments {
 public:
  explicit LaunchArguments(std::span<const Value> values);
  LaunchArguments(const LaunchArguments&) = delete;
  LaunchArguments& operator=(const LaunchArguments&) = delete;

  std::span<runtime::LaunchArgument> all() { return arguments_; }

 private:
  SmallVector<runtime::LaunchArgument, 8> arguments_;
  SmallVector<runtime::HostArray, 8> host_arrays_;
};

}  // namespace pyker::python
