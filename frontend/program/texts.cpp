#include "frontend/program/texts.h"

#include "frontend/program/heap_arrays.h"

namespace pyker::frontend {

Value formatted_by(Code& code, std::string_view way, const Value& pattern, Value value) {
  // The text is made now, so it must not show later stores.
  const auto keep = [&](Value& part) {
    if (part.is_array()) part = copy_to_heap(code, part);
  };
  keep(value);
  if (value.kind == Value::Kind::Tuple) std::ranges::for_each(value.elements, keep);
  const Value field =
      Value::special(Special::FormattedField, {code.cheap(value), pattern, Value::string(std::string(way))});
  return Value::special(Special::FormattedString, {field});
}

}  // namespace pyker::frontend
