#include "compiler/program.h"

#include "codegen/native/emit.h"
#include "compiler/pass_runner.h"
#include "ir/analysis/program/cost.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/program/kernels/gpu_forms.h"
#include "ir/passes/program/kernels/host_code.h"
#include "ir/passes/program/kernels/native.h"
#include "ir/passes/program/kernels/split_reductions.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/simd/vectorise.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::compiler {
namespace {

using Kind = ir::Stmt::Kind;

/// A product with fewer takes less time than the call.
constexpr double kFewestTermsForBlas = 1 << 20;
constexpr double kFewestTermsForTiles = 1 << 26;

void simplify(ir::Module& module, const std::vector<ir::Expr>& guards, const abi::PassSettings& settings,
              ir::Assumptions& assumptions) {
  const PassRunner run(module, settings);
  run("the frontend", [](ir::Module&) {});
  run("inline_calls", ir::inline_calls);
  run("name_arguments", ir::name_arguments);
  run("unify_lengths", ir::unify_lengths, guards);
  run("remove_dead_code", ir::remove_dead_code);
  run("lower_halves", ir::lower_halves);
  run("narrow_floats", ir::narrow_floats);
  run("check_overflow", ir::check_overflow, assumptions);
  run("simplify_by_signs", ir::simplify_by_signs);
  // Before and after value numbering, which makes more lengths equal, but hides the form of an update.
  run("simplify_by_ranges", ir::simplify_by_ranges, assumptions);
  run("remove_dead_code", ir::remove_dead_code);
  run("expose_flags_and_extremes", ir::expose_flags_and_extremes);
  run("recognise_reductions", ir::recognise_reductions);
  run("number_values", ir::number_values);
  run("simplify_by_ranges", ir::simplify_by_ranges, assumptions);
  run("narrow_floats", ir::narrow_floats);
  run("number_values", ir::number_values);
  run("assume_checks", ir::assume_checks, assumptions);
  run("unify_lengths", ir::unify_lengths, assumptions.conditions_that_hold());
  run("number_values", ir::number_values);
}

void optimise(ir::Module& module, const abi::PassSettings& settings) {
  const PassRunner run(module, settings);
  const auto changes = [&](const char* name, bool (*pass)(ir::Module&)) {
    bool has_changed = false;
    run(name, [&](ir::Module& same) {
      has_changed = pass(same);
      if (has_changed) ir::number_values(same);
    });
    return has_changed;
  };
  constexpr int kMostPasses = 8;
  // Equal arrays make equal masks, and those equal indices.
  for (int pass = 0; pass < kMostPasses && changes("eliminate_common_arrays", ir::eliminate_common_arrays);)
    ++pass;
  changes("predicate_masked_loops", ir::predicate_masked_loops);
  // One that a loop no longer carries, or that has no arrays left, may run in parallel.
  for (int pass = 0; pass < kMostPasses; ++pass) {
    bool has_changed = changes("hoist_checks", ir::hoist_checks);
    has_changed = changes("inline_producers", ir::inline_producers) || has_changed;
    has_changed = changes("unroll_tiny_loops", ir::unroll_tiny_loops) || has_changed;
    while (changes("fuse_loops", ir::fuse_loops)) has_changed = true;
    has_changed = changes("contract_arrays", ir::contract_arrays) || has_changed;
    has_changed = changes("promote_reductions", ir::promote_reductions) || has_changed;
    has_changed = changes("parallelise_loops", ir::parallelise_loops) || has_changed;
    has_changed = changes("collapse_nests", ir::collapse_nests) || has_changed;
    has_changed = changes("sink_serial_loops", ir::sink_serial_loops) || has_changed;
    if (!has_changed) break;
  }
}

/// What is left for a kernel or for host code, before it is printed as LLVM IR.
void lower_for_llvm(ir::Module& module, const frontend::Options& options, const abi::PassSettings& settings) {
  // The sites keep the numbers that they have in the program.
  abi::PassSettings unverified = settings;
  unverified.verifies = false;
  const PassRunner run(module, unverified);
  run("expand_powers", ir::expand_powers, true);
  run("lower_checks", [](ir::Module& same) {
    ir::replace_checks(same, same.body, [](ir::Builder& code) { code.add(Kind::Return); });
  });
  run("lower_arithmetic", [&](ir::Module& same) { ir::lower_arithmetic(same, options.fastmath.native); });
  run("vectorise", ir::vectorise, true);
  for (ir::Buffer& buffer : module.buffers) {
    if (buffer.space == ir::Buffer::Space::Local) buffer.space = ir::Buffer::Space::Private;
  }
  run("define_helpers", ir::define_helpers);
}

void finish(ir::Module host, codegen::native::ProgramEmitter& emitter, const TypedProgram& program,
            CompiledProgram& compiled) {
  lower_for_llvm(host, program.options(), program.settings());
  compiled.calls = host.host_calls;
  compiled.remarks = host.remarks;
  compiled.llvm_ir = emitter.finish(std::move(host), compiled.entry_point);
}

codegen::FloatRules float_rules(const frontend::Options& options) {
  return {options.fastmath.contract, options.fastmath.reassociate};
}

}  // namespace

TypedProgram::TypedProgram(frontend::LoweredProgram lowered, const abi::LaunchFacts& sample,
                           const frontend::Options& options, abi::PassSettings settings, bool is_real)
    : module_(std::move(lowered.module)),
      options_(options),
      settings_(std::move(settings)),
      attributes_(std::move(lowered.attributes)) {
  module_.arguments.resize(sample.arguments.size());
  ir::Assumptions assumptions(is_real ? &sample : nullptr, {});
  simplify(module_, lowered.guards, settings_, assumptions);
  ir::Assumptions of_layouts(&sample, {});
  PassRunner(module_, settings_)("assume_layouts", ir::assume_layouts, is_real ? assumptions : of_layouts);
  if (!is_real) module_.unit_strides.clear();
  const ir::Expr pranges = ir::estimate_prange_starts(module_);
  optimise(module_, settings_);
  ir::remark_on_steps(module_);
  guards_ = ir::transformed(lowered.guards, ir::to_formula);
  for (const ir::Expr& guard : assumptions.conditions_that_hold()) guards_.push_back(ir::to_formula(guard));
  for (const ir::Expr& guard : of_layouts.granted()) {
    const bool is_of_overlap = ir::is_operation(guard, abi::Op::Not);
    if (is_of_overlap) guards_.push_back(ir::to_formula(guard));
  }
  const ir::WorkShares shares = ir::estimate_shares(module_);
  work_ = {ir::to_formula(shares.parallel), ir::to_formula(shares.serial), ir::to_formula(shares.steps),
           ir::to_formula(pranges)};
  serial_part_ = ir::find_serial_part(module_);
  ir::add_program_inputs(module_);
}

CompiledProgram TypedProgram::for_native() const {
  ir::Module host = module_;
  const PassRunner run(host, settings_);
  run("recognise_products", ir::recognise_products, kFewestTermsForBlas);
  run("number_values", ir::number_values);
  run("split_tall_reductions", ir::split_tall_reductions);
  run("number_values", ir::number_values);
  codegen::native::ProgramEmitter emitter(float_rules(options_));
  CompiledProgram compiled;
  compiled.shared_kernels = ir::lower_for_native(
      host, codegen::target_for(abi::Target::Cpu, abi::Driver::Native), [&](ir::Module kernel) {
        if (settings_.dumps) kernel.error_sites = module_.error_sites;
        lower_for_llvm(kernel, options_, settings_);
        ir::PrintedKernel printed;
        printed.number = emitter.add_kernel(std::move(kernel), printed.parameters);
        return printed;
      });
  for (const auto& [call, kernel] : compiled.shared_kernels)
    compiled.words =
        std::max(compiled.words, kernel.partials * static_cast<int>(abi::SharedKernel::kMostGroups));
  finish(std::move(host), emitter, *this, compiled);
  return compiled;
}

CompiledProgram TypedProgram::for_device(const ir::DeviceTraits& device) const {
  ir::Module host = module_;
  const PassRunner run(host, settings_);
  if (device.group_size > 1) {
    run("parallelise_scatters", ir::parallelise_scatters);
    run("number_values", ir::number_values);
    run("collapse_nests", ir::collapse_nests);
    run("number_values", ir::number_values);
  }
  run("sink_returns", ir::sink_returns);
  run("number_values", ir::number_values);
  run("add_device_forms", ir::add_device_forms, device);
  run("number_values", ir::number_values);
  // Only now, since a loop that calls the library cannot be one kernel.
  run("recognise_products", ir::recognise_products, kFewestTermsForTiles);
  run("number_values", ir::number_values);
  ir::DeviceProgram lowered = ir::lower_for_device(host, device);
  CompiledProgram compiled{.kernels = std::move(lowered.kernels), .words = lowered.words};
  codegen::native::ProgramEmitter emitter(float_rules(options_));
  finish(std::move(host), emitter, *this, compiled);
  return compiled;
}

ir::DeviceProgram TypedProgram::for_package(ir::Module& host) const {
  host = module_;
  const PassRunner run(host, settings_);
  run("sink_returns", ir::sink_returns);
  run("number_values", ir::number_values);
  return ir::lower_for_device(host, {.has_watchdog = true});
}

}  // namespace pyker::compiler
