#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/definitions.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/producers.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

constexpr std::size_t kMostVariables = 32;

/// The loads and stores of one array in some statements.
struct Uses {
  Uses(std::span<const Stmt> statements, const Expr& handle) {
    for (const Stmt& top : statements) {
      for_each_stmt_in({&top, 1}, [&](const Stmt& stmt) {
        for (const Expr& value : stmt.values) {
          for_each_node(value, [&](const Expr& node) {
            if (same(node, handle)) other_uses += stmt.kind == Kind::Atomic ? 2 : 1;
            if (node->kind != Node::Kind::Load || !same(handle_of(node), handle)) return;
            --other_uses;
            elements.push_back(node);
            users.insert(&top);
          });
        }
      });
    }
  }

  std::vector<Expr> elements;
  /// Those of the outermost statements that have any.
  std::set<const Stmt*> users;
  int other_uses = 0;
};

void rewrite_elements(std::span<Stmt> statements, const Expr& handle,
                      const std::function<Expr(const Expr&)>& replace) {
  const auto rewrite = [&](const Expr& node) {
    return node->kind == Node::Kind::Load && same(handle_of(node), handle) ? replace(node) : node;
  };
  for (Stmt& stmt : statements) {
    for (Expr& value : stmt.values) value = rewrite_nodes(value, rewrite);
    if (stmt.kind == Kind::Store && is_variable(stmt.values[0]))
      stmt = {Kind::Assign, stmt.span, 0, {}, {stmt.values[0]}, {stmt.values[1]}};
    rewrite_elements(stmt.body, handle, replace);
    rewrite_elements(stmt.orelse, handle, replace);
  }
}

/// Scalar replacement. A Parallel that stored to such an element would come to assign a variable from
/// outside.
bool make_variables(Module& module, Block& block, std::size_t place, const Uses& uses) {
  const auto has_constant_indices = [](const Expr& element) {
    return std::ranges::all_of(indices_of(element), is_constant);
  };
  const Expr handle = block[place].targets[0];
  const std::span rest = std::span(block).subspan(place + 1);
  bool is_stored_in_nest = false;
  for_each_stmt_in(rest, [&](const Stmt& nest) {
    is_stored_in_nest =
        is_stored_in_nest || (nest.kind == Kind::Parallel && !is_only_read(module, nest.body, handle));
  });
  ExprMap<Expr> variables;
  for (const Expr& element : uses.elements) variables[element];
  if (is_stored_in_nest || variables.size() > kMostVariables ||
      !std::ranges::all_of(uses.elements, has_constant_indices))
    return false;
  Builder code(module, block[place].span);
  for (const Expr& element : uses.elements) {
    if (!variables[element])
      variables[element] = code.let(module.variables[handle->id].name, integer(0, element_of(element)));
  }
  rewrite_elements(rest, handle, [&](const Expr& element) { return variables.at(element); });
  block[place] = {Kind::If, block[place].span, 0, {}, {}, {boolean(true)}, code.finish()};
  return true;
}

/// Moves the Allocate into the one statement that uses it, less the axes that a loop's indices go along.
bool sink_allocation(Block& block, std::size_t place, const Uses& uses) {
  Stmt& user = block[*uses.users.begin() - block.data()];
  const Expr handle = block[place].targets[0];
  const auto mentions = [&](const Block& part) { return !Uses(part, handle).elements.empty(); };
  if (std::ranges::any_of(user.values, [&](const Expr& value) { return reads(value, handle); }) ||
      mentions(user.orelse))
    return false;
  std::vector<int> kept;
  std::size_t dropped = 0;
  for (int axis = 0; axis < rank_of(uses.elements[0]); ++axis) {
    const Expr& index = index_of(uses.elements[0], axis);
    const bool is_own = std::ranges::any_of(user.targets, std::bind_front(same, index)) &&
                        std::ranges::all_of(uses.elements, [&](const Expr& element) {
                          return same(index_of(element, axis), index);
                        });
    const std::vector<Expr> indices = indices_of(uses.elements[0]);
    if (is_own && std::none_of(indices.begin(), indices.begin() + axis, std::bind_front(same, index))) {
      ++dropped;
    } else {
      kept.push_back(axis);
    }
  }
  if (is_any_loop(user) ? user.kind == Kind::While || dropped != user.targets.size() : user.kind != Kind::If)
    return false;
  // A row is worth keeping apart only for loops that work along it together.
  const auto is_fixed = [&](int axis) {
    return is_constant(block[place].values[2 * static_cast<std::size_t>(axis)]);
  };
  if (is_any_loop(user) && !std::ranges::all_of(kept, is_fixed) && !contains(user.body, Kind::Parallel))
    return false;

  const auto contracted = [&](std::span<const Expr> pairs) {
    const auto order = [&](int axis) { return *integer_value(pairs[2 * axis + 1]); };
    std::vector<Expr> result;
    for (const int axis : kept) {
      const auto faster = std::ranges::count_if(kept, [&](int other) { return order(other) < order(axis); });
      result.insert(result.end(), {pairs[2 * static_cast<std::size_t>(axis)], integer(faster + 1)});
    }
    return result;
  };
  rewrite_elements(user.body, handle, [&](const Expr& element) {
    std::vector<Expr> operands = contracted(std::span(element->operands).subspan(2));
    operands.insert(operands.begin(), {handle, integer(0)});
    return with_operands(element, std::move(operands));
  });
  Stmt allocation = std::move(block[place]);
  allocation.values = contracted(allocation.values);
  user.body.insert(user.body.begin(), std::move(allocation));
  block.erase(block.begin() + static_cast<std::ptrdiff_t>(place));
  return true;
}

bool contract_in(Module& module, Block& block) {
  bool has_changed = false;
  for (std::size_t place = block.size(); place-- > 0;) {
    if (block[place].kind != Kind::Allocate) continue;
    const Uses uses{std::span(block).subspan(place + 1), block[place].targets[0]};
    if (uses.other_uses != 0 || uses.elements.empty()) continue;
    has_changed = make_variables(module, block, place, uses) ||
                  (uses.users.size() == 1 && sink_allocation(block, place, uses)) || has_changed;
  }
  for (Stmt& stmt : block) {
    for (Block* inner : {&stmt.body, &stmt.orelse}) has_changed = contract_in(module, *inner) || has_changed;
  }
  return has_changed;
}

}  // namespace

bool contract_arrays(Module& module) { return contract_in(module, module.body); }

}  // namespace pyker::ir
