#include "frontend/lower/values/bindings.h"

#include <algorithm>
#include <set>

#include "frontend/lower/values/aggregates.h"
#include "frontend/lower/values/join.h"
#include "frontend/program/state.h"
#include "ir/traverse.h"

namespace pyker::frontend {

const Value& Bindings::value_in(const State& state, std::size_t local) {
  static const Value unset;
  const Value* value = state.at(local).get();
  return value != nullptr ? *value : unset;
}

Expr Bindings::variable_for(std::size_t local, const std::string& suffix, ir::Type type) {
  Expr& variable = variables_[{local, suffix, type.element}];
  if (!variable) variable = code_.module().add_variable(locals_.name(local) + suffix, type);
  return variable;
}

void Bindings::copy_all(Copies copies) {
  std::set<int> overwritten;
  const auto is_overwritten = [&](const Expr& node) {
    return node->kind == ir::Node::Kind::Variable && overwritten.contains(node->id);
  };
  for (auto& [target, value] : copies) {
    if (!overwritten.empty() && !value->uniform && ir::any_node(value, is_overwritten))
      value = code_.let("next_" + code_.module().variables[target->id].name, value);
    if (!ir::same(target, value)) overwritten.insert(target->id);
  }
  for (auto& [target, value] : copies) code_.assign(target, value);
}

void Bindings::assign(std::size_t local, Value value) {
  store_new_arrays(local, value);
  // Beyond this, repeating a uniform expression at each use would cost more than a variable does.
  constexpr int kLargestUniform = 100;
  Copies copies;
  Aggregates aggregates(code_, value);
  alias(local, map_leaves(value, [&](const Expr& leaf, const std::string& suffix) {
          if (!aggregates.next_is_member() && leaf->uniform && leaf->size <= kLargestUniform) {
            return leaf->size == 1 ? leaf : ir::named(leaf, locals_.name(local) + suffix);
          }
          return copies.emplace_back(variable_for(local, suffix, leaf->type), leaf).first;
        }));
  aggregates.declare(get(local), locals_.name(local));
  copy_all(std::move(copies));
}

Bindings::State Bindings::merge(const std::vector<const State*>& paths, const LocalSet* live,
                                std::vector<ir::Block>& copies) {
  State merged = *paths.front();
  std::set<std::size_t> changed;
  for (const State* path : paths) {
    for (const std::size_t local : merged.differences(*path)) changed.insert(local);
  }
  std::vector<Copies> by_path(paths.size());
  for (const std::size_t local : changed) {
    if (live != nullptr && !live->contains(local)) {
      merged.set(local, nullptr);
      continue;
    }
    std::vector<Value> values;
    values.reserve(paths.size());
    for (const State* path : paths) values.push_back(value_in(*path, local));
    const Combine in_variable = [&](const std::vector<Expr>& leaves, const std::string& suffix) {
      // A program's arrays mostly keep their lengths from one iteration to the next.
      const auto is_as_last = [&](const Expr& leaf) {
        return leaf->uniform &&
               (ir::same(leaf, leaves.back()) || assume(code_, ir::binary(Op::Equal, leaf, leaves.back())));
      };
      if (code_.is_in_program() && suffix.find("_shape") != std::string::npos &&
          std::ranges::all_of(leaves, is_as_last))
        return leaves.back();
      Expr variable = variable_for(local, suffix, leaves.front()->type);
      for (std::size_t path = 0; path < paths.size(); ++path)
        by_path[path].emplace_back(variable, leaves[path]);
      return variable;
    };
    merged.set(local, std::make_shared<const Value>(join(values, in_variable)));
    const Value& joined = value_in(merged, local);
    Aggregates(code_, joined).declare(joined, locals_.name(local));
  }
  copies.clear();
  for (Copies& each : by_path) copies.push_back(code_.capture([&] { copy_all(std::move(each)); }));
  return merged;
}

bool Bindings::same_values(const State& left, const State& right, const LocalSet& live) {
  return std::ranges::all_of(left.differences(right), [&](std::size_t local) {
    return !live.contains(local) || same(value_in(left, local), value_in(right, local));
  });
}

}  // namespace pyker::frontend
