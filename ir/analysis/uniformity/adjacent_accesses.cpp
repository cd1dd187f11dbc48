#include "ir/analysis/uniformity/adjacent_accesses.h"

#include <algorithm>

namespace pyker::ir {
namespace {

bool is_index(const Expr& expr) {
  return expr->type == Type(DType::Int32) || expr->type == Type(DType::Int64);
}

}  // namespace

AdjacentAccesses::AdjacentAccesses(const Module& module, const Expr& column, const Block& definitions)
    : module_(module), symbols_{{column, 0}} {
  for (const Stmt& stmt : definitions) {
    if (is_index(stmt.targets[0])) variables_[stmt.targets[0]->id] = form_of(stmt.values[0]);
  }
}

Linear AdjacentAccesses::form_of(const Expr& expr) {
  const auto& operands = expr->operands;
  if (const auto value = integer_value(expr)) return *value;
  if (expr->kind == Node::Kind::Variable && variables_.contains(expr->id)) return variables_[expr->id];
  if (expr->kind == Node::Kind::Cast && is_index(operands[0])) return form_of(operands[0]);
  if (is_operation(expr, Op::Add)) return form_of(operands[0]) + form_of(operands[1]);
  if (is_operation(expr, Op::Subtract)) return form_of(operands[0]) - form_of(operands[1]);
  return Linear::of_symbol(symbols_.try_emplace(expr, static_cast<int>(symbols_.size())).first->second);
}

std::optional<AdjacentAccesses::Place> AdjacentAccesses::place_of(const Expr& load) {
  constexpr Interval kNear{-1024, 1024};
  const Buffer& buffer = module_.buffers[load->id];
  const bool is_plain_number =
      buffer.element == element_of(load) && buffer.element != DType::Bool && buffer.element != DType::Float16;
  const auto& operands = load->operands;
  if (buffer.space != Buffer::Space::Global || !buffer.exclusive || !is_plain_number || operands.empty() ||
      element_of(operands[0]) != DType::Int32)
    return std::nullopt;

  Row row{load->id};
  std::optional<Place> place;
  for (std::size_t index = 0; index < operands.size(); index += 2) {
    const Linear form = form_of(operands[index]);
    const Linear beyond = form - Linear::of_symbol(0);
    const bool moves = integer_value(operands[index + 1]) == 1 && beyond.is_constant() &&
                       kNear.contains({beyond.constant(), beyond.constant()});
    if (!form.known() || !operands[index + 1]->uniform || (moves && place)) return std::nullopt;
    if (moves) place = {0, static_cast<std::int64_t>(beyond.constant()), index};
    row.operands.push_back(moves ? Linear::of_symbol(0) : form);
    row.operands.push_back(form_of(operands[index + 1]));
  }
  if (!place) return std::nullopt;
  auto known = std::ranges::find(rows_, row);
  if (known == rows_.end()) known = rows_.insert(known, std::move(row));
  place->row = static_cast<int>(known - rows_.begin());
  return place;
}

}  // namespace pyker::ir
