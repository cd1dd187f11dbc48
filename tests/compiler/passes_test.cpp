// Runs the cases in the .ir files under tests/, each of which is named after a pass. A case has a title after
// "== ", a line that lists its passes, the IR that goes in, and after "--" the IR and guards that must come
// out. PYKER_REWRITE_EXPECTED=1 writes that last part.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <set>
#include <sstream>

#include "codegen/opencl/quirks/table.h"
#include "compiler/typical_launch.h"
#include "ir/analysis/usage.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/parallel/inspect_writes.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/schedule/schedule.h"
#include "ir/passes/schedule/stream_stores.h"
#include "ir/passes/schedule/unroll_for_registers.h"
#include "ir/passes/simd/vectorise.h"
#include "ir/passes/simplify/passes.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "support/system.h"
#include "tests/compiler/parse_ir.h"

namespace pyker::ir {
namespace {

namespace fs = std::filesystem;
using compiler::TypicalLaunch;

int rank_of(const Module& module) {
  const bool is_raised = module.body.front().kind == Stmt::Kind::Parallel;
  return is_raised ? static_cast<int>(module.body.front().targets.size()) : axes_read(module);
}

/// The passes that work on chosen arrays get the one that is called `out`.
std::set<int> out_of(const Module& module) {
  return {static_cast<int>(std::ranges::find(module.buffers, "out", &Buffer::name) - module.buffers.begin())};
}

OrderedWrites stores_to_out(const Module& module) {
  OrderedWrites writes{.stores = out_of(module), .changing = std::vector<bool>(module.arguments.size())};
  writes.changing[*writes.stores.begin()] = true;
  return writes;
}

void inspect(Module& module) {
  const std::optional<Module> inspector = make_inspector(module, stores_to_out(module), false);
  module = inspector ? *inspector : Module{.name = "no_inspector"};
}

std::map<std::string, std::function<void()>> passes_on(Module& module, Assumptions& assumptions) {
  using abi::Target;
  static const ir::Target gpu = codegen::target_for(Target::Gpu);
  static const ir::Target cpu = codegen::target_for(Target::Cpu);
  return {
      {"assuming_nothing", [&] { assumptions = {}; }},
      {"check_overflow", [&] { check_overflow(module, assumptions); }},
      {"defer_checks", [&] { defer_checks(module); }},
      {"define_helpers", [&] { define_helpers(module); }},
      {"end_with_barrier", [&] { codegen::end_with_barrier(module, cpu); }},
      {"expand_powers", [&] { expand_powers(module, false); }},
      {"stream_stores", [&] { stream_stores(module, assumptions); }},
      {"hide_negations", [&] { codegen::hide_negations(module, gpu); }},
      {"hide_strides", [&] { codegen::hide_strides(module, gpu); }},
      {"hide_uniformity", [&] { codegen::hide_uniformity(module, cpu); }},
      {"hoist_floats_to_host", [&] { hoist_to_host(module, Hoist::Floats); }},
      {"hoist_invariant_loads", [&] { hoist_invariant_loads(module); }},
      {"hoist_to_host", [&] { hoist_to_host(module, Hoist::Everything); }},
      {"inline_calls", [&] { inline_calls(module); }},
      {"inline_marked_calls", [&] { inline_marked_calls(module); }},
      {"instrument_races", [&] { instrument_races(module, out_of(module)); }},
      {"keep_last_stores", [&] { keep_last_stores(module, stores_to_out(module)); }},
      {"lower_arithmetic", [&] { lower_arithmetic(module, false); }},
      {"lower_checks", [&] { lower_checks(module); }},
      {"lower_halves", [&] { lower_halves(module); }},
      {"make_inspector", [&] { inspect(module); }},
      {"make_updates_atomic", [&] { make_updates_atomic(module, out_of(module)); }},
      {"narrow_floats", [&] { narrow_floats(module); }},
      {"narrow_indices", [&] { narrow_indices(module, assumptions); }},
      {"peel_interior", [&] { peel_interior(module, assumptions); }},
      {"place_private_arrays", [&] { place_private_arrays(module, Target::Gpu, assumptions); }},
      {"raise_to_parallel", [&] { raise_to_parallel(module, rank_of(module), assumptions); }},
      {"reduce_on_cpu", [&] { reduce_in_two_stages(module, Target::Cpu, assumptions); }},
      {"reduce_on_gpu", [&] { reduce_in_two_stages(module, Target::Gpu, assumptions); }},
      {"remove_dead_code", [&] { remove_dead_code(module); }},
      {"run_in_order", [&] { run_in_order(module); }},
      {"schedule_for_cpu", [&] { schedule_for_cpu(module, assumptions, {.target = cpu}); }},
      {"schedule_for_gpu", [&] { schedule_for_gpu(module, assumptions, {.target = gpu}); }},
      {"schedule_plainly", [&] { schedule_plainly(module, assumptions, {.target = cpu}); }},
      {"schedule_two_for_gpu", [&] { schedule_for_gpu(module, assumptions, {.width = 2, .target = gpu}); }},
      {"serialise_groups", [&] { serialise_groups(module, rank_of(module), assumptions); }},
      {"simplify_by_ranges", [&] { simplify_by_ranges(module, assumptions); }},
      {"simplify_by_signs", [&] { simplify_by_signs(module); }},
      {"simplify_control_flow", [&] { simplify_control_flow(module); }},
      {"sink_index_wraps", [&] { sink_index_wraps(module); }},
      {"specialise_layout", [&] { specialise_layout(module, rank_of(module), false, assumptions); }},
      {"unroll_for_registers", [&] { unroll_for_registers(module); }},
      {"vectorise", [&] { vectorise(module, false); }},
  };
}

/// Assumptions are answered from a launch on large, C-ordered arrays. One that is called `bins` is small.
std::string output_of(const std::string& passes, const std::string& input) {
  Module module = parse_module(input);
  verify(module, "the parser");
  const abi::Signature signature{.arguments = module.arguments};
  TypicalLaunch sample(signature, rank_of(module), TypicalLaunch::Ints::Sizes);
  sample.facts.max_group_size = 1024;
  const abi::Layout bins = abi::Layout::contiguous(DType::Int32, {100});
  for (std::size_t k = 0; k < module.arguments.size(); ++k) {
    if (module.arguments[k].name == "bins") sample.facts.arguments[k].layout = &bins;
  }
  const abi::LaunchFacts typical = sample.facts;
  Assumptions assumptions(&sample.facts, {&typical});
  std::istringstream names(passes);
  for (std::string name; names >> name;) {
    passes_on(module, assumptions).at(name)();
    verify(module, name);
  }
  std::string text = to_string(module);
  for (const Expr& guard : assumptions.granted()) text += fmt::format("guard {}\n", to_string(guard, module));
  return text;
}

struct Case {
  std::string title;
  std::string passes;
  std::string input;
  std::string expected;
};

std::vector<Case> cases_in(const fs::path& file) {
  std::vector<Case> cases;
  std::ifstream stream(file);
  bool is_input = true;
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with("== ")) {
      std::getline(stream, cases.emplace_back(Case{line.substr(3)}).passes);
      is_input = true;
    } else if (line == "--") {
      is_input = false;
    } else {
      (is_input ? cases.at(cases.size() - 1).input : cases.back().expected) += line + "\n";
    }
  }
  return cases;
}

std::vector<fs::path> files_under(const fs::path& folder, const std::string& extension) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(PYKER_SOURCE / folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  return files;
}

class Pass : public testing::TestWithParam<fs::path> {};

TEST_P(Pass, GivesTheExpectedIr) {
  const std::vector<Case> cases = cases_in(GetParam());
  ASSERT_FALSE(cases.empty());
  const bool rewrites = !system::environment("PYKER_REWRITE_EXPECTED").empty();
  std::string text;
  for (const Case& each : cases) {
    SCOPED_TRACE(each.title);
    const std::string output = output_of(each.passes, each.input) + (&each == &cases.back() ? "" : "\n");
    text += fmt::format("== {}\n{}\n{}--\n{}", each.title, each.passes, each.input, output);
    EXPECT_EQ(output, rewrites ? output : each.expected);
  }
  if (rewrites) std::ofstream(GetParam(), std::ios::binary) << text;
}

INSTANTIATE_TEST_SUITE_P(, Pass, testing::ValuesIn(files_under("tests", ".ir")),
                         [](const auto& file) { return file.param.stem().string(); });

TEST(Passes, EachHasCases) {
  // These are no passes.
  std::set<fs::path> covered{"masks_across_calls", "parallel_nest", "vector_values", "table"};
  for (const fs::path& file : files_under("tests", ".ir")) covered.insert(file.stem());
  for (const char* folder : {"ir/passes", "codegen/opencl/quirks"}) {
    for (const fs::path& file : files_under(folder, ".cpp")) {
      // Those of whole programs start from Python, in test_program_passes.py.
      const bool is_for_programs = file.generic_string().find("ir/passes/program/") != std::string::npos;
      EXPECT_TRUE(is_for_programs || covered.contains(file.stem())) << file;
    }
  }
}

}  // namespace
}  // namespace pyker::ir
