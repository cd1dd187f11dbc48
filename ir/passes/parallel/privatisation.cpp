#include "ir/passes/parallel/privatisation.h"

#include <optional>

#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::ir {
namespace {

using InputKind = abi::Input::Kind;

/// The operation, if it commutes, is all that the module does with the buffer, and has no result in use.
std::optional<AtomicOp> only_update_of(const Module& module, int buffer) {
  std::optional<AtomicOp> op;
  int updates = 0;
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Atomic || stmt.values[0]->id != buffer || !stmt.targets.empty()) return;
    if (!op) op = static_cast<AtomicOp>(stmt.id);
    if (op == static_cast<AtomicOp>(stmt.id)) ++updates;
  });
  for_each_node(module.body, [&](const Expr& node) {
    if (node->kind == Node::Kind::Load && node->id == buffer) --updates;
  });
  const bool commutes = op != AtomicOp::Sub && op != AtomicOp::Exchange && op != AtomicOp::CompareExchange;
  return updates == 0 && commutes ? op : std::nullopt;
}

/// Atomic operations on anything narrower are slow.
DType type_of_bins(DType element) { return abi::size_of(element) < 4 ? DType::Int32 : element; }

}  // namespace

PrivatisedBins::PrivatisedBins(Module& module, std::int64_t group_size, Assumptions& assumptions)
    : module_(module), group_size_(group_size) {
  // Every device has 32 KiB. A group needs some of them for its reductions.
  Expr room = integer(group_size == 1 ? 32 << 10 : 16 << 10);
  for (int id = 0, count = static_cast<int>(module.buffers.size()); id < count; ++id) {
    const Buffer array = module.buffers[id];
    const auto op =
        array.exclusive && !abi::is_complex(array.element) ? only_update_of(module, id) : std::nullopt;
    if (!op) continue;
    const DType type = type_of_bins(array.element);
    const Expr span = input({InputKind::Span, array.argument});
    const Expr left = binary(Op::Subtract, room, times(span, integer(abi::size_of(type))));
    Expr fits =
        binary(Op::And, binary(Op::GreaterEqual, left, integer(0)), binary(Op::Greater, span, integer(0)));
    for (int axis = 0; axis < module.arguments[array.argument].type.rank; ++axis) {
      fits = binary(Op::And, fits,
                    binary(Op::GreaterEqual, input({InputKind::Stride, array.argument, axis}), integer(0)));
    }
    if (!assumptions.assume(fits)) continue;
    room = left;
    const Copy& copy = copies_.emplace_back(
        Copy{id, module.add_buffer(array.name + "_bins", type, Buffer::Space::Local, span), *op});
    for_each_stmt(module.body, [&](Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::Atomic && stmt.values[0]->id == id) redirect(stmt, copy);
    });
  }
}

void PrivatisedBins::redirect(Stmt& update, const Copy& copy) const {
  const DType type = module_.buffers[copy.bins].element;
  const Expr bin = load(copy.bins, type, update.values[0]->operands);
  const Expr operand = cast(type, update.values[1]);
  update.values = {bin, group_size_ > 1 ? operand : combined(copy.op, bin, operand)};
  if (group_size_ == 1) update.kind = Stmt::Kind::Store;
}

std::string PrivatisedBins::names() const {
  return join(transformed(copies_, [&](const Copy& copy) { return module_.buffers[copy.array].name; }));
}

template <typename Visit>
void PrivatisedBins::for_each_bin(Builder& code, const Expr& local_id, Visit&& visit) const {
  for (const Copy& copy : copies_) {
    const Buffer& bins = module_.buffers[copy.bins];
    const Expr index = module_.add_variable("bin", DType::Int64);
    const Expr identity = cast(bins.element, identity_of(copy.op, module_.buffers[copy.array].element));
    Block body = code.capture([&] {
      visit(copy, load(copy.bins, bins.element, {index, integer(1)}), identity);
    });
    code.for_loop(index, local_id, bins.length, integer(group_size_), std::move(body)).loop.plain = true;
  }
}

void PrivatisedBins::clear(Builder& code, const Expr& local_id) const {
  for_each_bin(code, local_id,
               [&](const Copy&, const Expr& bin, const Expr& identity) { code.store(bin, identity); });
}

void PrivatisedBins::add_to_arrays(Builder& code, const Expr& local_id) const {
  for_each_bin(code, local_id, [&](const Copy& copy, const Expr& bin, const Expr& identity) {
    const DType type = module_.buffers[copy.array].element;
    // The gaps in a strided array are never updated, so they are skipped too.
    code.branch(binary(Op::NotEqual, to_word(bin), to_word(identity)), code.capture([&] {
      code.add(Stmt::Kind::Atomic, {load(copy.array, type, bin->operands), cast(type, bin)},
               static_cast<int>(copy.op));
    }));
  });
}

}  // namespace pyker::ir
