// Every object that one compilation looked at: how it was reached, and what was assumed about it.
// Walking the trace again tells whether the compiled code is right for a call, and finds its arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "python/native/reflect/value.h"

namespace pyker::python {

/// How to reach an object, from the call or from the object of the earlier step `from`.
struct Route {
  enum class Kind : std::uint8_t {
    Function,        // The kernel's own.
    Fixed,           // `name` is the object itself.
    Parameter,       // `index`
    Element,         // `index`, of a tuple
    Cell,            // `index`, in a function's closure
    Global,          // `name`, in a function's globals or else its built-ins
    Default,         // Of a function's positional parameter `index`
    KeywordDefault,  // Of a function's keyword-only parameter `name`
    Attribute,       // `name`
    Part,            // `name`, an attribute of one of Python's or NumPy's own objects
    Field,           // `name`, of records
    Class,           // Of an instance
    Base,            // `index`, in a class's order of bases
    Member,          // `name`, in a class or its bases, as it stands there
    FieldDefault,    // Of the field `name`; its factory if `index` is 1
    Setting,         // `name`, an immutable attribute of one of pyker's own objects, which is compared whole
    Item,            // `name`, in a dictionary
    Subclass,        // Whether the class `name` counts as derived from this one
    StandIn,         // What compiled code uses in its place: see pyker._stand_ins
  };

  Kind kind = Kind::Function;
  int from = 0;
  int index = 0;
  nb::object name;
};

/// Follows a route from an object, and runs none of the user's code but a `__subclasshook__`. Null if nothing
/// is there. For an attribute that only code could give, such as a property, it gives NotImplemented.
nb::object follow(const Route& route, nb::handle from);

struct Step {
  static constexpr Py_ssize_t kAnyLength = -1;

  Route route;
  Value::Kind kind = Value::Kind::Missing;
  /// Of a number or an array. Unless it has a `constant`, it is the next argument of the launch.
  abi::ArgumentType type;
  std::optional<abi::Scalar> constant;
  /// Of a tuple; or the number of attributes that an instance has outside any slots.
  Py_ssize_t length = 0;
  bool has_named_parts = false;
  bool is_kernel = false;
  /// What `identity_of` gave. A function or an instance is not kept, nor is all that it holds.
  nb::object identity;
  /// An earlier step that must give the very same object, or -1.
  int same_as = -1;
  /// Earlier steps that must not, though their `identity` is the same.
  std::vector<int> apart_from;
};

using Trace = std::vector<Step>;
/// The object of each step, or the kernel whose function that is.
using Reached = SmallVector<nb::object, 32>;

/// The step that assumes of a later value all that is compiled in of this one, its number aside.
Step step_for(Route route, const Value& value);

/// If all that `trace` assumes is true of this call, returns true and fills `arguments`, and `found` unless
/// that is null.
bool retrace(const Trace& trace, nb::handle function, std::span<const Value> parameters, Values& arguments,
             Reached* found = nullptr);

}  // namespace pyker::python
