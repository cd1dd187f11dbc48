#include "python/native/call/specialisations.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/diagnostic.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

// One that is dropped costs only a translation when it is wanted again: its programs are in the disk cache.
constexpr std::size_t kMaxEntries = 256;

bool all_hold(const std::vector<Guard>& guards, std::span<const Value> arguments) {
  if (guards.empty()) return true;
  const abi::LaunchFacts facts = scalar_facts(arguments);
  return std::ranges::all_of(
      guards, [&](const Guard& guard) { return abi::evaluate(guard.formula, facts) == guard.value; });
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

std::shared_ptr<const Specialisation> Specialisations::find(const Request& request, Values& arguments) {
  if (is_trapping() && !options_from(request.options).fastmath.native)
    bridge().module.attr("refuse_traps")(request.function);
  // Retracing can run Python, and so other threads: no iterator is kept across it.
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    std::shared_ptr<const Specialisation> entry = entries_[index];
    if (entry->options != request.options || entry->marks != request.marks) continue;
    if (!retrace(entry->trace, request.function, request.parameters, arguments, request.reached)) continue;
    for (const int gap : entry->gaps) arguments.emplace(arguments.begin() + gap);
    if (!all_hold(entry->guards, arguments) || (request.accepts && !request.accepts(*entry, arguments)))
      continue;
    std::rotate(entries_.begin(), entries_.begin() + index, entries_.begin() + index + 1);
    return entry;
  }
  std::shared_ptr<const Specialisation> entry = compile(request, arguments);
  if (request.accepts &&
      !(retrace(entry->trace, request.function, request.parameters, arguments, request.reached) &&
        request.accepts(*entry, arguments)))
    throw runtime::WrongType(
        fmt::format("what {}() uses changed while it was compiled", request.kernel_name));
  entries_.insert(entries_.begin(), entry);
  if (entries_.size() > kMaxEntries) {
    const std::shared_ptr<const Specialisation> dropped = std::move(entries_.back());
    entries_.pop_back();
  }
  return entry;
}

std::shared_ptr<const Specialisation> Specialisations::compile(const Request& request, Values& arguments) {
  // Code that needs a number at compile time, such as an axis, must still compile after that has changed.
  auto promotion = Promotion::All;
  bool follows_flags = false;
  for (ChangingLists changing_lists;;) {
    LiveEnvironment environment(request.function, request.kernel_name, history_, promotion,
                                request.own_arguments, changing_lists);
    if (follows_flags) environment.follow_flags();
    std::vector<frontend::Object> objects;
    for (std::size_t index = 0; index < request.parameters.size(); ++index) {
      objects.push_back(environment.parameter(static_cast<int>(index), request.parameter_names[index],
                                              request.parameters[index], request.marks[index]));
    }
    try {
      Specialisation entry{request.options, request.marks};
      request.compile(entry, environment, objects);
      entry.trace = environment.trace();
      entry.guards = environment.guards();
      arguments = environment.arguments();
      for (int index = 0; index < std::ssize(arguments); ++index) {
        if (arguments[index].kind == Value::Kind::Missing) entry.gaps.push_back(index);
      }
      return std::make_shared<Specialisation>(std::move(entry));
    } catch (const frontend::CompileError&) {
      if (environment.changing_lists() != changing_lists) {
        changing_lists = environment.changing_lists();
        continue;
      }
      // The error may be in a branch that this call does not take.
      if (environment.has_met_flag() && !std::exchange(follows_flags, true)) continue;
      if (!environment.has_promoted()) throw;
      promotion = promotion == Promotion::All ? Promotion::Floats : Promotion::None;
    }
  }
}

}  // namespace pyker::python
