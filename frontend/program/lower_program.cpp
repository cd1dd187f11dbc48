#include "frontend/program/lower_program.h"

#include "frontend/limits.h"
#include "frontend/lower/finish_kernel.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/flow/statements.h"
#include "frontend/program/attributes.h"
#include "frontend/program/state.h"

namespace pyker::frontend {
namespace {

/// Messages are worded for kernels.
[[noreturn]] void refuse_program(std::vector<Diagnostic> errors) {
  const auto reword = [](std::string& text) {
    constexpr std::pair<std::string_view, std::string_view> kWords[] = {
        {"a kernel", "@pk.jit"}, {"in @pk.jit", "under @pk.jit"}, {"this kernel", "this function"}};
    for (const auto& [old, replacement] : kWords) {
      for (std::size_t place = 0; (place = text.find(old, place)) != std::string::npos;)
        text.replace(place, old.size(), replacement);
    }
  };
  for (Diagnostic& error : errors) {
    reword(error.message);
    std::ranges::for_each(error.notes, reword);
  }
  errors.back().notes.emplace_back(
      "@pk.jit compiles all of a function: move this out of it, or use @pk.offload, which leaves all but "
      "prange loops to Python");
  throw CompileError(std::move(errors));
}

ir::Module lower_once(Session& session, int function, const std::vector<Object>& arguments) {
  const syntax::Stmt& definition = session.definition_of(function, {});
  check_definition(definition);
  session.module.is_program = true;
  Code code(session);
  std::vector<Value> values;
  for (const syntax::Parameter& parameter : definition.parameters) {
    code.span = parameter.span;
    values.push_back(session.value_of(code, arguments.at(values.size()), parameter.name));
  }
  code.span = definition.span;
  initialise_attributes(code);
  session.call_stack.emplace_back(&definition, "");
  code.append(lower_kernel_body(session, function, definition, values));
  session.module.body = code.finish();
  return finish_kernel(session, definition);
}

}  // namespace

LoweredProgram lower_program(Environment& environment, ProgramEnvironment& program_environment, int function,
                             const std::vector<Object>& arguments, const Options& options) {
  constexpr int kMostPasses = 32;
  Discoveries discoveries;
  for (int pass = 1;; ++pass) {
    const abi::LaunchFacts* sample = &program_environment.facts();
    ProgramState state{program_environment,
                       discoveries,
                       {sample, std::vector(program_environment.is_made_up() ? 1 : 0, sample)}};
    Session session(environment, options);
    session.program = &state;
    LoweredProgram lowered;
    try {
      lowered.module = lower_once(session, function, arguments);
    } catch (const CompileError& error) {
      if (!discoveries.has_grown && std::exchange(discoveries.foresees_odd_cases, false))
        discoveries.ignores_odd_cases = discoveries.has_grown = true;
      if (!discoveries.has_grown) refuse_program(error.diagnostics());
    }
    if (std::exchange(discoveries.has_grown, false)) {
      if (pass < kMostPasses) continue;
      refuse(session.definition_of(function, {}).span,
             "the types in this function's lists or attributes never converge",
             "keep numbers, tuples, or arrays of one rank in each");
    }
    lowered.attributes.assign(discoveries.attributes.begin(), discoveries.attributes.end());
    lowered.guards = state.assumptions.conditions_that_hold();
    return lowered;
  }
}

}  // namespace pyker::frontend
