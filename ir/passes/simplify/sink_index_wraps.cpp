#include <algorithm>

#include "ir/builder.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

const Expr& before_casts(const Expr& expr) {
  return expr->kind == Node::Kind::Cast ? before_casts(expr->operands[0]) : expr;
}

/// Whether the first check refuses a NaN, which would fail the second too, as when a float becomes an index.
bool is_implied(const Stmt& first, const Stmt& second) {
  if (first.kind != Kind::Check || second.kind != Kind::Check || !is_operation(first.values[0], Op::Not) ||
      !is_operation(second.values[0], Op::And))
    return false;
  const Expr& test = first.values[0]->operands[0];
  const Expr& upper = second.values[0]->operands[1];
  return test->kind == Node::Kind::Call && test->builtin->spelling == "isnan" &&
         is_operation(upper, Op::Less) && same(upper->operands[0], test->operands[0]);
}

/// Whether the check is `index >= -length and index < length`, for a variable and a uniform length.
bool checks_index(const Stmt& stmt) {
  if (stmt.kind != Kind::Check || !is_operation(stmt.values[0], Op::And)) return false;
  const Expr& lower = stmt.values[0]->operands[0];
  const Expr& upper = stmt.values[0]->operands[1];
  if (!is_operation(lower, Op::GreaterEqual) || !is_operation(upper, Op::Less)) return false;
  const Expr& index = upper->operands[0];
  const auto uncast = [](const Expr& expr) {
    return expr->kind == Node::Kind::Cast ? expr->operands[0] : expr;
  };
  const Expr length = uncast(upper->operands[1]);
  const bool is_length = length->kind == Node::Kind::Input && length->input.kind == abi::Input::Kind::Shape;
  return before_casts(index)->kind == Node::Kind::Variable && abi::is_signed(element_of(index)) &&
         same(lower->operands[0], index) && is_length &&
         same(uncast(lower->operands[1]), unary(Op::Negate, length));
}

/// The statement at `place` is such a check.
void add_test(Builder& code, Block& block, std::size_t place) {
  const Expr upper = block[place].values[0]->operands[1];
  const Expr& index = upper->operands[0];
  const Expr& variable = before_casts(index);
  std::vector<std::pair<Expr, Expr>> wraps;
  const auto is_index = [&](const Expr& expr) {
    return same(expr, index) || same(expr, cast(DType::Int32, index));
  };
  const auto name_wrap = [&](const Expr& node) {
    if (node->kind != Node::Kind::Call || node->builtin->spelling != "wrap_index" ||
        !is_index(node->operands[0]) || !node->operands[1]->uniform)
      return node;
    const auto known = std::ranges::find_if(wraps, [&](const auto& each) { return same(each.first, node); });
    return known != wraps.end() ? known->second
                                : wraps.emplace_back(node, code.let("place", node->operands[0])).second;
  };
  const auto changes = [&](const Stmt& stmt) {
    return std::ranges::any_of(stmt.targets, [&](const Expr& target) { return same(target, variable); });
  };
  for (std::size_t next = place + 1; next < block.size(); ++next) {
    Stmt& stmt = block[next];
    if (any_stmt(stmt.body, changes) || any_stmt(stmt.orelse, changes)) break;
    for (Expr& value : stmt.values) value = rewrite_nodes(value, name_wrap);
    for (Block* inner : {&stmt.body, &stmt.orelse}) rewrite_nodes(*inner, name_wrap);
    if (changes(stmt)) break;
  }
  if (wraps.empty()) return code.append(std::move(block[place]));
  const DType bits = abi::integer_type(abi::size_of(element_of(index)), false);
  code.branch(binary(Op::GreaterEqual, cast(bits, index), cast(bits, upper->operands[1])), code.capture([&] {
    code.append(std::move(block[place]));
    for (const auto& [wrap, name] : wraps) code.assign(name, wrap);
  }));
}

Block rewrite(Module& module, Block block) {
  Builder code(module);
  for (std::size_t place = 0; place < block.size(); ++place) {
    Stmt& stmt = block[place];
    code.span = stmt.span;
    stmt.body = rewrite(module, std::move(stmt.body));
    stmt.orelse = rewrite(module, std::move(stmt.orelse));
    if (checks_index(stmt)) {
      add_test(code, block, place);
    } else if (place + 1 < block.size() && is_implied(stmt, block[place + 1])) {
      Stmt& stricter = block[++place];
      const Expr fails = unary(Op::Not, stricter.values[0]);
      code.branch(fails, Block{std::move(stmt), std::move(stricter)});
    } else {
      code.append(std::move(stmt));
    }
  }
  return code.finish();
}

}  // namespace

void sink_index_wraps(Module& module) { module.body = rewrite(module, std::move(module.body)); }

}  // namespace pyker::ir
