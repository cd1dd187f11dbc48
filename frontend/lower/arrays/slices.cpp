#include "frontend/lower/arrays/slices.h"

#include "frontend/lower/numbers/conversions.h"
#include "frontend/program/state.h"

namespace pyker::frontend {
namespace {

using ir::binary;
using ir::integer;

Expr from_start(const Expr& bound, const Expr& length) {
  if (!bound->uniform) return ir::call(ir::builtin("wrap_index"), {bound, length});
  return ir::select(binary(Op::Less, bound, integer(0)), ir::plain_binary(Op::Add, length, bound), bound);
}

/// What a program assumes that the result of a clamp or a select is.
Expr usual(const Code& code, const Expr& expr) {
  if (!code.is_in_program() || !expr->uniform) return expr;
  const auto& parts = expr->operands;
  if (expr->kind == ir::Node::Kind::Select) return parts[assume(code, parts[0]) ? 1 : 2];
  if (!ir::is_operation(expr, {Op::Min, Op::Max})) return expr;
  const Op wins = expr->op == Op::Min ? Op::LessEqual : Op::GreaterEqual;
  return parts[assume(code, binary(wins, parts[0], parts[1])) ? 0 : 1];
}

/// Splits a sum into the part that the host can compute, and the rest.
std::pair<Expr, Expr> split_sum(const Expr& sum) {
  if (sum->uniform) return {sum, integer(0)};
  if (!ir::is_operation(sum, Op::Add) && !ir::is_operation(sum, Op::Subtract)) return {integer(0), sum};
  const auto [first_uniform, first_rest] = split_sum(sum->operands[0]);
  const auto [second_uniform, second_rest] = split_sum(sum->operands[1]);
  return {binary(sum->op, first_uniform, second_uniform), binary(sum->op, first_rest, second_rest)};
}

/// A window such as `a[i - r : i + r + 1]` is never longer than its ends are apart.
Expr limit_of_window(const Expr& low, const Expr& high, const Expr& limit) {
  if (!low || !high) return limit;
  const auto [low_uniform, low_rest] = split_sum(low);
  const auto [high_uniform, high_rest] = split_sum(high);
  if (!ir::same(low_rest, high_rest)) return limit;
  const Expr width = binary(Op::Subtract, high_uniform, low_uniform);
  if (ir::integer_value(width) >= 0 && ir::integer_value(width) <= 64) return width;
  return ir::select(binary(Op::Less, width, integer(0)), limit, binary(Op::Min, width, limit));
}

}  // namespace

Expr count_steps(const Expr& start, const Expr& stop, const Expr& step) {
  const Expr distance = binary(Op::Subtract, stop, start);
  if (ir::integer_value(step) == 1) return binary(Op::Max, distance, integer(0));
  if (ir::integer_value(step) == -1) return binary(Op::Max, binary(Op::Subtract, start, stop), integer(0));
  const Expr sign = ir::select(binary(Op::Greater, step, integer(0)), integer(1), integer(-1));
  return binary(
      Op::Max,
      binary(Op::Add, binary(Op::FloorDivide, binary(Op::Subtract, distance, sign), step), integer(1)),
      integer(0));
}

SliceOfAxis resolve_slice(Code& code, const Value& slice, const Extent& axis) {
  std::vector<Expr> written;
  written.reserve(slice.elements.size());
  for (const Value& part : slice.elements)
    written.push_back(part.is_none() ? nullptr : to_index(code, part, "a slice index"));
  const Expr step = written[2] ? code.cheap(written[2], "step") : integer(1);
  code.check(binary(Op::NotEqual, step, integer(0)), "ValueError", "slice step cannot be zero");
  const Expr goes_up = binary(Op::Greater, step, integer(0));
  const Expr& length = axis.length;
  const Expr last = ir::plain_binary(Op::Subtract, length, integer(1));
  const auto bound = [&](const Expr& given, bool is_start) {
    const Expr lowest = ir::select(goes_up, integer(0), integer(-1));
    const Expr highest = ir::select(goes_up, length, last);
    if (!given)
      return is_start ? ir::select(goes_up, integer(0), last) : ir::select(goes_up, length, integer(-1));
    const Expr value = code.cheap(given, is_start ? "start" : "stop");
    const auto known = ir::integer_value(value);
    const Expr raised =
        known >= 0 ? value : usual(code, binary(Op::Max, usual(code, from_start(value, length)), lowest));
    // Going up, a start beyond the end gives an empty slice as it is.
    return (known && *known < 0) || (is_start && ir::is_true(goes_up))
               ? raised
               : usual(code, binary(Op::Min, raised, highest));
  };
  const Expr start = code.cheap(bound(written[0], true), "start");
  const Expr stop = bound(written[1], false);
  const bool is_whole =
      !written[0] && !written[1] && (ir::integer_value(step) == 1 || ir::integer_value(step) == -1);
  const Expr count = is_whole ? length : code.cheap(usual(code, count_steps(start, stop, step)), "length");
  if (count->uniform) return {start, step, {count, count}};
  return {start,
          step,
          {count, ir::is_true(goes_up) ? limit_of_window(written[0], written[1], axis.limit) : axis.limit}};
}

}  // namespace pyker::frontend
