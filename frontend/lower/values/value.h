// What a Python expression stands for while it is being lowered.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/environment.h"
#include "ir/analysis/ranges/linear.h"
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
  /// A Python int constant beyond 64 signed bits, for which `expr` is only a placeholder.
  std::optional<ir::Wide> huge;
  /// A uniform bound, if the number is the length of an axis and varies.
  Expr limit;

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
  /// Null unless the carrier is a NumPy float that would round some of the types. It then holds those
  /// rounded, and this holds them as a carrier does. Mostly it is a constant, such as the 0.0 that a sum
  /// began with.
  Expr exact;
};

class Code;
struct Value;

/// Gives one element of an element-wise expression from those of its operands.
using ElementFunction = std::function<Value(Code&, const std::vector<Value>&)>;

/// A view of a root: a buffer, an element-wise expression that is not evaluated yet, or records.
struct Array {
  struct Axis {
    Expr length;
    /// Uniform, and at least the length.
    Expr limit;
    /// The root's axis that it goes along, `step` at a time; -1 for one that `None` added.
    int root = -1;
    Expr step;
  };

  /// One of the root's axes. `start` is the view's first index along it, checked and not negative.
  struct RootAxis {
    Expr start;
    /// These two are uniform. In a whole program, the second is the axis's order: see ir/heap.h.
    Expr limit;
    Expr stride;
  };

  static constexpr int kNoBuffer = -1;

  int buffer = kNoBuffer;
  /// The function of a lazy expression, whose operands are the value's elements.
  std::shared_ptr<const ElementFunction> function;
  DType dtype = DType::Float32;
  /// Which part of the buffer's complex elements it shows, if its own type is real.
  int part = 0;
  std::vector<RootAxis> roots;
  std::vector<Axis> axes;
  /// As in Object.
  bool has_named_parts = false;
  /// The buffer is used again when the expression that made it is, so a name must take a copy.
  bool is_temporary = false;
  /// The elements are not set, so there is nothing to copy.
  bool is_empty = false;
  /// The buffer is a whole program's heap, so the start of the first root is a handle.
  bool has_handle = false;
  /// The expression reshapes an array of which NumPy may give a view, so no copy can be kept in its place.
  bool stands_for_view = false;

  int rank() const { return static_cast<int>(axes.size()); }
  bool is_expression() const { return function != nullptr; }
};

/// What has become of the call that a captured name belongs to, if it is not under way.
enum Frame : std::int8_t {
  kEnded = 0,
  kReturning = -1,  // The name is one of the function that has just returned, which may have captured it too.
  kNextItem = -2,   // It is a generator's own name, which the next item will change.
};

/// The types of Python's, and of the compiler's, whose instances are just their `elements`.
enum class Special : std::uint8_t {
  Range,            // The start, the stop and the step.
  Slice,            // Likewise.
  Zip,              // The iterables.
  Enumerate,        // The iterable and the start.
  Reversed,         // The iterable.
  Generator,        // As GeneratorPart says.
  PndRange,         // The lengths.
  Flat,             // The array.
  Method,           // The function and its first argument.
  FormattedString,  // Strings and FormattedFields.
  FormattedField,   // The value, the format and the conversion.
  Index,            // An operand that gives an element-wise expression its own index, as a tuple.
  Recursion,        // What a closure captures in place of itself.
  // A whole program's lists. `object.handle` numbers the place in the text that made one.
  FixedList,  // The items, which nothing changes.
  List,       // None: the start of the one root of `array` is its handle.
};

struct Value {
  enum class Kind : std::uint8_t {
    Unset,
    Undefined,  // No path that gets here will read it, so it joins with anything.
    Failed,     // An error about it has been reported.
    Number,
    Mixed,
    Complex,  // Its two `elements` are Numbers of one float type.
    Array,
    Records,   // The view `array` of each of the `fields`, whose whole arrays are the `elements`.
    Tuple,     // If `object` is a class, it is a named tuple with these `fields`.
    Instance,  // Of the dataclass `object`.
    Special,   // An instance of `special_type`.
    // The one of the `elements` that `mixed.tag` numbers. They are of kinds that do not join, and no Choices.
    Choice,
    // An `object` that is known at compile time, such as None or a class. A function that has a `definition`
    // has, as `elements`, the values of the names `fields` that it captures, and then its defaults.
    Object,
  };

  Value() = default;
  Value(Number number) : kind(Kind::Number), number(std::move(number)) {}
  static Value of_kind(Kind kind, std::vector<Value> elements = {});
  static Value tuple(std::vector<Value> elements) { return of_kind(Kind::Tuple, std::move(elements)); }
  static Value complex(Number real, Number imaginary);
  static Value special(Special type, std::vector<Value> parts);
  static Value of_array(Array array, std::vector<Value> operands = {});
  static Value of_object(Object::Kind kind, std::string name = {}) {
    return of_object({.kind = kind, .name = std::move(name)});
  }
  static Value of_object(Object object);
  static Value none() { return of_object(Object::Kind::None); }
  static Value string(std::string text) { return of_object(Object::Kind::String, std::move(text)); }
  static Value dtype(DType type) { return of_object({Object::Kind::DType, {type}}); }
  static Value library(std::string name) { return of_object(Object::Kind::Library, std::move(name)); }

  /// Whether the value is a real number.
  bool is_numeric() const { return kind == Kind::Number || kind == Kind::Mixed; }
  bool is_scalar() const { return is_numeric() || kind == Kind::Complex; }
  bool is_array() const { return kind == Kind::Array; }
  bool is_object(Object::Kind wanted) const { return kind == Kind::Object && object.kind == wanted; }
  bool is_none() const { return is_object(Object::Kind::None); }
  bool is_library(std::string_view name) const {
    return is_object(Object::Kind::Library) && object.name == name;
  }
  bool is_special(Special type) const { return kind == Kind::Special && special_type == type; }
  bool is_list() const { return is_special(Special::FixedList) || is_special(Special::List); }
  /// Whether the value is an instance of a dataclass or of a named tuple class.
  bool has_class() const { return kind != Kind::Object && object.kind == Object::Kind::Class; }
  /// Null if there is none.
  const Value* field(const std::string& name) const;

  Kind kind = Kind::Unset;
  Special special_type = Special::Range;
  Number number;
  Mixed mixed;
  Array array;
  std::vector<Value> elements;
  std::vector<std::string> fields;
  Object object;
  /// The syntax of a nested function, a lambda or a prelude function, which the environment does not know.
  const syntax::Stmt* definition = nullptr;
  /// The depth of the call that can still change each name that a closure captures, or a Frame.
  std::vector<int> frames;
  /// Nothing else refers to the instance, so that changing a field is the same as making a new one.
  bool is_owned = false;
};

/// Visits a Value or a const Value, and then all those inside it.
template <typename AnyValue, typename Visit>
void for_each_part(AnyValue& value, Visit&& visit) {
  visit(value);
  for (auto& element : value.elements) for_each_part(element, visit);
}

template <typename Test>
bool any_part(const Value& value, Test&& test) {
  return test(value) ||
         std::ranges::any_of(value.elements, [&](const Value& element) { return any_part(element, test); });
}

/// The type of a Number or a Complex.
NumberType type_of(const Value& scalar);

Number python_int(Expr expr);
Number python_int(std::int64_t value);
Number python_bool(Expr expr);

/// What messages call it, with an article: "a float32", "an array".
std::string describe(NumberType type);
std::string describe(const Value& value);

bool same(const Value& left, const Value& right);
/// Whether the two differ only in their own expressions and in their elements.
bool same_form(const Value& left, const Value& right);

/// In a whole program, the `object.name` of a Range that `prange` gave.
inline constexpr std::string_view kPrange = "prange";
inline constexpr std::string_view kHandleSuffix = "_array";

/// The value's own expressions, not those of its elements, each with a suffix for variable names.
std::vector<std::pair<Expr*, std::string>> own_leaves(Value& value);
/// What tells the value's element `index` apart in variable names.
std::string suffix_of_element(const Value& value, std::size_t index);

/// The value with `replace` applied to each of its expressions, in a fixed order. The second argument is a
/// suffix that tells the parts apart in variable names.
using LeafFunction = std::function<Expr(const Expr&, const std::string&)>;
Value map_leaves(const Value& value, const LeafFunction& replace, const std::string& suffix = {});

}  // namespace pyker::frontend
