#include "compiler/typed_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "codegen/native/emit.h"
#include "codegen/opencl/emit.h"
#include "codegen/opencl/quirks/table.h"
#include "compiler/call_comment.h"
#include "compiler/typical_launch.h"
#include "frontend/limits.h"
#include "frontend/lower.h"
#include "frontend/syntax/comments.h"
#include "ir/analysis/code_size.h"
#include "ir/analysis/usage.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::compiler {
namespace {

codegen::FloatRules float_rules(const TypedKernel& kernel) {
  return {kernel.options().fastmath.contract, kernel.options().fastmath.reassociate};
}

std::string heading_of(const TypedKernel& kernel) {
  std::vector<std::string> parameters;
  const ir::Module& module = kernel.module();
  for (int index = 0; index < std::ssize(module.arguments); ++index) {
    const abi::Argument& argument = module.arguments[index];
    std::string text = argument.name + ": " + abi::to_string(argument.type);
    if (const ir::Aggregate* whole = module.aggregate_with(index))
      text = whole->form.name + ": " + whole->form.type;
    if (const ir::Records* records = module.records_with(index))
      text = fmt::format("{}: records[{}]", records->name,
                         records->rank == 0 ? "()" : join(std::vector<std::string>(records->rank, ":")));
    const auto buffer = std::ranges::find(module.buffers, index, &ir::Buffer::argument);
    const bool is_built_in = buffer != module.buffers.end() && !buffer->table.empty();
    if (!is_built_in && (parameters.empty() || parameters.back() != text))
      parameters.push_back(std::move(text));
  }
  return fmt::format("{}({})", kernel.name(), join(parameters));
}

/// What tells a specialisation's entry points from those of the first of its name.
std::string type_suffix(const abi::Signature& signature, const abi::Signature& first) {
  for (std::size_t index = 0; index < std::min(signature.arguments.size(), first.arguments.size()); ++index) {
    const abi::ArgumentType& type = signature.arguments[index].type;
    if (type == first.arguments[index].type) continue;
    return fmt::format("_{}{}", abi::name_of(type.dtype), type.is_array() ? "" : "_scalars");
  }
  return {};
}

/// A variant whose passes have run, and that is yet to be printed.
class Draft {
 public:
  /// The passes may assume what holds of `sample`, if any, or with `is_for_typical` of a typical launch.
  Draft(const TypedKernel& kernel, const ir::Target& target, int rank, const abi::LaunchFacts* sample,
        bool is_for_typical = false, int width = 0, bool is_readable = false)
      : kernel_(kernel), target_(target) {
    kernel.require_stack();
    module_ = kernel.module();
    const bool is_tuned = target.kind != abi::Target::Any;
    const TypicalLaunch typical(kernel.signature(), rank, TypicalLaunch::Ints::Sizes);
    const TypicalLaunch less_typical(kernel.signature(), rank, TypicalLaunch::Ints::Small);
    if (is_for_typical) sample = &typical.facts;
    ir::Assumptions assumptions(is_tuned ? sample : nullptr, {&typical.facts, &less_typical.facts});
    const bool is_scheduled = is_tuned || !module_.reductions.empty();
    const bool keeps_work_sizes = kernel.signature().keeps_work_sizes;
    variant = {finish(module_, {target, rank, keeps_work_sizes, width, is_readable}, kernel.options(),
                      kernel.settings(), assumptions)};
    if (keeps_work_sizes || !is_scheduled) {
      variant.decisions.insert(
          variant.decisions.begin(),
          kernel.options().exact_work_sizes
              ? "The work sizes are kept as bound, because exact_work_sizes is set."
          : keeps_work_sizes
              ? "The work sizes are kept as bound, because the kernel can observe its work-group."
              : "This is the plain translation, with one item for each id.");
    }
    abi::EntryPoint& entry = variant.entry_point;
    entry.target = target.kind;
    entry.launch_rank = is_scheduled ? rank : 0;
    // The schedule's own loops are short, so only the user's count.
    entry.may_split = ir::has_open_loop(kernel.module()) && !ir::sees_whole_range(module_);
    guards_ = assumptions.granted();
    entry.guards = ir::transformed(guards_, ir::to_formula);
    variant.missed = ir::transformed(assumptions.refused(), ir::to_formula);
  }

  codegen::Unit unit(std::string suffix = "") {
    return {module_, target_, variant.entry_point, std::move(suffix), {heading_of(kernel_)}};
  }

  /// The variant, in a program of its own.
  Variant print() && {
    abi::EntryPoint unprinted = variant.entry_point;
    variant.source = codegen::emit({unit()}, float_rules(kernel_));
    variant.has_externs = std::ranges::any_of(
        module_.functions, [](const ir::Function& each) { return each.external != nullptr; });
    std::vector<std::string> guards =
        ir::transformed(guards_, [&](const ir::Expr& guard) { return ir::to_string(guard, module_); });
    if (!guards.empty())
      variant.decisions.push_back(fmt::format("Tested before each launch: {}.", join(guards, "; ")));
    if (target_.is_native && !variant.has_externs) {
      variant.entry_point = std::move(unprinted);
      variant.llvm_ir = codegen::native::emit(std::move(module_), float_rules(kernel_), variant.entry_point);
    }
    return std::move(variant);
  }

  Variant variant;

 private:
  const TypedKernel& kernel_;
  ir::Target target_;
  ir::Module module_;
  std::vector<ir::Expr> guards_;
};

}  // namespace

TypedKernel::TypedKernel(frontend::Environment& environment, int function,
                         const std::vector<frontend::Object>& arguments, const frontend::Options& options,
                         const abi::PassSettings& settings)
    : TypedKernel(frontend::lower_kernel(environment, function, arguments, options), options, settings,
                  true) {}

TypedKernel::TypedKernel(ir::Module module, const frontend::Options& options, abi::PassSettings settings,
                         bool is_users_kernel)
    : options_(options), settings_(std::move(settings)), is_users_kernel_(is_users_kernel) {
  prepare(module, settings_);
  stack_bytes_ = ir::code_size(module).stack_bytes;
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
  copy.stack_bytes_ = ir::code_size(module).stack_bytes;
  copy.module_ = std::make_shared<const ir::Module>(std::move(module));
  copy.is_users_kernel_ = false;
  return copy;
}

void TypedKernel::require_stack() const { frontend::require_stack(module_->span, stack_bytes_); }

std::string TypedKernel::listing() const { return ir::to_string(*module_); }

Variant TypedKernel::tune(const ir::Target& target, const abi::LaunchFacts& sample, int width) const {
  return Draft(*this, target, sample.rank, &sample, false, width).print();
}

Variant TypedKernel::tune_for_any_launch(const ir::Target& target, int rank) const {
  return Draft(*this, target, rank, nullptr).print();
}

CompiledFile compile_file(const std::vector<FileRequest>& requests, bool tunes) {
  CommentsByFile comments;
  std::deque<std::deque<Draft>> drafts(requests.size());
  std::vector<codegen::Unit> plain_units;
  std::vector<codegen::Unit> tuned_units;
  const auto add = [&](std::size_t owner, abi::Target kind, bool is_for_typical, const std::string& suffix,
                       int rank) {
    const FileRequest& request = requests[owner];
    const bool is_plain = kind == abi::Target::Any;
    const TypedKernel& kernel =
        is_plain && request.structured != nullptr ? *request.structured : *request.kernel;
    // The file may meet any driver.
    Draft& draft = drafts[owner].emplace_back(kernel, codegen::target_for(kind), rank, nullptr,
                                              is_for_typical, 0, is_plain);
    const FileRequest& first = *std::ranges::find(
        requests, kernel.name(), [](const FileRequest& each) { return each.kernel->name(); });
    codegen::Unit& unit =
        (is_plain ? plain_units : tuned_units)
            .emplace_back(draft.unit(type_suffix(kernel.signature(), first.kernel->signature()) + suffix));
    if (is_plain) {
      for (const SourceFilePtr& file : kernel.module().files) {
        if (!comments.contains(file.get())) comments[file.get()] = syntax::comments_in(*file);
      }
      if (request.is_step && owner == 0) {
        unit.comment.insert(unit.comment.begin(),
                            {"These kernels are the steps of one function. They rely on each other and on "
                             "its guards, so run them by the launcher that `--emit c` writes.",
                             ""});
      }
      unit.comments = &comments;
      unit.describe_call = [&] {
        return describe_call(draft.variant.entry_point, *request.description, kernel.module(),
                             request.is_step);
      };
      return;
    }
    unit.optional = true;
    unit.comment.insert(unit.comment.end(), draft.variant.decisions.begin(), draft.variant.decisions.end());
    unit.comment.emplace_back("manifest.json has its guards and its work sizes.");
  };
  for (std::size_t owner = 0; owner < requests.size(); ++owner) {
    const TypedKernel& kernel = *requests[owner].kernel;
    const int bound_rank = requests[owner].launch_rank;
    const int rank = bound_rank > 0 ? bound_rank : ir::axes_read(kernel.module());
    add(owner, abi::Target::Any, false, "", rank);
    if (!tunes) continue;
    // A CPU must not be left with the plain one's barriers, whatever sizes the caller gives.
    for (int other = 1; other <= abi::kMaxLaunchRank && ir::has_barrier(kernel.module()); ++other) {
      if (other != rank) add(owner, abi::Target::Cpu, false, fmt::format("_cpu_general_{}d", other), other);
    }
    const bool has_python_float = std::ranges::any_of(
        kernel.signature().arguments,
        [](const abi::Argument& each) { return each.type.weak && abi::is_float(each.type.dtype); });
    for (const auto& [kind, suffix] : {std::pair{abi::Target::Cpu, "_cpu"}, {abi::Target::Gpu, "_gpu"}}) {
      // Without guards, and with the work sizes as bound, the only gain on the plain one is that the host
      // computes the doubles.
      if (!kernel.signature().keeps_work_sizes || has_python_float ||
          (kind == abi::Target::Cpu && ir::has_barrier(kernel.module())))
        add(owner, kind, false, std::string(suffix) + "_general", rank);
      add(owner, kind, true, suffix, rank);
    }
  }

  const codegen::FloatRules rules = float_rules(*requests[0].kernel);
  CompiledFile file{codegen::emit(plain_units, rules), tunes ? codegen::emit(tuned_units, rules) : ""};
  for (std::deque<Draft>& own : drafts) {
    auto& entry_points = file.entry_points.emplace_back();
    for (Draft& draft : own) entry_points.push_back(std::move(draft.variant.entry_point));
  }
  return file;
}

}  // namespace pyker::compiler
