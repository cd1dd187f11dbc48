#include <algorithm>

#include "codegen/opencl/fewer_statements.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

using abi::Op;
using ir::Block;
using ir::Expr;
using ir::Stmt;
using Kind = Stmt::Kind;

/// Conditions that hold at some point. None reads memory.
class Facts {
 public:
  Facts with(const Expr& condition, bool value) const {
    Facts more = *this;
    more.add(condition, value);
    return more;
  }

  void add(const Expr& condition, bool value) {
    constexpr std::size_t kMost = 32;
    constexpr int kLargest = 32;
    if (ir::is_operation(condition, Op::Not)) return add(condition->operands[0], !value);
    if (ir::is_operation(condition, value ? Op::And : Op::Or)) {
      for (const Expr& operand : condition->operands) add(operand, value);
    } else if (condition->size <= kLargest && !ir::is_constant(condition) &&
               !ir::contains(condition, ir::Node::Kind::Load)) {
      if (known_.size() == kMost) known_.erase(known_.begin());
      const Expr opposite = ir::unary(Op::Not, condition);
      known_.push_back({value ? condition : opposite, value ? opposite : condition});
    }
  }

  /// Drops what the statement, or one inside it, may make untrue.
  void forget(const Stmt& stmt) {
    for (const Expr& target : stmt.targets)
      std::erase_if(known_, [&](const Fact& fact) { return ir::reads(fact.holds, target); });
    for (const Block* block : {&stmt.body, &stmt.orelse}) {
      for (const Stmt& inner : *block) forget(inner);
    }
  }

  Expr folded(const Expr& node) const {
    if (node->operands.empty() || node->kind == ir::Node::Kind::Host) return looked_up(node);
    if (!ir::is_lazy(node))
      return looked_up(ir::map_operands(node, [&](const Expr& operand) { return folded(operand); }));
    std::vector<Expr> operands = node->operands;
    operands[0] = folded(operands[0]);
    operands[1] = with(operands[0], !ir::is_operation(node, Op::Or)).folded(operands[1]);
    if (operands.size() > 2) operands[2] = with(operands[0], false).folded(operands[2]);
    return looked_up(ir::with_operands(node, std::move(operands)));
  }

 private:
  struct Fact {
    Expr holds;
    Expr fails;
  };

  Expr looked_up(const Expr& node) const {
    if (node->type != ir::Type(abi::DType::Bool)) return node;
    for (const Fact& fact : known_) {
      if (ir::same(node, fact.holds) || ir::same(node, fact.fails))
        return ir::boolean(ir::same(node, fact.holds));
    }
    return node;
  }

  std::vector<Fact> known_;
};

Block fold(ir::Module& module, Block block, Facts facts) {
  ir::Builder code(module);
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    if (ir::is_loop(stmt)) facts.forget(stmt);
    for (Expr& value : stmt.values) value = facts.folded(value);
    const Expr first = stmt.values.empty() ? nullptr : stmt.values[0];
    const bool branches = stmt.kind == Kind::If;
    stmt.body = fold(module, std::move(stmt.body), branches ? facts.with(first, true) : facts);
    stmt.orelse = fold(module, std::move(stmt.orelse), branches ? facts.with(first, false) : facts);

    // A tag that is copied is often tested again at once.
    const bool copies_tag = stmt.kind == Kind::Assign && first->kind == ir::Node::Kind::Variable &&
                            first->type == ir::Type(abi::DType::Int32);
    const auto is_zero = [](const Expr& tag) {
      return ir::binary(Op::Equal, tag, ir::integer(0, abi::DType::Int32));
    };
    const Expr zero_test = copies_tag ? facts.folded(is_zero(first)) : nullptr;
    if (stmt.kind == Kind::Check) facts.add(first, true);
    if (branches && ir::always_jumps(stmt.body) != ir::always_jumps(stmt.orelse))
      facts.add(first, ir::always_jumps(stmt.orelse));
    facts.forget(stmt);
    if (copies_tag && ir::is_constant(zero_test)) facts.add(is_zero(stmt.targets[0]), ir::is_true(zero_test));

    if (branches) {
      code.branch(first, std::move(stmt.body), std::move(stmt.orelse));
    } else if (stmt.kind != Kind::Check || !ir::is_true(first)) {
      code.append(std::move(stmt));
    }
  }
  return code.finish();
}

}  // namespace

void fold_known_tests(ir::Module& module) {
  ir::for_each_body(module, [&](Block& body) { body = fold(module, std::move(body), {}); });
}

}  // namespace pyker::codegen
