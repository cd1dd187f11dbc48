// Dataclasses, named tuples and plain holders of constants, as their `class` statements would make them.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "frontend/environment.h"

namespace pyker::aot {

class FileEnvironment;

struct SourceClass {
  const syntax::Stmt* definition = nullptr;
  frontend::ClassInfo info;
  /// The class is a dataclass or a named tuple, or is derived from one.
  bool has_fields = false;
  /// In the order of binding, with those of its bases first. The last of a name counts.
  std::vector<std::pair<std::string, frontend::Member>> members;
  std::size_t inherited_count = 0;
  /// By the name of the field.
  std::map<std::string, frontend::Object> defaults;
  std::map<std::string, frontend::Object> default_factories;

  /// Looks among the members from `first` up to `end`.
  const frontend::Member* find(const std::string& name, std::size_t first, std::size_t end) const;
  const frontend::Member* find(const std::string& name) const { return find(name, 0, members.size()); }
};

/// A Class; a Namespace if it has no fields; or Unsupported, if only running the statement would tell.
frontend::Object read_class(FileEnvironment& environment, const syntax::Stmt& definition, int scope);

/// The Class that `call` of collections.namedtuple makes. Throws CompileError if its arguments are not plain.
frontend::Object read_named_tuple(FileEnvironment& environment, const syntax::Stmt& statement,
                                  const syntax::Expr& call, int scope);

}  // namespace pyker::aot
