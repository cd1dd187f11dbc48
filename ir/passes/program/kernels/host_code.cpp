#include "ir/passes/program/kernels/host_code.h"

#include "ir/analysis/program/definitions.h"
#include "ir/analysis/program/handles.h"
#include "ir/analysis/program/liveness.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using abi::HostCall;
using Kind = Stmt::Kind;

constexpr int kWordsHandle = -1;

template <typename Visit>
void for_each_host_stmt(Block& block, Visit&& visit) {
  for (Stmt& stmt : block) {
    if (stmt.kind == Kind::Parallel) continue;
    visit(stmt);
    for_each_host_stmt(stmt.body, visit);
    for_each_host_stmt(stmt.orelse, visit);
  }
}

HostCall allocation_call(const Module& module, const Stmt& allocation) {
  HostCall call{.kind = HostCall::Kind::Allocate, .site = site_at(allocation.span)};
  call.result = {abi::ValueForm::Kind::Array,
                 {module.buffers[allocation.id].element, static_cast<int>(allocation.values.size() / 2)}};
  for (std::size_t place = 1; place < allocation.values.size(); place += 2)
    call.result.order.push_back(static_cast<int>(*integer_value(allocation.values[place])));
  return call;
}

/// The axis of the source's array that is known to have a unit stride, or -1.
int unit_axis_of(const Module& module, const Stmt& source) {
  const HostCall call =
      source.kind == Kind::Allocate ? allocation_call(module, source) : module.host_calls[source.id];
  if (call.kind == HostCall::Kind::Argument) {
    const auto found = module.unit_strides.lower_bound({call.index, 0});
    return found != module.unit_strides.end() && found->first == call.index ? found->second : -1;
  }
  // The runtime sees to it that a new array has the order that was predicted.
  const std::vector<abi::ValueForm>& parts = call.result.parts;
  const auto is_as_first = [&](const abi::ValueForm& part) { return part == parts[0]; };
  const abi::ValueForm& form =
      !parts.empty() && std::ranges::all_of(parts, is_as_first) ? parts[0] : call.result;
  if (call.sharing != HostCall::Sharing::Nothing || form.order.empty()) return -1;
  return static_cast<int>(std::ranges::find(form.order, 1) - form.order.begin());
}

}  // namespace

void add_program_inputs(Module& module) {
  for (const char* name : {"null_header", "error_record", "numbers"})
    module.arguments.push_back({name, {DType::Int64}});
}

Expr program_input(const Module& module, abi::ProgramInput which) {
  return input({abi::Input::Kind::Scalar,
                static_cast<int>(module.arguments.size()) - abi::kProgramInputs + static_cast<int>(which)});
}

Expr word_at(Module& module, const Expr& index) {
  return load(heap_of(module, DType::Int64), DType::Int64,
              {program_input(module, abi::ProgramInput::Words), integer(0), index, integer(1)});
}

void call_runtime_for_memory(Module& module) {
  const Handles handles(module);
  const Liveness liveness(module);
  const std::set<const Stmt*> written = handles.written();
  std::set<int> arguments;
  for_each_host_stmt(module.body, [&](Stmt& stmt) {
    if (stmt.kind != Kind::Allocate && stmt.kind != Kind::Invoke) return;
    // Inlining may have given several statements one call.
    HostCall call = stmt.kind == Kind::Allocate ? allocation_call(module, stmt) : module.host_calls[stmt.id];
    if (call.kind == HostCall::Kind::Argument) arguments.insert(stmt.targets[0]->id);
    call.result_is_written = written.contains(&stmt);
    if (stmt.kind == Kind::Allocate) stmt.values = lengths_of(stmt);
    if (call.kind == HostCall::Kind::Allocate || call.kind == HostCall::Kind::Library ||
        call.kind == HostCall::Kind::OutsideList) {
      IdSet live = liveness.live_at(stmt);
      for (const Expr& target : stmt.targets) live.erase(target->id);
      for (const Expr& word : stmt.values) {
        if (is_variable(word)) live.insert(word->id);
      }
      call.last_words = static_cast<int>(stmt.values.size());
      for (const int id : live.members()) {
        if (handles.is_handle(id) && !arguments.contains(id))
          stmt.values.push_back(variable(id, DType::Int64));
      }
      call.live_handles = static_cast<int>(stmt.values.size()) - call.last_words;
    }
    stmt.kind = Kind::Invoke;
    stmt.id = module.add_host_call(std::move(call));
  });
}

HostCode::HostCode(Module& module) : module_(module) {
  const Handles handles(module);
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    for (const Expr& handle : stmt.targets) {
      if (!handles.is_handle(handle)) continue;
      std::set<int> axes;
      for (const Stmt* source : handles.sources(handle)) axes.insert(unit_axis_of(module, *source));
      if (axes.size() == 1) unit_strides_.emplace(handle->id, *axes.begin());
    }
  });
}

bool HostCode::has_unit_stride(const Expr& handle, int axis) const {
  return !is_variable(handle) || unit_strides_.contains({handle->id, axis});
}

Expr HostCode::field(const Expr& handle, int number) {
  Expr& known = fields_[is_variable(handle) ? handle->id : kWordsHandle][number];
  if (!known) known = module_.add_variable(number == 0 ? "address" : "stride", DType::Int64);
  return known;
}

void HostCode::finish() {
  rewrite_nodes(module_.body, [&](const Expr& node) {
    if (node->kind != Node::Kind::Load) return node;
    std::vector<Expr> operands{address_of(handle_of(node)), integer(0)};
    for (int axis = 0; axis < rank_of(node); ++axis)
      operands.insert(operands.end(), {index_of(node, axis), stride_of(handle_of(node), axis)});
    return with_operands(node, std::move(operands));
  });
  const auto read_header = [&](Builder& code, const Expr& handle, int key) {
    if (!fields_.contains(key)) return;
    const Expr header = binary(Op::Add, input(abi::ProgramInput::NullHeader), handle);
    for (const auto& [number, variable] : fields_[key])
      code.assign(variable, load(heap_of(module_, DType::Int64), DType::Int64,
                                 {header, integer(0), integer(number), integer(1)}));
  };
  rewrite_stmts(module_, module_.body, [&](Builder& code, Stmt&& stmt) {
    const std::vector<Expr> targets = stmt.targets;
    code.append(std::move(stmt));
    for (const Expr& target : targets) read_header(code, target, target->id);
  });
  Builder code(module_);
  read_header(code, input(abi::ProgramInput::Words), kWordsHandle);
  code.append(std::move(module_.body));
  module_.body = code.finish();
}

}  // namespace pyker::ir
