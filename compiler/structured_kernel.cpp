#include "compiler/structured_kernel.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "codegen/opencl/file_scope.h"
#include "compiler/packaged_races.h"
#include "ir/traverse.h"

namespace pyker::compiler {
namespace {

using ir::Expr;

bool uses_doubles(const ir::Module& module) {
  return ir::any_node(
      module, [](const Expr& node) { return !node->uniform && ir::element_of(node) == abi::DType::Float64; });
}

std::set<int> arguments_with_atomics(const ir::Module& module) {
  std::set<int> arguments;
  ir::for_each_stmt(module, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::Stmt::Kind::Atomic) arguments.insert(module.buffers[stmt.values[0]->id].argument);
  });
  return arguments;
}

bool is_same(const abi::Signature& one, const abi::Signature& other) {
  const auto use = [](const abi::Argument& each) { return std::tie(each.type, each.read, each.written); };
  const auto rest = [](const abi::Signature& each) {
    return std::tie(each.keeps_work_sizes, each.log.argument, each.log.words, each.log.sites);
  };
  return std::ranges::equal(one.arguments, other.arguments, {}, use, use) && rest(one) == rest(other);
}

/// Whether the code only ever indexes its records and tables, which C then has in other ways than as pointers
/// to global numbers.
bool only_indexes(const ir::Module& module) {
  const auto is_stride_of_records = [&](const Expr& node) {
    return node->kind == ir::Node::Kind::Input && node->input.kind == abi::Input::Kind::Stride &&
           module.records_with(node->input.argument) != nullptr;
  };
  bool is_so = true;
  int other_uses = 0;
  ir::for_each_node(module, [&](const Expr& node) {
    if (is_stride_of_records(node)) ++other_uses;
    if (node->kind != ir::Node::Kind::Load ||
        module.records_with(module.buffers[node->id].argument) == nullptr)
      return;
    for (std::size_t place = 1; place < node->operands.size(); place += 2) {
      if (is_stride_of_records(node->operands[place])) {
        --other_uses;
      } else if (!ir::is_constant(node->operands[place])) {
        is_so = false;
      }
    }
  });
  for (const int argument : arguments_with_atomics(module)) {
    const ir::Records* records = module.records_with(argument);
    is_so = is_so && (records == nullptr || codegen::are_aligned(*records, module));
  }
  for (const ir::Function& function : module.functions) {
    if (!function.external) continue;
    for (const ir::Extern::Parameter& each : function.external->parameters) {
      is_so = is_so &&
              (each.buffer < 0 || (module.buffers[each.buffer].table.empty() &&
                                   module.records_with(module.buffers[each.buffer].argument) == nullptr));
    }
  }
  return is_so && other_uses == 0;
}

}  // namespace

std::optional<TypedKernel> structured_form(const TypedKernel& kernel, ir::Module module,
                                           abi::Specialisation description) {
  constexpr int kMostTables = 8;  // The least that a device may allow.
  const std::vector<abi::Argument>& arguments = kernel.signature().arguments;
  if (module.arguments.size() > arguments.size() ||
      std::ranges::count_if(module.buffers, [](const ir::Buffer& each) { return !each.table.empty(); }) >
          kMostTables)
    return std::nullopt;
  module.arguments = arguments;
  TypedKernel structured(std::move(module), kernel.options(), kernel.settings(), true);
  // It is rewritten if some updates had to be made atomic.
  if (!kernel.is_users_kernel()) structured = guard_against_races(structured, description);
  const ir::Module& result = structured.module();
  const bool can_serve = is_same(structured.signature(), kernel.signature()) && only_indexes(result) &&
                         arguments_with_atomics(result) == arguments_with_atomics(kernel.module()) &&
                         (!uses_doubles(result) || uses_doubles(kernel.module()));
  return can_serve ? std::optional(std::move(structured)) : std::nullopt;
}

}  // namespace pyker::compiler
