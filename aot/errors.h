// What ends a command, other than an error in the user's Python, which is a frontend::CompileError.
#pragma once

#include <stdexcept>

namespace pyker::aot {

/// A file cannot be read or written. The exit status is 1.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command was called wrongly. The exit status is 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pyker::aot
