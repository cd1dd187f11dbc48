#include "compiler/pipeline.h"

#include "codegen/opencl/fewer_statements.h"
#include "codegen/opencl/quirks/table.h"
#include "codegen/opencl/readable.h"
#include "compiler/decisions.h"
#include "compiler/pass_runner.h"
#include "ir/analysis/usage.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/schedule/schedule.h"
#include "ir/passes/schedule/stream_stores.h"
#include "ir/passes/schedule/unroll_for_registers.h"
#include "ir/passes/simd/vectorise.h"
#include "ir/passes/simplify/passes.h"

namespace pyker::compiler {
namespace {

ir::ScheduleOptions schedule_options_for(const Tuning& tuning, const abi::PassSettings& settings) {
  if (tuning.target.kind == abi::Target::Any) return {abi::Vectorisation::Never, tuning.width, tuning.target};
  return {settings.vectorisation, tuning.width != 0 ? tuning.width : settings.width, tuning.target};
}

Outcome tune(ir::Module& module, const Tuning& tuning, const abi::PassSettings& settings,
             ir::Assumptions& assumptions) {
  const PassRunner run(module, settings);
  const abi::Target kind = tuning.target.kind;
  const bool regroups = !tuning.keeps_work_sizes;
  // Only externs are still called. They may ask for the ids, and hold barriers.
  const bool hides_barriers = !regroups && !module.functions.empty();
  // PoCL gets some barriers under conditions wrong, and a CPU runs all of them slowly.
  const bool serialises = kind == abi::Target::Cpu && ir::has_barrier(module) && !hides_barriers;
  const bool keeps_barriers =
      hides_barriers || (!serialises && ir::reaches(module, module.body, ir::is_barrier_or_fence));
  run("specialise_layout", ir::specialise_layout, tuning.launch_rank, keeps_barriers, assumptions);
  // After the strides are known, since they decide the order of the axes.
  if (regroups) run("raise_to_parallel", ir::raise_to_parallel, tuning.launch_rank, assumptions);
  run("simplify_by_ranges", ir::simplify_by_ranges, assumptions);
  if (regroups && !tuning.is_readable) run("peel_interior", ir::peel_interior, assumptions);
  run("remove_dead_code", ir::remove_dead_code);
  // Again, now that the types of more sums are known.
  run("narrow_floats", ir::narrow_floats);
  run("expand_powers", ir::expand_powers, tuning.target.has_exact_division || tuning.target.is_native);
  // Before the schedule, whose loops say less about the indices than the Parallel loop does.
  if (assumptions.available()) run("narrow_indices", ir::narrow_indices, assumptions);

  Outcome outcome{describe_tuning(module)};
  std::vector<std::string>& decisions = outcome.decisions;
  if (serialises) {
    run("serialise_groups", ir::serialise_groups, tuning.launch_rank, assumptions);
    run("schedule", ir::schedule_for_cpu, assumptions, ir::ScheduleOptions{abi::Vectorisation::Never});
    decisions.insert(decisions.begin(),
                     "One thread runs a whole group, as a loop over its items between barriers.");
  }
  if (!regroups) return outcome;
  if (kind == abi::Target::Gpu) run("defer_checks", ir::defer_checks);
  if (!tuning.is_readable) run("sink_index_wraps", ir::sink_index_wraps);
  if (kind == abi::Target::Cpu) run("hoist_invariant_loads", ir::hoist_invariant_loads);
  run("schedule", [&](ir::Module& same) {
    const auto pass = tuning.is_readable         ? ir::schedule_plainly
                      : kind == abi::Target::Gpu ? ir::schedule_for_gpu
                                                 : ir::schedule_for_cpu;
    ir::Schedule chosen = pass(same, assumptions, schedule_options_for(tuning, settings));
    decisions.insert(decisions.begin(), std::move(chosen.summary));
    outcome.other_widths = std::move(chosen.other_widths);
  });
  return outcome;
}

}  // namespace

void prepare(ir::Module& module, const abi::PassSettings& settings) {
  const PassRunner run(module, settings);
  run("the frontend", [](ir::Module&) {});
  run("inline_marked_calls", ir::inline_marked_calls);
  run("remove_dead_code", ir::remove_dead_code);
  run("lower_halves", ir::lower_halves);
  run("narrow_floats", ir::narrow_floats);
}

Outcome finish(ir::Module& module, const Tuning& tuning, const frontend::Options& options,
               const abi::PassSettings& settings, ir::Assumptions& assumptions) {
  const PassRunner run(module, settings);
  const ir::Target& target = tuning.target;
  // Reductions need a schedule, so their plain translation is a CPU's with nothing assumed.
  const bool is_tuned = target.kind != abi::Target::Any || !module.reductions.empty();
  // The plain entry point keeps the user's functions, unless its group must be able to leave together, or
  // its ints would then overflow.
  if (!module.functions.empty() && (is_tuned || ir::reaches(module, module.body, ir::is_barrier_or_fence) ||
                                    ir::masks_across_calls(module))) {
    run("inline_calls", ir::inline_calls);
    run("narrow_floats", ir::narrow_floats);
  }
  if (tuning.is_readable) run("inline_wrappers", codegen::inline_wrappers);
  // After inlining, so that a caller's mask spares a helper its checks.
  run("check_overflow", ir::check_overflow, assumptions);
  run("simplify_by_signs", ir::simplify_by_signs);
  Outcome outcome = is_tuned ? tune(module, tuning, settings, assumptions) : Outcome{};
  if (!is_tuned) run("simplify_by_ranges", ir::simplify_by_ranges, assumptions);
  if (tuning.is_readable) {
    run("fold_known_tests", codegen::fold_known_tests);
    run("drop_needless_copies", codegen::drop_needless_copies);
  }
  // With this freedom, a driver may round each variant in its own way.
  if (options.fastmath.contract || options.fastmath.reassociate || options.fastmath.native)
    outcome.other_widths.clear();
  run("remove_dead_code", ir::remove_dead_code);
  const bool may_reduce = is_tuned && module.is_loop;
  if (may_reduce) {
    // First, so that a work-item which fails still comes to the barriers at the end of its part.
    run("lower_checks", ir::lower_checks);
    run("reduce_in_two_stages", [&](ir::Module& same) {
      if (std::string done = ir::reduce_in_two_stages(same, target.kind, assumptions); !done.empty())
        outcome.decisions.insert(outcome.decisions.begin() + 1, std::move(done));
    });
  }
  if (tuning.is_readable) run("build_arrays_in_place", codegen::build_arrays_in_place);
  run("place_private_arrays", ir::place_private_arrays, target.kind, assumptions);
  run.work_around(codegen::Stage::BeforeHoisting, target);
  // Before the lowerings, whose results the host could not evaluate.
  if (tuning.is_readable) {
    run("take_only_arguments", codegen::take_only_arguments);
  } else {
    run("hoist_to_host", ir::hoist_to_host, is_tuned ? ir::Hoist::Everything : ir::Hoist::Floats);
  }
  outcome.needless_doubles = describe_doubles(module);
  if (!outcome.needless_doubles.empty()) outcome.decisions.push_back(outcome.needless_doubles);
  if (!may_reduce) run("lower_checks", ir::lower_checks);
  run.work_around(codegen::Stage::AfterLoweringChecks, target);
  run("lower_arithmetic", [&](ir::Module& same) { ir::lower_arithmetic(same, options.fastmath.native); });
  run("simplify_control_flow", ir::simplify_control_flow);
  if (target.kind == abi::Target::Gpu) run("unroll_for_registers", ir::unroll_for_registers);
  run("vectorise", ir::vectorise, settings.vectorisation == abi::Vectorisation::IfLegal);
  if (target.is_native) run("stream_stores", ir::stream_stores, assumptions);
  run.work_around(codegen::Stage::BeforeHelpers, target);
  if (tuning.is_readable) {
    run("restore_names", codegen::restore_names);
    run("assign_whole_structs", codegen::assign_whole_structs);
  }
  run("define_helpers", ir::define_helpers);
  return outcome;
}

}  // namespace pyker::compiler
