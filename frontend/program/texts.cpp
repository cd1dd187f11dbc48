#include "frontend/program/texts.h"

#include "frontend/program/heap_arrays.h"
#include "frontend/program/host_calls.h"

namespace pyker::frontend {

Value as_it_is_now(Code& code, const Value& shown) {
  if (shown.is_special(Special::List)) {
    abi::HostCall call = library_call({.kind = abi::ValueForm::Kind::Object, .id = shown.object.handle});
    return call_host(code, std::move(call), {Value::library("copy.deepcopy"), shown});
  }
  if (shown.is_array()) return copy_to_heap(code, shown);
  if (shown.kind == Value::Kind::Choice)
    return code.for_each_case({shown},
                              [&](const std::vector<Value>& cases) { return as_it_is_now(code, cases[0]); });
  Value copy = shown;
  if (shown.kind != Value::Kind::Tuple && !shown.has_class() && !shown.is_special(Special::FixedList))
    return copy;
  copy.object.argument = 0;
  for (Value& element : copy.elements) element = as_it_is_now(code, element);
  return copy;
}

Value formatted_by(Code& code, std::string_view way, const Value& pattern, const Value& shown) {
  const Value value = as_it_is_now(code, shown);
  const Value field =
      Value::special(Special::FormattedField, {code.cheap(value), pattern, Value::string(std::string(way))});
  return Value::special(Special::FormattedString, {field});
}

}  // namespace pyker::frontend
