#include <algorithm>

#include "ir/analysis/ranges/range_walker.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// Narrows an int64 that is known to fit.
Expr to_32_bits(const Expr& wide) {
  const Expr narrow = cast(DType::Int32, wide);
  return narrow->kind == Node::Kind::Cast && narrow->operands[0] == wide ? as_plain(narrow) : narrow;
}

class Narrower : public RangeWalker {
 public:
  Narrower(Module& module, Assumptions& assumptions) : RangeWalker(module, assumptions) {
    for (const Variable& variable : module.variables) fitting_.push_back(variable.type == Type(DType::Int64));
  }

  /// The int64 variables that only ever hold values of 32 bits.
  const std::vector<bool>& fitting() const { return fitting_; }

 private:
  bool fits(const Linear& value) {
    const Interval all = Interval::of(DType::Int32);
    return ranges.facts.prove_or_assume(all.high - value) && ranges.facts.prove_or_assume(value - all.low);
  }

  void note_value(const Expr& variable, const Linear& value) override {
    fitting_[variable->id] = fitting_[variable->id] && fits(value);
  }

  /// Whether the node means the same on narrower operands, given that they and its result fit.
  static bool ignores_width(const Expr& node) {
    if (node->kind == Node::Kind::Call) return node->builtin->spelling.ends_with("_index");
    if (node->kind != Node::Kind::Operation) return false;
    if (node->op != Op::ShiftLeft && node->op != Op::ShiftRight) return node->op != Op::Power;
    const auto count = integer_value(node->operands[1]);
    return count >= 0 && count < 32;
  }

  Expr rewrite_node(const Expr& node) override {
    if (node->uniform || node->operands.empty() || node->operands.back()->type != Type(DType::Int64))
      return node;
    const bool selects = node->kind == Node::Kind::Select;
    if (!selects && !ignores_width(node)) return node;
    const auto value_fits = [&](const Expr& expr) { return fits(ranges.value(expr)); };
    const bool compares = element_of(node) == DType::Bool;
    // A select's other operand may be anything, and a wrapped index lies between its two operands.
    if (!selects && !std::ranges::all_of(node->operands, value_fits)) return node;
    if (!compares && node->kind != Node::Kind::Call && !value_fits(node)) return node;
    const Expr narrow = map_operands(node, [](const Expr& operand) {
      return element_of(operand) == DType::Bool ? operand : to_32_bits(operand);
    });
    return compares ? narrow : cast(DType::Int64, narrow);
  }

  std::vector<bool> fitting_;
};

void narrow_addresses(Module& module, Assumptions& assumptions) {
  rewrite_nodes(module.body, [&](const Expr& node) {
    if (node->kind != Node::Kind::Load || node->operands.empty()) return node;
    const Buffer& buffer = module.buffers[node->id];
    const Expr span = buffer.length ? buffer.length : input({abi::Input::Kind::Span, buffer.argument});
    if (!assumptions.assume(binary(Op::Less, span, integer(kSmallLimit)))) return node;
    // An index or a stride that does not fit is multiplied by zero.
    return map_operands(node, [](const Expr& operand) { return cast(DType::Int32, operand); });
  });
}

}  // namespace

void narrow_indices(Module& module, Assumptions& assumptions) {
  Narrower narrower(module, assumptions);
  narrower.run();
  retype_variables(module, narrower.fitting(), DType::Int32);
  narrow_addresses(module, assumptions);
}

}  // namespace pyker::ir
