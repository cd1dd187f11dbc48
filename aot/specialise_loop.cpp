#include "aot/specialise_loop.h"

#include <algorithm>

#include "compiler/region_analysis.h"
#include "compiler/typical_launch.h"
#include "frontend/limits.h"
#include "runtime/launch/pass_settings.h"

namespace pyker::aot {
namespace {

using frontend::CompileError;
using frontend::Object;

/// The loop could run for some arguments, but not as a package.
struct LeftOut {
  std::string reason;
};

frontend::Nest lower(FileEnvironment& environment, const LoopDefinition& loop, const Types& types) {
  frontend::RegionArguments arguments{.bounds = loop.bounds, .is_pndrange = loop.is_pndrange};
  int number = 0;
  for (const abi::ArgumentType& type : types) {
    arguments.inputs.push_back({.kind = Object::Kind::Argument,
                                .type = type,
                                .argument = number,
                                .name = loop.outline.inputs[number].first});
    ++number;
  }
  for (Object& bound : arguments.bounds) {
    if (bound.kind == Object::Kind::Argument) bound.argument = number++;
  }
  try {
    return frontend::lower_region(environment, loop.kernel.function, loop.outline, arguments,
                                  loop.kernel.options)[0];
  } catch (const frontend::LimitError&) {
    throw;
  } catch (const CompileError& error) {
    const frontend::Diagnostic& first = error.diagnostics()[0];
    const auto is_it = [&](const frontend::Carried& each) {
      return each.problem && each.problem->message == first.message;
    };
    if (!loop.outline.errors.empty() || std::ranges::any_of(loop.outline.carried, is_it)) throw;
    throw LeftOut{first.message};
  }
}

/// What holds for large arrays that lie apart, whether the ints are sizes or small.
compiler::DependenceResult typical_dependences(const std::vector<frontend::Nest>& nests, int rank,
                                               const frontend::Options& options) {
  const compiler::RegionAnalysis analysis(nests, options);
  const abi::Signature signature{nests[0].module.arguments};
  compiler::DependenceResult both;
  int refusals = 0;
  for (const auto ints : {compiler::TypicalLaunch::Ints::Sizes, compiler::TypicalLaunch::Ints::Small}) {
    try {
      compiler::DependenceResult result =
          analysis.analyse(compiler::TypicalLaunch(signature, rank, ints).facts);
      if (!result.inspected.products.empty() || result.order != compiler::Order::None)
        throw LeftOut{"its products may overflow in another order, unless fastmath has \"reassociate\""};
      if (!result.inspected.empty() || !result.instrumented.empty())
        throw LeftOut{
            "it stores through indices from the data; check_races=False says that they never repeat"};
      both.atomic.merge(result.atomic);
    } catch (const CompileError&) {
      if (++refusals == 2) throw;
    }
  }
  if (refusals > 0) throw LeftOut{"whether its iterations are independent depends on its arguments"};
  return both;
}

TypedVersion version_for(FileEnvironment& environment, const LoopDefinition& loop, const Types& types) {
  const std::vector nests{lower(environment, loop, types)};
  if (nests[0].module.log.argument >= 0) throw LeftOut{"it prints"};
  const int rank = loop.is_pndrange ? std::min(static_cast<int>(loop.bounds.size()), abi::kMaxLaunchRank) : 1;
  const frontend::Options& options = loop.kernel.options;
  TypedVersion version{
      {compiler::kernel_for(nests[0], typical_dependences(nests, rank, options), compiler::Order::None),
       options, runtime::pass_settings()}};
  version.description.signature = version.kernel.signature();
  version.description.results = nests[0].results;
  for (int axis = 0; axis < rank; ++axis)
    version.description.global_work_size.push_back(
        {.kind = abi::Formula::Kind::Input, .input = {abi::Input::Kind::GlobalSize, 0, axis}});
  return version;
}

}  // namespace

SpecialisedKernel specialise_loop(FileEnvironment& environment, const LoopDefinition& loop,
                                  const TypeFlags& flags, Report& report) {
  SpecialisedKernel result{{.name = loop.outline.name, .kernel = loop.outline.name}};
  result.is_loop = true;
  std::string reason;
  report.attempt([&] {
    const TypeChooser chooser(environment, loop.kernel, read_declarations(environment, loop.kernel, report));
    reason = chooser.obstacle();
    std::vector<Types> wanted;
    for (const GivenSignature& signature : flags.signatures) {
      if (signature.kernel == loop.outline.name) wanted.push_back(chooser.complete(signature));
    }
    const bool is_given = !wanted.empty();
    result.took_default_dtypes = !is_given && flags.dtypes.empty() && chooser.needs_dtype();
    for (const abi::DType dtype : flags.dtypes_or_default()) {
      Types types = chooser.with_python_scalars(dtype)[0];
      if (!is_given && reason.empty() && std::ranges::count(wanted, types) == 0)
        wanted.push_back(std::move(types));
    }
    for (const Types& types : wanted) {
      try {
        result.versions.push_back(version_for(environment, loop, types));
      } catch (const LeftOut& left_out) {
        reason = left_out.reason;
      }
    }
  });
  if (result.versions.empty() && !reason.empty()) note_left_out(loop.outline, reason, report);
  return result;
}

}  // namespace pyker::aot
