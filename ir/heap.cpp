#include "ir/heap.h"

namespace pyker::ir {

int heap_of(Module& module, DType element) {
  for (int id = 0; id < std::ssize(module.buffers); ++id) {
    if (module.buffers[id].space == Buffer::Space::Heap && module.buffers[id].element == element) return id;
  }
  return module.add_buffer(std::string(abi::name_of(element)), element, Buffer::Space::Heap, nullptr);
}

std::vector<Expr> indices_of(const Expr& load) {
  std::vector<Expr> indices(rank_of(load));
  for (int axis = 0; axis < rank_of(load); ++axis) indices[axis] = index_of(load, axis);
  return indices;
}

Expr with_handle(const Expr& load, Expr handle) {
  std::vector<Expr> operands = load->operands;
  operands[0] = std::move(handle);
  return with_operands(load, std::move(operands));
}

std::vector<Expr> lengths_of(const Stmt& stmt) {
  const bool allocates = stmt.kind == Stmt::Kind::Allocate;
  std::vector<Expr> lengths(allocates ? stmt.values.size() / 2 : stmt.targets.size());
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    lengths[axis] = stmt.values[2 * axis + (allocates ? 0 : 1)];
  return lengths;
}

}  // namespace pyker::ir
