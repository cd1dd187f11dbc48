#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using InputKind = abi::Input::Kind;

Expr updated(const Stmt& atomic, const Expr& old) {
  const auto op = static_cast<AtomicOp>(atomic.id);
  const Expr& value = atomic.values[1];
  if (op == AtomicOp::Sub) return binary(Op::Subtract, old, value);
  if (op == AtomicOp::Exchange) return value;
  if (op != AtomicOp::CompareExchange) return combined(op, old, value);
  const auto bits = [](const Expr& number) {
    if (!abi::is_float(element_of(number))) return number;
    return call(builtin(element_of(number) == DType::Float32 ? "as_int" : "as_long"), {number});
  };
  return select(binary(Op::Equal, bits(old), bits(atomic.values[2])), value, old);
}

/// No other work-item can come between.
void lower_private_atomic(Builder& code, Stmt&& stmt) {
  if (stmt.kind != Stmt::Kind::Atomic ||
      code.module().buffers[stmt.values[0]->id].space != Buffer::Space::Private)
    return code.append(std::move(stmt));
  const Expr old = code.let("old", stmt.values[0]);
  code.store(stmt.values[0], updated(stmt, old));
  if (!stmt.targets.empty()) code.assign(stmt.targets[0], old);
}

/// A constant length that is enough and that fits in `room` bytes, or 0.
std::int64_t capacity_for(const Buffer& buffer, std::int64_t room, bool is_roomy, Assumptions& assumptions) {
  const std::int64_t most = room / abi::size_of(buffer.element);
  if (const auto length = integer_value(buffer.length)) return *length <= most ? *length : 0;
  for (const std::int64_t length : is_roomy ? std::vector{1024} : std::vector{16, 128}) {
    if (length <= most && assumptions.assume(binary(Op::LessEqual, buffer.length, integer(length))))
      return length;
  }
  return 0;
}

/// This work-item's number among all that are launched, and how many those are.
std::pair<Expr, Expr> item_and_count(const Module& module) {
  if (!module.global_size.empty()) return {work_item(Query::GlobalId, 0), module.global_size[0]};
  Expr item = integer(0);
  Expr count = integer(1);
  for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
    item = plus(
        item,
        times(minus(work_item(Query::GlobalId, axis), input({InputKind::GlobalOffset, 0, axis})), count));
    count = times(count, input({InputKind::GlobalSize, 0, axis}));
  }
  return {item, count};
}

void move_to_scratch(Module& module, int id, bool interleaves) {
  Buffer& buffer = module.buffers[id];
  const auto [item, count] = item_and_count(module);
  const Expr item_stride = interleaves ? integer(1) : named(buffer.length, buffer.name + "_length");
  const Expr element_stride = interleaves ? named(count, "items") : integer(1);
  const auto readdress = [&, item = item](const Expr& node) {
    if (node->kind != Node::Kind::Load || node->id != id) return node;
    std::vector<Expr> address{item, item_stride};
    for (std::size_t place = 0; place < node->operands.size(); place += 2) {
      address.push_back(cast(DType::Int64, node->operands[place]));
      address.push_back(times(cast(DType::Int64, node->operands[place + 1]), element_stride));
    }
    return load(id, node->type, std::move(address), node->part);
  };
  rewrite_nodes(module, readdress);
  buffer.space = Buffer::Space::Scratch;
  buffer.exclusive = true;
  buffer.length = bounded_product(buffer.length, count);
}

}  // namespace

void place_private_arrays(Module& module, abi::Target target, Assumptions& assumptions) {
  // A thread that runs one item at a time has its whole stack. Elsewhere, many items share what there is.
  const bool is_roomy = target == abi::Target::Cpu && !module.global_size.empty();
  std::int64_t room = is_roomy ? 256 << 10 : 1 << 10;
  std::vector<BufferUse> uses;
  for (std::size_t id = 0; id < module.buffers.size(); ++id) {
    if (module.buffers[id].space != Buffer::Space::Private) continue;
    if (uses.empty()) {
      for_each_body(module, [&](Block& body) { rewrite_stmts(module, body, lower_private_atomic); });
      uses = buffer_uses(module);
    }
    if (!uses[id].read && !uses[id].written) continue;
    Buffer& buffer = module.buffers[id];
    // Such as a vector's temporaries, which end up in registers however many there are.
    constexpr std::int64_t kTinyBytes = 32;
    if (integer_value(buffer.length).value_or(kTinyBytes + 1) <= kTinyBytes / abi::size_of(buffer.element))
      continue;
    if (const std::int64_t capacity = capacity_for(buffer, room, is_roomy, assumptions); capacity > 0) {
      buffer.length = integer(capacity);
      room -= capacity * abi::size_of(buffer.element);
    } else {
      // On a GPU, neighbouring work-items should touch neighbouring addresses.
      move_to_scratch(module, static_cast<int>(id), target == abi::Target::Gpu);
    }
  }
}

}  // namespace pyker::ir
