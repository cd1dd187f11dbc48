// The part of FileEnvironment that looks into classes and their instances.
#include <fmt/core.h>

#include "aot/source/file_environment.h"
#include "frontend/diagnostic.h"

namespace pyker::aot {

using frontend::Member;

std::optional<Member> FileEnvironment::member(int handle, const std::string& name) {
  const SourceClass& type = classes_.at(handle);
  const Member* found = type.find(name);
  const bool is_special = name.starts_with("__");
  const bool is_constant = found != nullptr && found->kind == Member::Kind::Plain && !is_special;
  const bool may_change =
      modules_.may_change_member(name, false) || (is_constant && modules_.may_change_any_class());
  if ((found == nullptr && !is_special) || !may_change)
    return found != nullptr ? std::optional(*found) : std::nullopt;
  const std::string note = fmt::format(
      "an attribute called '{}' may be assigned to, and `pyker compile` runs the file only with --import",
      name);
  // The frontend would take a special method that it cannot use to be absent.
  if (is_special)
    frontend::refuse(type.definition->span, "only running the file would determine this class", note);
  return Member{.object = {.name = "an attribute that only running the file would determine", .note = note}};
}

const Member* FileEnvironment::class_local(const Scope& scope, const std::string& name) {
  if (scope.owner == nullptr) return nullptr;
  return scope.owner->find(name, scope.owner->inherited_count, scope.member_count);
}

void FileEnvironment::hide_changeable_fields(Object& value) const {
  for (Object& element : value.elements) hide_changeable_fields(element);
  if (value.kind != Object::Kind::Instance || classes_.at(value.handle).info.is_frozen) return;
  for (std::size_t index = 0; index < value.fields.size(); ++index) {
    if (!modules_.may_change_member(value.fields[index], true)) continue;
    value.elements[index] = {
        .name = "a field that only running the file would determine",
        .note =
            "the file may assign to it, and `pyker compile` runs the file only with --import: use "
            "@dataclass(frozen=True)"};
  }
}

}  // namespace pyker::aot
