// One element-wise operation on arrays and numbers.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "frontend/options.h"
#include "runtime/array.h"
#include "runtime/views.h"

namespace pyker::array {

using abi::DType;
using abi::Layout;
using runtime::Shape;

using runtime::Array;
using StoragePtr = std::shared_ptr<runtime::Storage>;

struct Operand {
  enum class Kind : std::uint8_t {
    View,           // The elements of `storage` that `layout` names.
    Position,       // The int64 offsets that `layout` gives. There is no storage.
    Number,         // `real`, and `imaginary` if `layout.dtype` is complex.
    Table,          // An array of any shape, which the operands after it index.
    PositionTable,  // Positions of any shape, which steps of a program index.
  };

  static Operand of(const Array& array) {
    return {Kind::View, array.layout.dtype, array.storage, array.layout};
  }
  static Operand number(abi::Scalar value) {
    return {Kind::Number, value.type(), nullptr, {value.type()}, value};
  }

  /// Whether its layout has the expression's shape.
  bool varies() const { return kind == Kind::View || kind == Kind::Position; }

  Kind kind = Kind::View;
  /// What it is converted to first.
  DType taken_as = DType::Float64;
  StoragePtr storage;
  Layout layout;
  abi::Scalar real;
  abi::Scalar imaginary;
  /// The Number is one of Python's, which only a user's function is given.
  bool is_weak = false;
  /// The Number was an array's element, so no kernel is built for its value.
  bool is_data = false;
};

using Operands = SmallVector<Operand, 3>;

/// Where and how work runs, as that stood when it was written.
struct Settings {
  /// To try in order.
  runtime::DeviceList devices;
  frontend::FastMath fastmath;

  const runtime::Device& device() const { return *devices.front(); }
  bool operator==(const Settings&) const = default;
};

struct Expression {
  /// A library name that lasts for ever, such as "numpy.add". If it is empty, the value is the first
  /// operand's.
  std::string_view function;
  /// Which of the function's results is meant, if it has several; else -1.
  int result = -1;
  DType dtype = DType::Float64;
  Operands operands;
  Shape shape;
  Settings settings;

  static Expression copy_of(const Array& array, Settings settings);

  /// Widens `shape` to that of the operands together, and broadcasts them to it. Throws
  /// std::invalid_argument.
  void broadcast_operands();

  /// The layout that NumPy would give the result: it follows the operands' order in memory.
  Layout natural_layout() const;
};

}  // namespace pyker::array
