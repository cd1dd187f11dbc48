#include "ir/passes/program/producers.h"

#include "ir/analysis/program/effects.h"
#include "ir/analysis/program/handles.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {

using Kind = Stmt::Kind;

std::optional<Producer> producer_at(const Block& block, std::size_t place) {
  const Stmt& nest = block[place];
  if (nest.kind != Kind::Parallel || has_exit(nest.body)) return std::nullopt;
  const bool is_masked =
      nest.body.size() == 1 && nest.body[0].kind == Kind::If && nest.body[0].id == Stmt::kInitialising;
  const Block& body = is_masked ? nest.body[0].body : nest.body;
  const auto store = std::ranges::find(body, Kind::Store, &Stmt::kind);
  if (store == body.end()) return std::nullopt;
  const Expr& element = store->values[0];
  std::set<int> own;
  const auto is_obstacle = [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Store)
      return stmt.id != Stmt::kInitialising ||
             !std::ranges::equal(stmt.values[0]->operands, element->operands, same);
    if (stmt.kind == Kind::Accumulate) return !own.contains(stmt.targets[0]->id);
    if (stmt.kind == Kind::Assign) own.insert(stmt.targets[0]->id);
    return stmt.kind == Kind::Invoke || stmt.kind == Kind::Allocate || stmt.kind == Kind::Atomic;
  };
  if (any_stmt(body, is_obstacle)) return std::nullopt;
  const auto allocation =
      std::find_if(block.begin(), block.begin() + static_cast<std::ptrdiff_t>(place), [&](const Stmt& stmt) {
        return stmt.kind == Kind::Allocate && same(stmt.targets[0], handle_of(element));
      });
  if (allocation == block.begin() + static_cast<std::ptrdiff_t>(place)) return std::nullopt;
  // A variable that carries the handle round a loop gets it before the array is filled.
  const auto copies_handle = [&](const Stmt& stmt) {
    return std::ranges::any_of(stmt.values,
                               [&](const Expr& value) { return reads(value, handle_of(element)); });
  };
  if (std::any_of(allocation + 1, block.begin() + static_cast<std::ptrdiff_t>(place), copies_handle))
    return std::nullopt;
  const std::vector<Expr> indices = indices_of(element);
  const auto count_in_indices = [&](const Expr& index) {
    return std::ranges::count_if(indices, std::bind_front(same, index));
  };
  if (!std::ranges::all_of(nest.targets, [&](const Expr& index) { return count_in_indices(index) == 1; }) ||
      count_in_indices(integer(0)) + std::ssize(nest.targets) != std::ssize(indices))
    return std::nullopt;
  return Producer{handle_of(element), element, static_cast<std::size_t>(allocation - block.begin())};
}

bool is_only_read(const Module& module, std::span<const Stmt> statements, const Expr& handle,
                  bool allows_pure_calls) {
  int other_uses = 0;
  for_each_stmt_in(statements, [&](const Stmt& stmt) {
    if (allows_pure_calls && stmt.kind == Kind::Invoke && module.host_calls[stmt.id].is_pure) {
      const bool may_give_view =
          module.host_calls[stmt.id].sharing != abi::HostCall::Sharing::Nothing &&
          std::ranges::any_of(stmt.values, [&](const Expr& word) { return reads(word, handle); });
      other_uses += may_give_view && !results_are_only_read(module, statements, stmt) ? 1 : 0;
      return;
    }
    if (is_write(stmt) && same(handle_of(stmt.values[0]), handle)) ++other_uses;
    for (const Expr& value : stmt.values) {
      for_each_node(value, [&](const Expr& node) {
        if (is_variable(node) && node->id == handle->id) ++other_uses;
        if (node->kind == Node::Kind::Load && same(handle_of(node), handle)) --other_uses;
      });
    }
  });
  return other_uses == 0;
}

bool results_are_only_read(const Module& module, std::span<const Stmt> statements, const Stmt& call) {
  return std::ranges::all_of(new_handles(module, call), [&](const Expr& handle) {
    return is_only_read(module, statements, handle, true);
  });
}

Block as_serial_loops(Module& module, Stmt parallel) {
  Builder code(module, parallel.span);
  Block body = std::move(parallel.body);
  for (std::size_t axis = parallel.targets.size(); axis-- > 0;) {
    code.for_loop(parallel.targets[axis], parallel.values[2 * axis], parallel.values[2 * axis + 1],
                  integer(1), std::move(body));
    body = code.finish();
  }
  return body;
}

void remark(Module& module, const SourceSpan& span, std::string text) {
  const auto is_same = [&](const Remark& each) {
    return each.span.file == span.file && each.span.line == span.line && each.text == text;
  };
  if (span.file != nullptr && std::ranges::none_of(module.remarks, is_same))
    module.remarks.push_back({span, std::move(text)});
}

void remark_on_steps(Module& module) {
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Allocate) remark(module, stmt.span, "It makes an array in memory.");
    const auto is_of_loop = [&](const Remark& each) {
      return each.span == stmt.span && each.text.starts_with("The loop ");
    };
    if (stmt.kind == Kind::Parallel && std::ranges::none_of(module.remarks, is_of_loop))
      remark(module, stmt.span, "Its elements are computed in parallel.");
    if (stmt.kind == Kind::While)
      remark(module, stmt.span, "The loop runs in order: its test decides when it ends.");
    if (stmt.kind != Kind::Invoke || module.host_calls[stmt.id].kind != abi::HostCall::Kind::Library) return;
    const std::string& name = module.host_calls[stmt.id].arguments[0].text;
    remark(module, stmt.span,
           name.empty()                    ? "It launches a kernel."
           : name == "pyker.store_product" ? "It calls the library's matrix product."
                                           : "It calls " + name + ".");
  });
}

}  // namespace pyker::ir
