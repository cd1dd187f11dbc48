// What a Python expression stands for while it is being lowered.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontend/environment.h"
#include "ir/analysis/linear.h"
#include "ir/expr.h"

namespace pyker::frontend {

using abi::DType;
using abi::Op;
using ir::Expr;

struct NumberType {
  DType dtype = DType::Int64;
  /// Python's own bool, int or float.
  bool weak = false;

  /// What a Mixed value's tag holds when the value has this type.
  int tag() const { return 2 * static_cast<int>(dtype) + (weak ? 1 : 2); }
  bool operator==(const NumberType&) const = default;
  bool operator<(const NumberType& other) const { return tag() < other.tag(); }
};

/// A number whose type is known.
struct Number {
  Expr expr;
  bool weak = false;
  /// A Python int constant beyond 64 signed bits. It has a meaning only beside a float or a uint64.
  std::optional<ir::Wide> huge;

  DType dtype() const { return ir::element_of(expr); }
  NumberType type() const { return {dtype(), weak}; }
};

/// A number whose type depends on the path taken, as after `x = 0` on one branch and `x = a[i]` on another.
/// An operation on it is lowered once for each type. Mostly the results agree, and the tag is never read.
struct Mixed {
  static constexpr int kUnsetTag = 0;

  std::vector<NumberType> types;  // In rising order.
  bool may_be_unset = false;
  /// Holds the value of any of `types`: as it is if it can, else as its bits.
  Expr carrier;
  Expr tag;
};

/// An array, or what is left of one after some leading indices.
struct Array {
  int buffer = 0;
  int argument = 0;
  DType dtype = DType::Float32;
  int full_rank = 0;
  /// Checked, and not negative.
  std::vector<Expr> indices;

  int rank() const { return full_rank - static_cast<int>(indices.size()); }
};

struct Value {
  enum class Kind : std::uint8_t {
    Unset,
    Failed,    // An error about it has been reported.
    Conflict,  // Paths that met gave it values that do not mix; `object.name` says which.
    Number,
    Mixed,
    Array,
    Tuple,
    Object,  // None, a function, a namespace or a library name.
  };

  Value() = default;
  Value(Number number) : kind(Kind::Number), number(std::move(number)) {}
  static Value of_kind(Kind kind);
  static Value tuple(std::vector<Value> elements);
  static Value of_object(Object::Kind kind, std::string name = {});
  static Value none() { return of_object(Object::Kind::None); }

  bool is_numeric() const { return kind == Kind::Number || kind == Kind::Mixed; }
  bool is_object(Object::Kind wanted) const { return kind == Kind::Object && object.kind == wanted; }

  Kind kind = Kind::Unset;
  Number number;
  Mixed mixed;
  Array array;
  std::vector<Value> elements;
  Object object;
};

Number python_int(Expr expr);
Number python_int(std::int64_t value);
Number python_bool(Expr expr);

/// For messages, with an article: "a float32", "an array".
std::string describe(NumberType type);
std::string describe(const Value& value);

bool same(const Value& left, const Value& right);

/// The value with `replace` applied to each of its expressions, in a fixed order. The second argument is a
/// suffix that tells the parts apart in variable names.
using LeafFunction = std::function<Expr(const Expr&, const std::string&)>;
Value map_leaves(const Value& value, const LeafFunction& replace, const std::string& suffix = {});

}  // namespace pyker::frontend
