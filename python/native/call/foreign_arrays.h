// Lets a call take the arrays of other libraries, at no cost to a call that has none.
#pragma once

#include <functional>

#include "python/native/bridge.h"

namespace pyker::python {

/// Such an array is refused before anything has run. The call is then made again, with ours in its place.
template <typename Callee, auto call>
nb::object accepting_foreign_arrays(Callee& callee, const nb::args& args, const nb::kwargs& kwargs) {
  try {
    return std::invoke(call, callee, args, kwargs);
  } catch (nb::python_error& error) {
    if (!error.matches(bridge().module.attr("ForeignArrayError")) ||
        !nb::cast<bool>(bridge().module.attr("holds_foreign_arrays")(args, kwargs)))
      throw;
  }
  return bridge().module.attr("call_with_foreign_arrays")(nb::find(&callee), args, kwargs);
}

}  // namespace pyker::python
