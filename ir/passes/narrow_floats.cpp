#include "ir/passes/narrow_floats.h"

#include "ir/traverse.h"

namespace pyker::ir {

void narrow_floats(Module& module) {
  const auto is_double_variable = [](const Expr& node) {
    return node->kind == Node::Kind::Variable && node->type == Type(DType::Float64);
  };
  std::vector<int> exact_uses(module.variables.size());
  for (const Function& function : module.functions) {
    for (const Expr& parameter : function.parameters) ++exact_uses[parameter->id];
  }
  for_each_body(module, [&](const Block& body) {
    for_each_node(body, [&](const Expr& node) {
      if (is_double_variable(node)) ++exact_uses[node->id];
      if (node->kind == Node::Kind::Cast && element_of(node) == DType::Float32 &&
          is_double_variable(node->operands[0])) {
        --exact_uses[node->operands[0]->id];
      }
    });
    for_each_stmt(body, [&](const Stmt& stmt) {
      if (stmt.kind != Stmt::Kind::Call && stmt.kind != Stmt::Kind::Atomic) return;
      for (const Expr& target : stmt.targets) ++exact_uses[target->id];
    });
  });
  std::vector<bool> narrowed(module.variables.size());
  for (std::size_t id = 0; id < narrowed.size(); ++id) {
    narrowed[id] = module.variables[id].type == Type(DType::Float64) && exact_uses[id] == 0;
  }
  retype_variables(module, narrowed, DType::Float32);
}

}  // namespace pyker::ir
