#include "python/native/call/specialisations.h"

#include <algorithm>

#include "frontend/diagnostic.h"

namespace pyker::python {
namespace {

// One that is dropped costs only a translation when it is wanted again: its programs are in the disk cache.
constexpr std::size_t kMaxEntries = 256;

std::shared_ptr<jit::Region> compile_region(LiveEnvironment& environment, const Request& request,
                                            const std::vector<frontend::Object>& objects) {
  const auto first_bound = objects.begin() + std::ssize(request.outline->inputs);
  const frontend::RegionArguments arguments{
      {objects.begin(), first_bound}, {first_bound, objects.end()}, request.marks.back() == kLoopLength};
  const frontend::Options options = options_from(request.options);
  return std::make_shared<jit::Region>(
      frontend::lower_region(environment, LiveEnvironment::kKernel, *request.outline, arguments, options),
      options);
}

bool all_hold(const std::vector<Guard>& guards, std::span<const Value> arguments) {
  if (guards.empty()) return true;
  const abi::LaunchFacts facts = scalar_facts(arguments);
  return std::ranges::all_of(
      guards, [&](const Guard& guard) { return abi::evaluate(guard.formula, facts) == guard.value; });
}

/// Numbers the formula's inputs as they are without the log.
void skip_log(abi::Formula& formula, std::span<const Value> arguments) {
  if (formula.kind == abi::Formula::Kind::Input) {
    formula.input.argument -= static_cast<int>(
        std::ranges::count(arguments.first(formula.input.argument), Value::Kind::Missing, &Value::kind));
  }
  for (abi::Formula& operand : formula.operands) skip_log(operand, arguments);
}

}  // namespace

frontend::Options options_from(OptionBits bits) {
  const auto bit = [&](int position) { return (bits >> position & 1) != 0; };
  return {.fastmath = {.contract = bit(0),
                       .reassociate = bit(1),
                       .native = bit(2),
                       .single = bit(3),
                       .wrap = bit(11)},
          .boundscheck = !bit(4),
          .exact_work_sizes = bit(5),
          .is_task = (bits & kTaskBit) != 0,
          .check_races = bit(7),
          .assumes_no_races = bit(12)};
}

OptionBits in_force(OptionBits explicit_mask, OptionBits explicit_bits) {
  const nb::object configured = value_of(bridge().configured_options);
  return ((configured.is_valid() ? nb::cast<OptionBits>(configured) : 0) & ~explicit_mask) | explicit_bits;
}

std::shared_ptr<const Specialisations::Entry> Specialisations::find(const Request& request,
                                                                    std::vector<Value>& arguments) {
  if (value_of(bridge().float_error_state).is_valid() && !options_from(request.options).fastmath.native)
    bridge().module.attr("refuse_traps")(request.function);
  // Retracing can run Python, and so other threads: no iterator is kept across it.
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    std::shared_ptr<const Entry> entry = entries_[index];
    if (entry->options != request.options || entry->marks != request.marks) continue;
    if (!retrace(entry->trace, request.function, request.parameters, arguments)) continue;
    if (!all_hold(entry->guards, arguments)) continue;
    std::rotate(entries_.begin(), entries_.begin() + index, entries_.begin() + index + 1);
    return entry;
  }
  std::shared_ptr<const Entry> entry = compile(request, arguments);
  entries_.insert(entries_.begin(), entry);
  if (entries_.size() > kMaxEntries) {
    const std::shared_ptr<const Entry> dropped = std::move(entries_.back());
    entries_.pop_back();
  }
  return entry;
}

std::shared_ptr<const Specialisations::Entry> Specialisations::compile(const Request& request,
                                                                       std::vector<Value>& arguments) {
  // Code that needs a number at compile time, such as an axis, must still compile after that has changed.
  for (auto promotion = Promotion::All;;
       promotion = promotion == Promotion::All ? Promotion::Floats : Promotion::None) {
    LiveEnvironment environment(request.function, request.kernel_name, history_, promotion);
    std::vector<frontend::Object> objects;
    for (std::size_t index = 0; index < request.parameters.size(); ++index) {
      objects.push_back(environment.parameter(static_cast<int>(index), request.parameter_names[index],
                                              request.parameters[index], request.marks[index]));
    }
    try {
      Entry entry{request.options, request.marks};
      if (request.outline != nullptr) {
        entry.region = compile_region(environment, request, objects);
      } else {
        entry.kernel = std::make_shared<jit::TunedKernel>(compiler::TypedKernel(
            environment, LiveEnvironment::kKernel, objects, options_from(request.options)));
      }
      entry.trace = environment.trace();
      arguments = environment.arguments();
      entry.guards = environment.guards();
      for (Guard& guard : entry.guards) skip_log(guard.formula, arguments);
      std::erase_if(arguments, [](const Value& value) { return value.kind == Value::Kind::Missing; });
      return std::make_shared<Entry>(std::move(entry));
    } catch (const frontend::CompileError&) {
      if (!environment.has_promoted()) throw;
    }
  }
}

}  // namespace pyker::python
