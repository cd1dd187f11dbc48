// How much of each Python int the program depends on. The low 64 bits of a sum or a product are right even if
// it overflows, and often a mask or a modulus keeps no more.
#pragma once

#include <map>

#include "ir/module.h"

namespace pyker::ir {

struct Demand {
  int low_bits = 0;
  /// Where this holds, the whole value is needed.
  Expr whole_if = boolean(false);

  static Demand whole() { return {64, boolean(true)}; }
};

/// What `node` needs of its operand number `place`, to meet `demand`.
Demand demand_on_operand(const Expr& node, const Demand& demand, std::size_t place);

/// The demand on the value of each assignment to a 64-bit integer in a function's body. All other values of
/// statements are needed whole.
std::map<const Stmt*, Demand> demands_on_assignments(const Block& body);

/// Whether the node is an unbounded sum, product or the like that is not known to fit. Modulo any number, its
/// result follows from its operands' residues, apart from an exponent or a shift's count.
bool is_open_ring_operation(const Expr& node);

/// Whether such operations lead from `node` down to one that may well need more than 64 bits.
bool has_open_product(const Expr& node);

}  // namespace pyker::ir
