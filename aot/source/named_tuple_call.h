// The arguments of a call of collections.namedtuple.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "aot/source/file_environment.h"

namespace pyker::aot {

struct NamedTupleCall {
  std::string name;
  /// Each with its default, if it has one.
  std::vector<std::pair<std::string, std::optional<frontend::Object>>> fields;
};

/// Throws CompileError unless they are a name, the fields' names and perhaps `defaults=`, all constants.
NamedTupleCall read_named_tuple_call(FileEnvironment& environment, ScopedExpr call);

}  // namespace pyker::aot
