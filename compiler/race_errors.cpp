#include "compiler/race_errors.h"

#include <fmt/core.h>

#include "frontend/diagnostic.h"

namespace pyker::compiler {
namespace {

using Kind = ir::Race::Kind;

/// What happens, and what to write instead.
std::pair<std::string, std::string> explain(const ir::Race& race, const std::string& name) {
  switch (race.kind) {
    case Kind::Read:
      return {fmt::format("stores an element of '{}' that another reads", name),
              fmt::format("store into a second array, or read from a copy: old = {}.copy()", name)};
    case Kind::Store:
      return {fmt::format("stores an element of '{}' that another writes too", name),
              "give each iteration elements of its own, combine the values with +=, min or max, or create a "
              "scratch array inside the loop"};
    case Kind::Update:
      return {fmt::format("updates the same element of '{}' as another, and their order matters", name),
              "iterations can share an element if all they do is one of += *= &= |= ^= min max on it, "
              "it is no float16, and no step rounds, masks or narrows it"};
    default:
      return {fmt::format("is given a value of '{}' that depends on the order of the iterations", name),
              "compute the positions beforehand with np.cumsum, or write a @kernel if any order will do"};
  }
}

}  // namespace

void refuse_race(const ir::Module& module, const ir::Race& race) {
  const std::string& name = module.buffers[race.buffer].name;
  const std::string& other = module.buffers[race.other_buffer].name;
  const auto [what, advice] = explain(race, name);
  const std::string message =
      race.is_certain || race.kind == Kind::OldValue
          ? "the iterations of a parallel loop depend on each other: here one " + what
          : "the iterations of a parallel loop may depend on each other: pyker cannot rule out that one " +
                what;
  std::vector<std::string> notes;
  if (race.other_span.line != race.span.line)
    notes.push_back(fmt::format("the other access is on line {}", race.other_span.line));
  if (race.span.file != module.span.file || race.span.line < module.span.line ||
      race.span.line > module.span.end_line)
    notes.push_back(fmt::format("the loop is at {}:{}", module.span.file->path, module.span.line));
  notes.push_back(
      race.buffer != race.other_buffer
          ? fmt::format("'{}' and '{}' overlap in this call: pass a copy of one of them", name, other)
          : advice);
  if (!race.is_certain && race.buffer == race.other_buffer && race.kind != Kind::OldValue)
    notes.emplace_back(
        "if each iteration has elements of its own, @pk.offload(check_races=True) runs it, and checks that");
  notes.emplace_back("with range instead of prange, the loop runs in order, as Python");
  throw frontend::CompileError({{race.span, message, std::move(notes)}});
}

void refuse_race_of_items(const ir::Module& module, const ir::Race& race) {
  const ir::Buffer& buffer = module.buffers[race.buffer];
  const std::string& other = module.buffers[race.other_buffer].name;
  auto [what, advice] = explain(race, buffer.name);
  if (race.kind == Kind::Store) {
    advice =
        "give each item elements of its own, let one item store, or combine the values with +=, min or max";
  } else if (race.kind == Kind::Update) {
    advice =
        "items can share an element if all they do is one of += *= &= |= ^= min max on it, it is no "
        "float16, and no step rounds, masks or narrows it";
  } else if (buffer.space == ir::Buffer::Space::Local) {
    advice = "put clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE) between the two";
  }
  if (race.buffer != race.other_buffer)
    advice =
        fmt::format("'{}' and '{}' overlap in this call: pass a copy of one of them", buffer.name, other);
  std::vector<std::string> notes;
  if (race.other_span.line != race.span.line)
    notes.push_back(fmt::format("the other access is on line {}", race.other_span.line));
  notes.push_back(std::move(advice));
  if (module.observes_group && buffer.space == ir::Buffer::Space::Global)
    notes.emplace_back("a barrier orders only the items of one group");
  notes.emplace_back("if any outcome will do, @kernel(check_races=False) runs it");
  throw frontend::CompileError(
      {{race.span, "the items of this launch race: here one " + what, std::move(notes)}});
}

}  // namespace pyker::compiler
