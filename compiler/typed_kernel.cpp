#include "compiler/typed_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <optional>

#include "codegen/opencl/emit.h"
#include "compiler/decisions.h"
#include "compiler/pipeline.h"
#include "compiler/typical_launch.h"
#include "frontend/limits.h"
#include "frontend/lower.h"
#include "ir/analysis/usage.h"
#include "ir/print.h"

namespace pyker::compiler {
namespace {

/// Which launches a variant is for.
struct Audience {
  enum class Kind : std::uint8_t { Every, Typical, LikeSample };

  Kind kind = Kind::Every;
  int rank = 1;
  const abi::LaunchFacts* sample = nullptr;
  int width = 0;
};

/// A variant that is ready to print.
struct Draft {
  ir::Module module;
  abi::Target target;
  int launch_rank;
  std::vector<ir::Expr> guards;
  std::vector<ir::Expr> missed;
  std::vector<std::string> decisions;
  std::vector<int> other_widths;
  bool may_split = false;

  void describe(abi::EntryPoint& entry) const {
    entry.may_split = may_split;
    entry.target = target;
    entry.launch_rank = launch_rank;
    for (const ir::Expr& guard : guards) entry.guards.push_back(ir::to_formula(guard));
  }
};

Draft draft_of(const TypedKernel& kernel, abi::Target target, Audience audience) {
  frontend::require_stack_for_passes(kernel.module());
  const bool is_tuned = target != abi::Target::Any;
  const TypicalLaunch typical(kernel.signature(), audience.rank, TypicalLaunch::Ints::Sizes);
  const TypicalLaunch less_typical(kernel.signature(), audience.rank, TypicalLaunch::Ints::Small);
  const abi::LaunchFacts* sample =
      audience.kind == Audience::Kind::Typical ? &typical.facts : audience.sample;
  ir::Assumptions assumptions(is_tuned ? sample : nullptr, {&typical.facts, &less_typical.facts});
  const bool is_scheduled = is_tuned || !kernel.module().reductions.empty();
  Draft draft{kernel.module(), target, is_scheduled ? audience.rank : 0};
  const bool keeps_work_sizes = kernel.signature().keeps_work_sizes;
  Outcome outcome = finish(draft.module, {target, audience.rank, keeps_work_sizes, audience.width},
                           kernel.options(), assumptions);
  draft.decisions = std::move(outcome.decisions);
  draft.other_widths = std::move(outcome.other_widths);
  if (keeps_work_sizes || !is_scheduled) {
    draft.decisions.insert(
        draft.decisions.begin(),
        kernel.options().exact_work_sizes
            ? "The work sizes are kept as bound, because exact_work_sizes is set."
        : keeps_work_sizes
            ? "The work sizes are kept as bound, because the kernel can observe its work-group."
            : "This is the plain translation, with one item for each id.");
  }
  // The schedule's own loops are short, so only the user's count.
  draft.may_split = ir::has_open_loop(kernel.module()) && !ir::sees_whole_range(draft.module);
  draft.guards = assumptions.granted();
  draft.missed = assumptions.refused();
  return draft;
}

codegen::FloatRules float_rules(const TypedKernel& kernel) {
  return {kernel.options().fastmath.contract, kernel.options().fastmath.reassociate};
}

std::string heading_of(const TypedKernel& kernel) {
  std::string parameters;
  for (const abi::Argument& argument : kernel.signature().arguments) {
    parameters +=
        fmt::format("{}{}: {}", parameters.empty() ? "" : ", ", argument.name, abi::to_string(argument.type));
  }
  return fmt::format("{}({})", kernel.name(), parameters);
}

Variant variant_of(const TypedKernel& kernel, abi::Target target, Audience audience) {
  Draft draft = draft_of(kernel, target, audience);
  codegen::Program program = codegen::emit({{&draft.module, "", {heading_of(kernel)}}}, float_rules(kernel));
  Variant variant{
      std::move(program.source), std::move(program.entry_points[0]), {}, std::move(draft.decisions)};
  draft.describe(variant.entry_point);
  variant.other_widths = std::move(draft.other_widths);
  variant.has_externs = std::ranges::any_of(
      draft.module.functions, [](const ir::Function& each) { return each.external != nullptr; });
  variant.needless_doubles = describe_doubles(draft.module);
  for (const ir::Expr& wish : draft.missed) variant.missed.push_back(ir::to_formula(wish));
  std::string guards;
  for (const ir::Expr& guard : draft.guards)
    guards += (guards.empty() ? "" : "; ") + ir::to_string(guard, draft.module);
  if (!guards.empty()) variant.decisions.push_back("Tested before each launch: " + guards + ".");
  return variant;
}

/// What tells a specialisation's entry points from those of the first in its file.
std::string type_suffix(const abi::Signature& signature, const abi::Signature& first) {
  for (std::size_t index = 0; index < std::min(signature.arguments.size(), first.arguments.size()); ++index) {
    const abi::ArgumentType& type = signature.arguments[index].type;
    if (type == first.arguments[index].type) continue;
    return fmt::format("_{}{}", abi::name_of(type.dtype), type.is_array() ? "" : "_scalars");
  }
  return {};
}

}  // namespace

TypedKernel::TypedKernel(frontend::Environment& environment, int function,
                         const std::vector<frontend::Object>& arguments, const frontend::Options& options)
    : TypedKernel(frontend::lower_kernel(environment, function, arguments, options), options, true) {}

TypedKernel::TypedKernel(ir::Module module, const frontend::Options& options, bool is_users_kernel)
    : options_(options), is_users_kernel_(is_users_kernel) {
  prepare(module);
  signature_.keeps_work_sizes = !module.is_loop && (options.exact_work_sizes || module.observes_group ||
                                                    ir::may_wait_on_atomic(module));
  signature_.log = module.log;
  const std::vector<ir::BufferUse> uses = ir::buffer_uses(module);
  for (std::size_t id = 0; id < uses.size(); ++id) {
    if (module.buffers[id].space != ir::Buffer::Space::Global) continue;
    abi::Argument& argument = module.arguments[module.buffers[id].argument];
    argument.read = uses[id].read;
    argument.written = uses[id].written;
  }
  signature_.arguments = module.arguments;
  module_ = std::make_shared<const ir::Module>(std::move(module));
}

TypedKernel TypedKernel::rewritten(ir::Module module) const {
  TypedKernel copy = *this;
  copy.module_ = std::make_shared<const ir::Module>(std::move(module));
  copy.is_users_kernel_ = false;
  return copy;
}

const std::string& TypedKernel::name() const { return module_->name; }

std::string TypedKernel::listing() const { return ir::to_string(*module_); }

Variant TypedKernel::tune(abi::Target target, const abi::LaunchFacts& sample, int width) const {
  return variant_of(*this, target, {Audience::Kind::LikeSample, sample.rank, &sample, width});
}

Variant TypedKernel::tune_for_any_launch(abi::Target target, int rank) const {
  return variant_of(*this, target, {Audience::Kind::Every, rank});
}

CompiledFile compile_file(const std::vector<FileRequest>& requests) {
  std::deque<Draft> drafts;
  std::vector<codegen::Unit> units;
  std::vector<std::size_t> owners;
  const auto add = [&](std::size_t owner, abi::Target target, Audience::Kind kind,
                       const std::string& suffix) {
    const TypedKernel& kernel = *requests[owner].kernel;
    const int rank =
        requests[owner].launch_rank > 0 ? requests[owner].launch_rank : ir::axes_read(kernel.module());
    const Draft& draft = drafts.emplace_back(draft_of(kernel, target, {kind, rank}));
    codegen::Unit unit{&draft.module,
                       type_suffix(kernel.signature(), requests[0].kernel->signature()) + suffix,
                       {heading_of(kernel)},
                       target != abi::Target::Any};
    if (kernel.module().is_loop && units.empty()) {
      unit.comment.emplace_back(
          "A parallel loop. The global size is its number of iterations, and the caller must see");
      unit.comment.emplace_back(
          "that they are independent, as they are for large arrays that do not overlap.");
    }
    if (unit.optional) {
      unit.comment.insert(unit.comment.end(), draft.decisions.begin(), draft.decisions.end());
      unit.comment.emplace_back("manifest.json has its guards and its work sizes.");
    }
    units.push_back(std::move(unit));
    owners.push_back(owner);
  };
  for (std::size_t owner = 0; owner < requests.size(); ++owner)
    add(owner, abi::Target::Any, Audience::Kind::Every, "");
  for (std::size_t owner = 0; owner < requests.size(); ++owner) {
    for (const auto& [target, suffix] : {std::pair{abi::Target::Cpu, "_cpu"}, {abi::Target::Gpu, "_gpu"}}) {
      // Without guards, and with the work sizes as bound, there would be nothing to gain on the plain one.
      const TypedKernel& kernel = *requests[owner].kernel;
      if (!kernel.signature().keeps_work_sizes ||
          (target == abi::Target::Cpu && ir::has_barrier(kernel.module())))
        add(owner, target, Audience::Kind::Every, std::string(suffix) + "_general");
      add(owner, target, Audience::Kind::Typical, suffix);
    }
  }
  codegen::Program program = codegen::emit(units, float_rules(*requests[0].kernel));
  CompiledFile file{std::move(program.source), std::vector<std::vector<abi::EntryPoint>>(requests.size())};
  for (std::size_t index = 0; index < drafts.size(); ++index) {
    drafts[index].describe(program.entry_points[index]);
    file.entry_points[owners[index]].push_back(std::move(program.entry_points[index]));
  }
  return file;
}

}  // namespace pyker::compiler
