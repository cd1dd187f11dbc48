#include "ir/passes/program/kernels/outline.h"

#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {

using Kind = Stmt::Kind;

std::vector<std::pair<Expr, AtomicOp>> outer_totals(const Block& block) {
  std::set<int> seen;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Assign) seen.insert(stmt.targets[0]->id);
  });
  std::vector<std::pair<Expr, AtomicOp>> totals;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Accumulate && seen.insert(stmt.targets[0]->id).second)
      totals.emplace_back(stmt.targets[0], static_cast<AtomicOp>(stmt.id));
  });
  return totals;
}

void assign_indices(Builder& code, std::span<const Expr> indices, const std::vector<Expr>& lengths,
                    Expr position) {
  for (std::size_t axis = indices.size(); axis-- > 1;) {
    const Expr rest = code.let("row", over(position, lengths[axis]));
    code.assign(indices[axis], modulo(position, lengths[axis]));
    position = rest;
  }
  code.assign(indices[0], position);
}

void lower_accumulations(Module& module, Block& block) {
  rewrite_stmts(module, block, [](Builder& code, Stmt&& stmt) {
    if (stmt.kind != Kind::Accumulate) return code.append(std::move(stmt));
    const auto op = static_cast<AtomicOp>(stmt.id);
    const bool reads_twice = op == AtomicOp::Minimum || op == AtomicOp::Maximum;
    code.assign(stmt.targets[0], combined(op, stmt.targets[0],
                                          reads_twice ? code.let("term", stmt.values[0]) : stmt.values[0]));
  });
}

void serialise_nests(Module& module, Block& block) {
  rewrite_stmts(module, block, [&](Builder& code, Stmt&& stmt) {
    stmt.kind == Kind::Parallel ? code.append(as_serial_loops(module, std::move(stmt)))
                                : code.append(std::move(stmt));
  });
}

Outliner::Outliner(const Module& program, ProgramDependences& dependences, int first, std::set<int> own)
    : program_(program), dependences_(dependences), first_(first), own_(std::move(own)) {
  kernel.name = program.name;
  kernel.span = program.span;
  kernel.files = program.files;
  kernel.label_count = program.label_count;
}

Expr Outliner::capture(const Expr& value) {
  if (is_constant(value)) return value;
  Expr& known = inputs_[value];
  if (known) return known;
  const std::string name = is_variable(value)                 ? program_.variables[value->id].name
                           : value->kind != Node::Kind::Input ? "value"
                           : value->input.kind == abi::Input::Kind::Scalar
                               ? program_.arguments[value->input.argument].name
                               : "length";
  kernel.arguments.push_back({name, {element_of(value)}});
  arguments.push_back(value);
  return known = input({abi::Input::Kind::Scalar, static_cast<int>(arguments.size()) - 1}, element_of(value));
}

int Outliner::capture_array(const Expr& handle, DType element, int rank) {
  // The Words input is the one handle that is no variable.
  const auto [known, is_new] = buffers_.try_emplace({is_variable(handle) ? handle->id : -1, element, rank});
  if (!is_new) return known->second;
  arguments.push_back(handle);
  return known->second = kernel.add_array(
             is_variable(handle) ? program_.variables[handle->id].name : "numbers", element, rank);
}

void Outliner::allocate(const Stmt& stmt) {
  const std::vector<Expr> lengths = lengths_of(stmt);
  OwnArray array{0, std::vector<Expr>(lengths.size())};
  Expr room = integer(1);
  for (std::int64_t order = 1; order <= std::ssize(lengths); ++order) {
    for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
      if (integer_value(stmt.values[2 * axis + 1]) != order) continue;
      array.strides[axis] = room;
      room = bounded_product(
          room,
          capture(binary(Op::Max, dependences_.definitions.upper_bound(lengths[axis], first_), integer(1))));
    }
  }
  const Buffer::Space space = nest_depth_ > 0 ? inner_space : outer_space;
  if (space == Buffer::Space::Scratch && !groups_share_scratch) {
    array.part_length = room;
    room = bounded_product(room, input({abi::Input::Kind::GroupCount}));
  }
  const DType element = program_.buffers[stmt.id].element;
  array.buffer = kernel.add_buffer(program_.variables[stmt.targets[0]->id].name,
                                   element == DType::Float16 ? DType::Float32 : element, space, room);
  own_arrays_[stmt.targets[0]->id] = std::move(array);
}

Expr Outliner::convert_load(const Expr& node) {
  const Expr& handle = handle_of(node);
  const auto own = is_variable(handle) ? own_arrays_.find(handle->id) : own_arrays_.end();
  const bool is_own = own != own_arrays_.end();
  const int buffer =
      is_own ? own->second.buffer : capture_array(handle, program_.buffers[node->id].element, rank_of(node));
  const int argument = kernel.buffers[buffer].argument;
  std::vector<Expr> operands;
  if (is_own && own->second.part_length) operands = {work_item(Query::GroupId, 0), own->second.part_length};
  for (int axis = 0; axis < rank_of(node); ++axis) {
    if (!is_own && order_of(node, axis) == 1) fastest_axes.emplace(argument, axis);
    operands.push_back(convert(index_of(node, axis)));
    operands.push_back(is_own ? own->second.strides[axis]
                              : input({abi::Input::Kind::Stride, argument, axis}));
  }
  return load(buffer, node->type, std::move(operands), node->part);
}

Expr Outliner::convert(const Expr& expr) {
  if (expr->kind == Node::Kind::Load) return convert_load(expr);
  // A division may trap, so no compiler takes it out of a loop. The host makes it, whatever the divisor is.
  if (expr->uniform && is_operation(expr, {Op::FloorDivide, Op::Modulo}) && !abi::is_float(element_of(expr)))
    return capture(dependences_.definitions.before(expr, first_));
  if (expr->kind == Node::Kind::Input || expr->kind == Node::Kind::Host ||
      (is_variable(expr) && !own_.contains(expr->id)))
    return capture(expr);
  if (!is_variable(expr)) return map_operands(expr, [&](const Expr& operand) { return convert(operand); });
  Expr& known = variables_[expr->id];
  const Variable& old = program_.variables[expr->id];
  if (!known) known = kernel.add_variable(old.name, old.type, old.is_temporary);
  return known;
}

Block Outliner::convert(const Block& block) {
  Block result;
  for (const Stmt& stmt : block) {
    if (stmt.kind == Kind::Allocate) {
      allocate(stmt);
      continue;
    }
    const auto convert_one = [&](const Expr& expr) { return convert(expr); };
    Stmt copy{stmt.kind,
              stmt.span,
              stmt.kind == Kind::Store ? 0 : stmt.id,
              stmt.loop,
              transformed(stmt.targets, convert_one),
              transformed(stmt.values, convert_one)};
    nest_depth_ += stmt.kind == Kind::Parallel ? 1 : 0;
    copy.body = convert(stmt.body);
    nest_depth_ -= stmt.kind == Kind::Parallel ? 1 : 0;
    copy.orelse = convert(stmt.orelse);
    result.push_back(std::move(copy));
  }
  return result;
}

}  // namespace pyker::ir
