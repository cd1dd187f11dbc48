#include "ir/passes/schedule/stream_stores.h"

#include <algorithm>

#include "ir/analysis/uniformity/simd_shapes.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using Shape = ShapeAnalysis::Shape;

constexpr std::int64_t kLeastBytes = std::int64_t{16} << 20;
/// The lines at the ends of a row are read all the same.
constexpr std::int64_t kLeastRowBytes = 512;

bool is_straight(const Block& body) {
  const auto is_plain = [](const Stmt& stmt) {
    return stmt.kind == Kind::Assign || stmt.kind == Kind::Store || stmt.kind == Kind::If ||
           (stmt.kind == Kind::For && std::ranges::all_of(stmt.values, is_constant));
  };
  // A call takes longer than memory does.
  const auto is_slow = [](const Expr& node) {
    return node->type.lanes > 1 || (node->kind == Node::Kind::Call && abi::is_float(element_of(node)) &&
                                    !calls(node, abi::kInstruction));
  };
  return !any_stmt(body, [&](const Stmt& stmt) { return !is_plain(stmt); }) && !any_node(body, is_slow);
}

bool may_stream(const Module& module, const Stmt& loop, const Stmt& store) {
  const int id = store.values[0]->id;
  const Buffer& buffer = module.buffers[id];
  if (buffer.space != Buffer::Space::Global || !buffer.exclusive || abi::is_complex(buffer.element) ||
      module.arguments[buffer.argument].read || module.arguments[buffer.argument].type.rank == 0)
    return false;
  int accesses = 0;
  for_each_node(loop.body, [&](const Expr& node) {
    accesses += node->kind == Node::Kind::Load && node->id == id ? 1 : 0;
  });
  const ShapeAnalysis shapes(module, loop);
  // Such a loop is in a tile, and its runs are short.
  const auto gathers = [&](const Expr& node) {
    return node->kind == Node::Kind::Load && shapes.shape_of(address_of(node)) == Shape::Varying;
  };
  return accesses == 1 && shapes.shape_of(address_of(store.values[0])) == Shape::Consecutive &&
         std::ranges::none_of(loop.body,
                              [&](const Stmt& stmt) { return any_node(stmt.values.back(), gathers); });
}

Expr is_large(const Module& module, const Buffer& buffer) {
  const auto reaches = [&](abi::Input count, std::int64_t bytes) {
    return binary(Op::GreaterEqual, input(count), integer(bytes / abi::size_of(buffer.element)));
  };
  const int last = module.arguments[buffer.argument].type.rank - 1;
  return binary(Op::And, reaches({abi::Input::Kind::Size, buffer.argument}, kLeastBytes),
                reaches({abi::Input::Kind::Shape, buffer.argument, last}, kLeastRowBytes));
}

}  // namespace

void stream_stores(Module& module, Assumptions& assumptions) {
  for_each_stmt(module.body, [&](Stmt& loop) {
    // A loop of a constant length is a short one.
    if (loop.kind != Kind::For || integer_value(loop.values[2]) != 1 || loop.loop.lanes > 1 ||
        is_constant(loop.values[1]) || !is_straight(loop.body))
      return;
    for (Stmt& stmt : loop.body) {
      if (stmt.kind == Kind::Store && may_stream(module, loop, stmt) &&
          assumptions.assume(is_large(module, module.buffers[stmt.values[0]->id])))
        stmt.id = Stmt::kStreaming;
    }
  });
}

}  // namespace pyker::ir
