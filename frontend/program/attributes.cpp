#include "frontend/program/attributes.h"

#include <fmt/core.h>

#include "frontend/lower/objects/classes.h"
#include "frontend/program/host_calls.h"
#include "frontend/program/lists.h"
#include "frontend/program/state.h"

namespace pyker::frontend {
namespace {

using CallKind = abi::HostCall::Kind;

int number_of(const Code& code, const Value& holder, const std::string& name) {
  const auto& known = code.session.program->discoveries.attributes;
  const auto found = std::ranges::find_if(known, [&](const ProgramAttribute& each) {
    return each.holder == holder.object.handle && each.name == name;
  });
  return found == known.end() ? -1 : static_cast<int>(found - known.begin());
}

/// The call `writes` unless it only gives the attribute the value that it has.
void write(Code& code, int number, const Value& value, bool is_assignment) {
  for_each_part(value, [&](const Value& part) {
    if (part.is_special(Special::FixedList)) let_change(code, part);
  });
  call_host(code, {.kind = CallKind::WriteAttribute, .index = number, .writes = is_assignment, .keeps = true},
            {value});
  Discoveries& known = code.session.program->discoveries;
  for (abi::ValueForm& form : returning_forms(code.module().host_calls.back().arguments[0]))
    known.add(known.attributes[number].values, std::move(form));
}

}  // namespace

void initialise_attributes(Code& code) {
  Session& session = code.session;
  const auto& attributes = session.program->discoveries.attributes;
  for (int number = 0; number < std::ssize(attributes); ++number) {
    const std::string name = attributes[number].name;
    if (const std::optional<Object> first = session.environment.attribute(attributes[number].holder, name))
      write(code, number, session.value_of(code, *first, name), false);
  }
}

std::optional<Value> read_assigned_attribute(Code& code, const Value& holder, const std::string& name) {
  const int number = number_of(code, holder, name);
  if (number < 0) return std::nullopt;
  const Discoveries::Forms& values = code.session.program->discoveries.attributes[number].values;
  if (values.empty()) code.refuse(fmt::format("'{}' is read before it is given a value", name));
  return call_host(code,
                   {.kind = CallKind::ReadAttribute,
                    .index = number,
                    .result = one_of(values),
                    .sharing = abi::HostCall::Sharing::Anything,
                    .is_pure = true},
                   {});
}

void assign_attribute(Code& code, const Value& holder, const std::string& name, const Value& value) {
  int number = number_of(code, holder, name);
  if (number < 0) {
    refuse_own_methods(code, holder, {"__setattr__"});
    const std::optional<Object> first = code.session.environment.attribute(holder.object.handle, name);
    if ((first && first->is_computed) || name.starts_with("__"))
      code.refuse(fmt::format("a kernel cannot assign to '{}', which is no plain attribute", name));
    Discoveries& known = code.session.program->discoveries;
    number = static_cast<int>(known.attributes.size());
    known.attributes.push_back({{holder.object.handle, name}});
    known.has_grown = true;
  }
  write(code, number, value, true);
}

}  // namespace pyker::frontend
