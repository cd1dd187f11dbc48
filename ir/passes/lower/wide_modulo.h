// `(a * x + c) % m` on Python ints, where the dividend may need more than 64 bits.
#pragma once

#include "ir/builder.h"

namespace pyker::ir {

/// A 64-bit value that is congruent to `dividend` modulo `modulus`, which is not 0. The dividend is a tree of
/// open ring operations (see demanded_bits.h). Its leaves and the modulus are cheap, and have no unbounded
/// node.
Expr congruent_value(Builder& code, const Expr& dividend, const Expr& modulus);

}  // namespace pyker::ir
