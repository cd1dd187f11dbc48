#include "ir/analysis/program/handles.h"

#include "ir/heap.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using abi::HostCall;
using Form = abi::ValueForm::Kind;

void find_handles(const abi::ValueForm& form, const Expr* words, std::vector<Expr>& handles) {
  if (form.kind == Form::Array || form.kind == Form::Object) return handles.push_back(*words);
  if (form.kind == Form::Choice) ++words;
  for (const abi::ValueForm& part : form.parts) {
    find_handles(part, words, handles);
    words += part.count_words(false);
  }
}

}  // namespace

std::vector<Expr> new_handles(const Module& module, const Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::Invoke)
    return stmt.kind == Stmt::Kind::Allocate ? stmt.targets : std::vector<Expr>();
  const HostCall& call = module.host_calls[stmt.id];
  if (call.kind == HostCall::Kind::Argument || call.kind == HostCall::Kind::Allocate) return stmt.targets;
  std::vector<Expr> handles;
  find_handles(call.result, stmt.targets.data(), handles);
  return handles;
}

std::vector<Expr> copied_variables(const Expr& value) {
  if (value->kind == Node::Kind::Variable) return {value};
  if (value->kind != Node::Kind::Select) return {};
  std::vector<Expr> all = copied_variables(value->operands[1]);
  std::ranges::move(copied_variables(value->operands[2]), std::back_inserter(all));
  return all;
}

Handles::Handles(const Module& module) : module_(module) {
  std::vector<std::pair<int, int>> copies;
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    for (const Expr& handle : new_handles(module, stmt)) sources_[handle->id].insert(&stmt);
    if (stmt.kind != Stmt::Kind::Assign) return;
    for (const Expr& from : copied_variables(stmt.values[0]))
      copies.emplace_back(from->id, stmt.targets[0]->id);
  });
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const auto& [from, to] : copies) {
      if (!is_handle(from)) continue;
      for (const Stmt* source : sources_[from]) has_grown = sources_[to].insert(source).second || has_grown;
    }
  }
}

std::set<const Stmt*> Handles::written() const {
  std::set<const Stmt*> found;
  std::set<const Stmt*> kept;
  const auto add = [&](const std::vector<Expr>& words, std::set<const Stmt*>& set) {
    for (const Expr& word : words) {
      if (is_handle(word)) set.insert(sources(word).begin(), sources(word).end());
    }
  };
  for_each_stmt(module_.body, [&](const Stmt& stmt) {
    if (is_write(stmt)) add({handle_of(stmt.values[0])}, found);
    if (stmt.kind != Stmt::Kind::Invoke) return;
    const HostCall& call = module_.host_calls[stmt.id];
    if (call.kind == HostCall::Kind::Library && call.writes) add(stmt.values, found);
    if (call.kind != HostCall::Kind::Return && call.keeps) add(stmt.values, kept);
  });
  for (std::size_t count = 0; std::exchange(count, found.size()) != found.size();) {
    for (const Stmt* source : std::set(found)) {
      if (source->kind != Stmt::Kind::Invoke) continue;
      const HostCall::Sharing sharing = module_.host_calls[source->id].sharing;
      if (sharing != HostCall::Sharing::Nothing) add(source->values, found);
      if (sharing == HostCall::Sharing::Anything) found.insert(kept.begin(), kept.end());
    }
  }
  return found;
}

}  // namespace pyker::ir
