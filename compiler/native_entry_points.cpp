#include "compiler/native_entry_points.h"

#include "codegen/opencl/quirks/table.h"
#include "compiler/typical_launch.h"
#include "ir/analysis/usage.h"

namespace pyker::compiler {

std::optional<abi::NativeCode> compile_natively(const std::vector<FileRequest>& requests) {
  const ir::Target target = codegen::target_for(abi::Target::Cpu, abi::Driver::Native);
  abi::NativeCode code;
  for (const FileRequest& request : requests) {
    const TypedKernel* kernel = request.kernel;
    const int bound_rank = request.launch_rank;
    std::vector<Variant> variants;
    // A caller may override the bound sizes with those of any rank, but a task has no such keywords.
    const int highest_rank = kernel->options().is_task ? 1 : abi::kMaxLaunchRank;
    for (int rank = 1; rank <= highest_rank; ++rank) {
      if (variants.emplace_back(kernel->tune_for_any_launch(target, rank)).has_externs) return std::nullopt;
    }
    const TypicalLaunch typical(kernel->signature(),
                                bound_rank > 0 ? bound_rank : ir::axes_read(kernel->module()),
                                TypicalLaunch::Ints::Sizes);
    Variant guarded = kernel->tune(target, typical.facts);
    if (!guarded.entry_point.guards.empty()) variants.push_back(std::move(guarded));

    auto& entry_points = code.emplace_back();
    for (Variant& variant : variants)
      entry_points.push_back({std::move(variant.entry_point), std::move(variant.llvm_ir)});
  }
  return code;
}

}  // namespace pyker::compiler
