#pragma once

#include <stdexcept>
#include <string>

namespace pyker::ir {

/// A fault in the compiler, never in the user's program.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const std::string& what)
      : std::logic_error("internal error in pyker (please report it): " + what) {}
};

inline void expect(bool condition, const char* what) {
  if (!condition) throw InternalError(what);
}

}  // namespace pyker::ir
