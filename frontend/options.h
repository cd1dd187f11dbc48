// The switches that change what a kernel means.
#pragma once

namespace pyker::frontend {

struct FastMath {
  bool contract = false;     // a * b + c may round once.
  bool reassociate = false;  // Float arithmetic may be reordered.
  bool native = false;       // float32 division and maths may be less exact, and no maths function raises.
  bool single = false;       // Python floats are float32.
  bool wrap = false;         // Python ints wrap at 64 bits.

  bool operator==(const FastMath&) const = default;
};

struct Options {
  FastMath fastmath;
  bool boundscheck = true;
  bool exact_work_sizes = false;
  /// The kernel runs once, and may return a value.
  bool is_task = false;
  /// A parallel loop's stores that are not known to hit distinct elements are checked as they run.
  bool check_races = false;
  /// `check_races=False`: no two iterations store through equal indices from the data, and a kernel's items
  /// do not race.
  bool assumes_no_races = false;
  /// For a package's plain entry point: see frontend/lower/values/aggregates.h.
  bool keeps_structure = false;

  bool operator==(const Options&) const = default;
};

}  // namespace pyker::frontend
