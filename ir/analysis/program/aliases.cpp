#include "ir/analysis/program/aliases.h"

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using abi::HostCall;
using Kind = Stmt::Kind;

constexpr int kKept = 0;

}  // namespace

Aliases::Aliases(const Module& module) : module_(module) {
  const Handles handles(module);
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    for (const Expr& target : stmt.targets) {
      if (handles.is_handle(target)) numbers_.try_emplace(target->id, static_cast<int>(numbers_.size()) + 1);
    }
  });
  State state(numbers_.size() + 1);
  at_definition_ = state;
  walk(module.body, state);
}

bool Aliases::may_alias(const Expr& first, const Expr& second) const {
  // A handle that no array has reached is only in code that never runs.
  if (!is_handle(first) || !is_handle(second)) return true;
  const auto [earlier, later] = std::minmax(numbers_.at(first->id), numbers_.at(second->id));
  return earlier == later || at_definition_[later].contains(earlier);
}

bool Aliases::join(State& state, const State& other) {
  if (other.empty()) return false;
  bool has_grown = state.empty();
  state.resize(other.size());
  for (std::size_t handle = 0; handle < other.size(); ++handle)
    has_grown = state[handle].add_all(other[handle]) || has_grown;
  return has_grown;
}

IdSet Aliases::closure(const std::vector<Expr>& words, const State& state) const {
  IdSet all;
  for (const Expr& word : words) {
    if (!is_handle(word)) continue;
    all.insert(numbers_.at(word->id));
    all.add_all(state[numbers_.at(word->id)]);
  }
  return all;
}

void Aliases::define(int handle, IdSet aliases, State& state) {
  aliases.erase(handle);
  for (const int old : state[handle].members()) state[old].erase(handle);
  for (const int other : aliases.members()) state[other].insert(handle);
  at_definition_[handle].add_all(aliases);
  state[handle] = std::move(aliases);
}

void Aliases::walk_invoke(const Stmt& stmt, State& state) {
  const HostCall& call = module_.host_calls[stmt.id];
  const IdSet given = closure(stmt.values, state);
  IdSet shared = call.sharing == HostCall::Sharing::Nothing ? IdSet() : given;
  if (call.keeps) {
    IdSet kept = state[kKept];
    kept.add_all(given);
    define(kKept, std::move(kept), state);
  }
  if (call.sharing == HostCall::Sharing::Anything) {
    shared.insert(kKept);
    shared.add_all(state[kKept]);
  }
  if (call.kind == HostCall::Kind::Argument) {
    for (const auto& [other, handle] : arguments_) {
      if (module_.overlaps.contains(std::minmax(other, call.index))) shared.insert(handle);
    }
    arguments_[call.index] = numbers_.at(stmt.targets[0]->id);
  }
  for (const Expr& handle : new_handles(module_, stmt)) {
    define(numbers_.at(handle->id), shared, state);
    shared.insert(numbers_.at(handle->id));
  }
}

void Aliases::walk_loop(const Stmt& loop, State& state) {
  const State outer_breaks = std::exchange(breaks_, {});
  const State outer_continues = std::exchange(continues_, {});
  State& head = heads_[&loop];
  join(head, state);
  do {
    state = head;
    walk(loop.body, state);
    join(state, continues_);
  } while (join(head, state));
  state = head;
  join(state, breaks_);
  breaks_ = outer_breaks;
  continues_ = outer_continues;
}

void Aliases::walk(const Block& block, State& state) {
  const auto matters = [&](const Stmt& stmt) {
    return is_jump(stmt) || stmt.kind == Kind::Invoke ||
           (!stmt.targets.empty() && is_handle(stmt.targets[0]));
  };
  for (const Stmt& stmt : block) {
    if (state.empty()) return;
    if (!matters(stmt) && !any_stmt(stmt.body, matters) && !any_stmt(stmt.orelse, matters)) continue;
    switch (stmt.kind) {
      case Kind::Assign:
        define(numbers_.at(stmt.targets[0]->id), closure(copied_variables(stmt.values[0]), state), state);
        break;
      case Kind::Allocate: define(numbers_.at(stmt.targets[0]->id), {}, state); break;
      case Kind::Invoke: walk_invoke(stmt, state); break;
      case Kind::If: {
        State otherwise = state;
        walk(stmt.body, state);
        walk(stmt.orelse, otherwise);
        join(state, otherwise);
        break;
      }
      case Kind::Scope:
        walk(stmt.body, state);
        join(state, std::exchange(leaves_[stmt.id], {}));
        break;
      case Kind::Leave: join(leaves_[stmt.id], std::exchange(state, {})); break;
      case Kind::Break: join(breaks_, std::exchange(state, {})); break;
      case Kind::Continue: join(continues_, std::exchange(state, {})); break;
      case Kind::Return: state.clear(); break;
      default: walk_loop(stmt, state);
    }
  }
}

}  // namespace pyker::ir
