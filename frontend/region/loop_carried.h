// A name whose value goes from one iteration to the next must be a reduction, in one of its spellings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/diagnostic.h"
#include "frontend/syntax/scopes.h"

namespace pyker::frontend {

struct Carried {
  enum class Kind : std::uint8_t {
    Sum,
    Product,
    BitAnd,
    BitOr,
    BitXor,
    Min,
    Max,
    Minimum,  // These two are NumPy's, which keep a NaN.
    Maximum,
    And,
    Or,
  };

  std::string name;
  Kind kind = Kind::Sum;
  /// Of its first update.
  SourceSpan span;
  /// As in `if x <= best`, `best = max(x, best)` and `found = x or found`.
  bool later_wins = false;
  /// The names that are assigned along with it, as `where` is in `if x < best: best, where = x, i`.
  std::vector<std::string> companions;
  /// An array is changed in place by the one, and replaced by the other.
  bool is_augmented = false;
  bool is_assigned = false;
  /// What runs or not according to its value so far.
  std::vector<SourceSpan> conditional_spans;
  /// The names that `:=` sets there.
  NameSet conditional_names;
  /// Why it is no reduction.
  std::optional<Diagnostic> problem;
};

/// Also puts into `body` the checks that some spellings need, and these steps:
/// - `step(Term, NAME, IS_SUBTRACTED, x)` around each `x` that the name is combined with;
/// - `step(Enter, NAME)` and `step(Leave, NAME)` around what runs according to its value. In a running
///   truth, a term stands for the second.
Carried classify_carried(const std::string& name, const SourceSpan& first_read,
                         std::vector<syntax::Stmt>& body);

/// A call of one of the functions that only the compiler can name.
syntax::Expr region_call(const std::string& function, std::vector<syntax::Expr> arguments,
                         const SourceSpan& span);

enum class RegionStep : std::uint8_t { Term, Enter, Leave, Index, Axis, IsLast, Finish };

/// A call that the loop's own lowering carries out.
syntax::Expr region_step(RegionStep action, std::vector<syntax::Expr> arguments, const SourceSpan& span);

/// Why `other` cannot be read where it is: the loop sets it according to the value of `carried` so far.
Diagnostic set_by_order(const Carried& carried, const std::string& other);

/// `expr`, after a check that it is the library's `name`.
syntax::Expr expecting(syntax::Expr expr, const std::string& name);

}  // namespace pyker::frontend
