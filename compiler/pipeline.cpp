#include "compiler/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sstream>
#include <stdexcept>

#include "codegen/opencl/quirks/end_with_barrier.h"
#include "codegen/opencl/quirks/hide_negations.h"
#include "codegen/opencl/quirks/hide_strides.h"
#include "codegen/opencl/quirks/hide_uniformity.h"
#include "compiler/decisions.h"
#include "ir/analysis/usage.h"
#include "ir/passes/lower/check_overflow.h"
#include "ir/passes/lower/lower_arithmetic.h"
#include "ir/passes/lower/lower_checks.h"
#include "ir/passes/lower/lower_halves.h"
#include "ir/passes/lower/place_private_arrays.h"
#include "ir/passes/parallel/raise_to_parallel.h"
#include "ir/passes/parallel/serialise_groups.h"
#include "ir/passes/parallel/two_stage_reduction.h"
#include "ir/passes/schedule/schedule.h"
#include "ir/passes/schedule/unroll_for_registers.h"
#include "ir/passes/simd/vectorise.h"
#include "ir/passes/simplify/defer_checks.h"
#include "ir/passes/simplify/hoist_to_host.h"
#include "ir/passes/simplify/inline_calls.h"
#include "ir/passes/simplify/loop_invariant_code_motion.h"
#include "ir/passes/simplify/narrow_floats.h"
#include "ir/passes/simplify/narrow_indices.h"
#include "ir/passes/simplify/remove_dead_code.h"
#include "ir/passes/simplify/simplify_by_ranges.h"
#include "ir/passes/simplify/simplify_by_signs.h"
#include "ir/passes/simplify/simplify_control_flow.h"
#include "ir/passes/simplify/sink_index_wraps.h"
#include "ir/passes/simplify/specialise_layout.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "support/system.h"

namespace pyker::compiler {
namespace {

#ifdef NDEBUG
constexpr bool kIsDebugBuild = false;
#else
constexpr bool kIsDebugBuild = true;
#endif

bool is_skipped(std::string_view pass) {
  constexpr std::string_view kOptional[] = {
      "specialise_layout",     "simplify_by_ranges",   "peel_interior",         "narrow_indices",
      "defer_checks",          "sink_index_wraps",     "hoist_invariant_loads", "narrow_floats",
      "simplify_control_flow", "unroll_for_registers", "simplify_by_signs"};
  static const auto& skipped = *new std::vector<std::string>([&] {
    std::vector<std::string> names;
    std::istringstream list(system::environment("PYKER_SKIP"));
    for (std::string name; std::getline(list, name, ',');) {
      if (std::ranges::count(kOptional, name) == 0)
        throw std::invalid_argument(fmt::format("PYKER_SKIP names '{}', but the optional passes are: {}",
                                                name, fmt::join(kOptional, " ")));
      names.push_back(name);
    }
    return names;
  }());
  return std::ranges::count(skipped, pass) > 0;
}

template <typename Pass, typename... Arguments>
void run(const char* name, Pass&& pass, ir::Module& module, Arguments&&... arguments) {
  if (is_skipped(name)) return;
  static const bool verifies = kIsDebugBuild || !system::environment("PYKER_VERIFY").empty();
  static const bool dumps = !system::environment("PYKER_DUMP_IR").empty();
  const auto start = std::chrono::steady_clock::now();
  pass(module, std::forward<Arguments>(arguments)...);
  if (dumps) {
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    std::fputs(
        fmt::format("# after {} ({:.3f} ms)\n{}\n", name, taken.count(), ir::to_string(module)).c_str(),
        stderr);
  }
  if (verifies) ir::verify(module, name);
}

ir::Lanes lanes_for(const Tuning& tuning) {
  static const std::string& wish = *new std::string(system::environment("PYKER_LANES"));
  if (tuning.target == abi::Target::Any || wish == "never") return ir::Lanes::Never;
  return wish == "always" ? ir::Lanes::WhereTheyFit : ir::Lanes::WhereTheyPay;
}

ir::ScheduleOptions schedule_options_for(const Tuning& tuning) {
  static const int forced_width = [] {
    const std::string text = system::environment("PYKER_WIDTH");
    for (int width = 1; width <= ir::kGreatestWidth; width *= 2) {
      if (text == std::to_string(width)) return width;
    }
    if (text.empty()) return 0;
    throw std::invalid_argument(fmt::format("PYKER_WIDTH must be 1, 2, 4, 8 or 16, not '{}'", text));
  }();
  return {lanes_for(tuning),
          tuning.width != 0 || tuning.target == abi::Target::Any ? tuning.width : forced_width};
}

void tune(ir::Module& module, const Tuning& tuning, ir::Assumptions& assumptions, Outcome& outcome) {
  std::vector<std::string>& decisions = outcome.decisions;
  const bool regroups = !tuning.keeps_work_sizes;
  // PoCL gets some barriers under conditions wrong, and runs all of them slowly.
  // Only externs are still called. They may ask for the ids, and hold barriers.
  const bool hides_barriers = !regroups && !module.functions.empty();
  const bool serialises = tuning.target == abi::Target::Cpu && ir::has_barrier(module) && !hides_barriers;
  const bool keeps_barriers =
      hides_barriers || (!serialises && ir::reaches(module, module.body, ir::is_barrier_or_fence));
  run("specialise_layout", ir::specialise_layout, module, tuning.launch_rank, keeps_barriers, assumptions);
  // After the strides are known, since they decide the order of the axes.
  if (regroups) run("raise_to_parallel", ir::raise_to_parallel, module, tuning.launch_rank, assumptions);
  run("simplify_by_ranges", ir::simplify_by_ranges, module, assumptions);
  if (regroups) run("peel_interior", ir::peel_interior, module, assumptions);
  run("remove_dead_code", ir::remove_dead_code, module);
  // Again, now that the types of more sums are known.
  run("narrow_floats", ir::narrow_floats, module);
  // Before the schedule, whose loops say less about the indices than the Parallel loop does.
  if (assumptions.available()) run("narrow_indices", ir::narrow_indices, module, assumptions);
  decisions = describe_tuning(module);
  if (serialises) {
    run("serialise_groups", ir::serialise_groups, module, tuning.launch_rank, assumptions);
    run("schedule", ir::schedule_for_cpu, module, assumptions, ir::ScheduleOptions{ir::Lanes::Never});
    decisions.insert(decisions.begin(),
                     "One thread runs a whole group, as a loop over its items between barriers.");
  }
  if (!regroups) return;
  if (tuning.target == abi::Target::Gpu) run("defer_checks", ir::defer_checks, module);
  run("sink_index_wraps", ir::sink_index_wraps, module);
  if (tuning.target == abi::Target::Cpu) run("hoist_invariant_loads", ir::hoist_invariant_loads, module);
  const auto schedule = [&](ir::Module& same) {
    const auto pass = tuning.target == abi::Target::Gpu ? ir::schedule_for_gpu : ir::schedule_for_cpu;
    ir::Schedule chosen = pass(same, assumptions, schedule_options_for(tuning));
    decisions.insert(decisions.begin(), std::move(chosen.summary));
    outcome.other_widths = std::move(chosen.other_widths);
  };
  run("schedule", schedule, module);
}

}  // namespace

void prepare(ir::Module& module) {
  run(
      "the frontend", [](ir::Module&) {}, module);
  run("inline_marked_calls", ir::inline_marked_calls, module);
  run("remove_dead_code", ir::remove_dead_code, module);
  run("lower_halves", ir::lower_halves, module);
  run("narrow_floats", ir::narrow_floats, module);
}

Outcome finish(ir::Module& module, const Tuning& tuning, const frontend::Options& options,
               ir::Assumptions& assumptions) {
  // Reductions need a schedule, so their plain translation is a CPU's with nothing assumed.
  const bool is_tuned = tuning.target != abi::Target::Any || !module.reductions.empty();
  Outcome outcome;
  std::vector<std::string>& decisions = outcome.decisions;
  // The plain entry point keeps the user's functions, unless its group must be able to leave together.
  if (!module.functions.empty() && (is_tuned || ir::reaches(module, module.body, ir::is_barrier_or_fence))) {
    run("inline_calls", ir::inline_calls, module);
    run("narrow_floats", ir::narrow_floats, module);
  }
  // After inlining, so that a caller's mask spares a helper its checks.
  run("check_overflow", ir::check_overflow, module, assumptions);
  run("simplify_by_signs", ir::simplify_by_signs, module);
  if (is_tuned) {
    tune(module, tuning, assumptions, outcome);
    // With this freedom, a driver may round each variant in its own way.
    if (options.fastmath.contract || options.fastmath.reassociate || options.fastmath.native)
      outcome.other_widths.clear();
  } else {
    run("simplify_by_ranges", ir::simplify_by_ranges, module, assumptions);
  }
  run("remove_dead_code", ir::remove_dead_code, module);
  const bool may_gather = is_tuned && module.is_loop;
  if (may_gather) {
    // First, so that an item which fails still comes to the barriers at the end of its part.
    run("lower_checks", ir::lower_checks, module);
    const auto split = [&](ir::Module& same) {
      if (std::string done = ir::reduce_in_two_stages(same, tuning.target, assumptions); !done.empty())
        decisions.insert(decisions.begin() + 1, std::move(done));
    };
    run("reduce_in_two_stages", split, module);
  }
  run("place_private_arrays", ir::place_private_arrays, module, tuning.target, assumptions);
  if (tuning.target != abi::Target::Cpu) {
    run("hide_negations", ir::hide_negations, module, tuning.target == abi::Target::Any);
    run("hide_strides", ir::hide_strides, module, tuning.target == abi::Target::Any);
  }
  // Before the lowerings, whose results the host could not work out.
  run("hoist_to_host", ir::hoist_to_host, module, is_tuned ? ir::Hoist::Everything : ir::Hoist::Floats);
  if (std::string doubles = describe_doubles(module); !doubles.empty())
    decisions.push_back(std::move(doubles));
  if (!may_gather) run("lower_checks", ir::lower_checks, module);
  run("end_with_barrier", ir::end_with_barrier, module);
  run(
      "lower_arithmetic", [&](ir::Module& same) { ir::lower_arithmetic(same, options.fastmath.native); },
      module);
  run("simplify_control_flow", ir::simplify_control_flow, module);
  if (tuning.target == abi::Target::Gpu) run("unroll_for_registers", ir::unroll_for_registers, module);
  run("vectorise", ir::vectorise, module, lanes_for(tuning) == ir::Lanes::WhereTheyFit);
  if (tuning.target != abi::Target::Gpu) run("hide_uniformity", ir::hide_uniformity, module);
  return outcome;
}

}  // namespace pyker::compiler
