// The switches that change what a kernel means.
#pragma once

namespace pyker::frontend {

struct FastMath {
  bool contract = false;     // a * b + c may round once.
  bool reassociate = false;  // Float arithmetic may be reordered.
  bool native = false;       // float32 division and maths may use the device's fast, less exact versions.
  bool single = false;       // Python floats are float32.

  bool operator==(const FastMath&) const = default;
};

struct Options {
  FastMath fastmath;
  bool boundscheck = true;
  bool exact_work_sizes = false;
  /// It runs once, and may return a value.
  bool is_task = false;
  /// For a parallel loop: stores that are not known to hit distinct elements are checked as they run.
  bool check_races = false;

  bool operator==(const Options&) const = default;
};

}  // namespace pyker::frontend
