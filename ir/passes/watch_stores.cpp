#include "ir/passes/watch_stores.h"

#include <fmt/core.h>

#include <limits>
#include <map>

#include "ir/builder.h"

namespace pyker::ir {
namespace {

void claim(Builder& code, const Expr& element, int owners) {
  const Module& module = code.module();
  std::vector<Expr> address = element->operands;
  for (int axis = 0; axis < std::ssize(address) / 2; ++axis)
    address[2 * axis + 1] = input({abi::Input::Kind::Stride, module.buffers[owners].argument, axis});
  const Expr number = binary(Op::Modulo, item_number(), integer(std::numeric_limits<std::int32_t>::max()));
  const Expr claimant = code.let("claimant", cast(DType::Int32, binary(Op::Add, number, integer(1))));
  const Expr owner = code.module().add_variable("owner", DType::Int32);
  code.add(Stmt::Kind::Atomic, {load(owners, DType::Int32, std::move(address)), claimant},
           static_cast<int>(AtomicOp::Exchange))
      .targets = {owner};
  const auto iteration = [](const Expr& mark) {
    return binary(Op::Subtract, cast(DType::Int64, mark), integer(1));
  };
  code.check(
      binary(Op::Or, binary(Op::Equal, owner, integer(0, DType::Int32)), binary(Op::Equal, owner, claimant)),
      "RuntimeError",
      fmt::format("a race: the iterations numbered {{0}} and {{1}} store to the same element of '{}'",
                  module.buffers[element->id].name),
      {iteration(owner), iteration(claimant)});
}

Block with_claims(Module& module, Block block, const std::map<int, int>& owners) {
  Builder code(module);
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    if (stmt.kind == Stmt::Kind::Store && owners.contains(stmt.values[0]->id))
      claim(code, stmt.values[0], owners.at(stmt.values[0]->id));
    stmt.body = with_claims(module, std::move(stmt.body), owners);
    stmt.orelse = with_claims(module, std::move(stmt.orelse), owners);
    code.append(std::move(stmt));
  }
  return code.finish();
}

}  // namespace

void watch_stores(Module& module, const std::set<int>& buffers) {
  std::map<int, int> owners;
  for (const int id : buffers) {
    const abi::Argument& watched = module.arguments[module.buffers[id].argument];
    owners[id] = module.add_array("owners_of_" + watched.name, DType::Int32, watched.type.rank);
  }
  module.body = with_claims(module, std::move(module.body), owners);
}

}  // namespace pyker::ir
