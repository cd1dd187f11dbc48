// What the schedules share: the Parallel loop, taken apart.
#pragma once

#include <vector>

#include "ir/analysis/ranges/assumptions.h"
#include "ir/builder.h"
#include "ir/passes/schedule/index_arithmetic.h"

namespace pyker::ir {

class ParallelNest {
 public:
  /// Uniform int64 expressions. The interior lies within the whole, and may be empty.
  struct Axis {
    Expr index;
    Expr begin;
    Expr end;
    Expr count;
    Expr interior_begin;
    Expr interior_end;
  };

  /// Takes the Parallel loop out of the module.
  ParallelNest(Module& module, Assumptions& assumptions);

  /// The fastest first.
  std::vector<Axis> axes;
  /// The product of their counts.
  Expr total = integer(1);
  bool has_interior = false;

  /// Wide enough for any index or count of work-items, with room for a tile beyond the end.
  DType position_type() const { return position_type_; }
  Expr narrow(const Expr& expr) const { return cast(position_type_, expr); }
  Expr number(std::int64_t value) const { return integer(value, position_type_); }

  /// Whether the indices from `first` to `last` along `axis` are all in the interior.
  Expr inside(const Axis& axis, const Expr& first, const Expr& last) const;

  /// Adds a copy of one of the two bodies, for these values of the indices, in the order of `axes`.
  void add_body(Builder& code, const std::vector<Expr>& indices) const { add_copy(code, body_, indices); }
  void add_interior(Builder& code, const std::vector<Expr>& indices) const {
    add_copy(code, has_interior ? interior_ : body_, indices);
  }

  /// A For along one axis, with no range, around a copy of the interior. It is only to be looked at.
  Stmt sample_loop(std::size_t axis) const;

  /// A rough count of the operations for one index; kUnbounded if a loop's length is not known.
  static constexpr std::int64_t kUnbounded = std::int64_t{1} << 40;
  std::int64_t work() const;
  /// Whether some array has its neighbours along the second axis, and far-apart elements along the first.
  bool transposes() const;
  /// Whether it has reductions or atomics, whose results may depend on which work-item takes which index.
  bool combines() const;
  /// The bytes in the largest element that is loaded or stored.
  int widest_element() const;
  const std::string& name_of(const Axis& axis) const { return module_.variables[axis.index->id].name; }

 private:
  void add_copy(Builder& code, const Block& body, const std::vector<Expr>& indices) const;

  Module& module_;
  Block body_;
  Block interior_;
  DType position_type_ = DType::Int64;
};

}  // namespace pyker::ir
