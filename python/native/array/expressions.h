// Python's operands become the array core's expressions. Types are resolved in pyker/numpy, by NumPy's rules.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "array/interpreter.h"
#include "python/native/reflect/value.h"

namespace pyker::python {

/// A function for one combination of types.
struct Loop {
  /// As in array::Expression.
  std::string_view function;
  int result = -1;
  SmallVector<abi::DType, 4> inputs;
  abi::DType output = abi::DType::Float64;
};

/// A copy of the text that lasts for ever.
std::string_view lasting(std::string text);

array::Settings settings_for(std::span<const Value> operands, nb::handle device = {});

/// These two give null if a number needs converting first. The second gives the target.
nb::object apply(const Loop& loop, std::span<const Value> operands);
nb::object apply_into(const Loop& loop, std::span<const Value> operands, const Value& target);

/// The operands are the table, and then an index for each axis, which is in range and not negative.
nb::object gather(std::span<const Value> operands);

/// What NumPy has made of the types that one ufunc has met, so that they need no Python the next time. Each
/// method gives null for any others. The operands may come from `classify_quickly`.
class KnownTypes {
 public:
  /// By the ufunc's name in NumPy. It lasts for ever.
  static KnownTypes& of(const std::string& name);

  nb::object apply(std::span<const Value> operands) const;
  /// The first operand is also the target.
  nb::object update(std::span<const Value> operands) const;
  /// The target has the type of the result.
  nb::object apply_into(std::span<const Value> operands, const Value& target) const;
  /// `axis` is None, an int or a tuple, and `dtype` None or a dtype.
  nb::object reduce(const Value& source, nb::handle axis, nb::handle dtype, bool keeps_axes) const;

  void remember(std::span<const Value> operands, const Loop& loop, bool may_update);
  /// `identity` is a NumPy scalar of the result's type, which `dtype` must equal if it is given.
  void remember_reduction(abi::DType source, const Value& identity);

 private:
  struct Entry {
    std::int64_t key = 0;
    Loop loop;
    bool may_update = false;
    /// For scalars. It has no function if they need a kernel.
    array::InnerLoop inner_loop;
  };

  const Entry* find(std::span<const Value> operands) const;
  static nb::object apply_to_scalars(const Entry& entry, std::span<const Value> operands);

  std::string_view function_;
  /// Each lasts for ever, since other threads may add to them during a wait.
  std::vector<std::shared_ptr<Entry>> entries_;
  std::vector<std::pair<abi::DType, array::Operand>> identities_;
};

}  // namespace pyker::python
