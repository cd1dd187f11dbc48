#include "ir/analysis/program/definitions.h"
#include "ir/analysis/program/handles.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {

using abi::HostCall;
using InputKind = abi::Input::Kind;

void name_arguments(Module& module) {
  Builder code(module, module.span);
  std::map<int, Expr> handles;
  rewrite_nodes(module.body, [&](const Expr& node) {
    if (node->kind != Node::Kind::Input || node->input.kind != InputKind::Offset) return node;
    const int argument = node->input.argument;
    Expr& handle = handles[argument];
    if (handle) return handle;
    handle = code.invoke({.kind = HostCall::Kind::Argument, .index = argument, .is_pure = true}, {}, 1)[0];
    module.variables[handle->id].name = module.arguments[argument].name;
    return handle;
  });
  code.append(std::move(module.body));
  module.body = code.finish();
}

void unify_lengths(Module& module, const std::vector<Expr>& guards) {
  Definitions definitions;
  ExprMap<Expr> replacements;
  const auto replaced = [&](const Expr& expr) {
    return rewrite_nodes(expr, [&](const Expr& node) {
      const auto found = node->kind == Node::Kind::Input ? replacements.find(node) : replacements.end();
      return found != replacements.end() ? found->second : node;
    });
  };
  for (Expr guard : guards) {
    if (is_operation(guard, Op::Not) && is_operation(guard->operands[0], Op::NotEqual))
      guard = binary(Op::Equal, guard->operands[0]->operands[0], guard->operands[0]->operands[1]);
    if (!is_operation(guard, Op::Equal) || element_of(guard->operands[0]) != DType::Int64) continue;
    const Affine zero =
        definitions.affine(replaced(guard->operands[0])) - definitions.affine(replaced(guard->operands[1]));
    const auto is_input = [&](const auto& term) {
      return definitions.atom(term.first)->kind == Node::Kind::Input;
    };
    // A length is replaced, so that no int of the user's comes to overflow otherwise.
    const auto pivot = std::find_if(zero.terms.rbegin(), zero.terms.rend(), [&](const auto& term) {
      return definitions.atom(term.first)->input.kind == InputKind::Shape &&
             (term.second == 1 || term.second == -1);
    });
    if (pivot == zero.terms.rend() || !std::ranges::all_of(zero.terms, is_input)) continue;
    const Expr old = definitions.atom(pivot->first);
    const Expr value = definitions.expression_of(Affine::of_symbol(pivot->first) - zero * pivot->second);
    replacements[old] = value;
    for (auto& [each, replacement] : replacements) replacement = replaced(replacement);
  }
  rewrite_values(module.body, replaced);
}

void assume_layouts(Module& module, Assumptions& assumptions) {
  const Handles handles(module);
  const std::set<const Stmt*> written = handles.written();
  const auto argument_of = [&](const Stmt* source) {
    const bool is_argument =
        source->kind == Stmt::Kind::Invoke && module.host_calls[source->id].kind == HostCall::Kind::Argument;
    return is_argument ? module.host_calls[source->id].index : -1;
  };
  std::vector<int> used;
  for (const Stmt& stmt : module.body) {
    const int argument = argument_of(&stmt);
    if (argument < 0) continue;
    module.arguments[argument].read = true;
    module.arguments[argument].written = written.contains(&stmt);
    for (const int other : used) {
      const auto [low, high] = std::minmax(argument, other);
      const Expr overlap = input({InputKind::Overlap, low, high}, DType::Bool);
      if ((module.arguments[low].written || module.arguments[high].written) &&
          !assumptions.assume(unary(Op::Not, overlap)))
        module.overlaps.emplace(low, high);
    }
    used.push_back(argument);
  }
  for_each_node(module.body, [&](const Expr& node) {
    if (node->kind != Node::Kind::Load || !handles.is_handle(handle_of(node))) return;
    for (const Stmt* source : handles.sources(handle_of(node))) {
      const int argument = argument_of(source);
      for (int axis = 0; argument >= 0 && axis < rank_of(node); ++axis) {
        if (order_of(node, axis) != 1) continue;
        // An axis with one element may have any stride, and no valid index can tell.
        const Expr is_unit =
            binary(Op::Or, binary(Op::Equal, input({InputKind::Stride, argument, axis}), integer(1)),
                   binary(Op::LessEqual, input({InputKind::Shape, argument, axis}), integer(1)));
        if (assumptions.assume(is_unit)) module.unit_strides.emplace(argument, axis);
      }
    }
  });
}

}  // namespace pyker::ir
