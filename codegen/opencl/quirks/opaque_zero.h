#pragma once

#include "ir/expr.h"

namespace pyker::ir {

/// A zero that the driver cannot see to be one. A plain entry point takes no argument for it, but computes
/// one.
inline Expr opaque_zero(bool is_plain) {
  if (!is_plain) return named(binary(Op::Min, input({abi::Input::Kind::ComputeUnits}), integer(0)), "zero");
  return plain_binary(Op::ShiftRight, cast(DType::Int32, work_item(Query::Dimensions, 0)),
                      integer(2, DType::Int32));
}

}  // namespace pyker::ir
