// Gives memory to the element-wise expressions that must be kept.
#include <map>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/program/heap_arrays.h"

namespace pyker::frontend {
namespace {

class Materialiser {
 public:
  Materialiser(Code& code, const std::string& name) : code_(code), name_(name) {}

  /// `place` says where the value lies in the whole. The cases of a Choice have the same place.
  Value materialise(const Value& value, const std::string& place) {
    if (!any_part(value, [](const Value& part) { return part.array.is_expression(); })) return value;
    if (value.kind == Value::Kind::Choice)
      return code_.for_each_case(
          {value}, [&](const std::vector<Value>& cases) { return materialise(cases[0], place); });
    if (value.is_array() && code_.is_in_program()) return copy_to_heap(code_, value, name_);
    if (value.is_array()) {
      require_keepable(code_, value.array);
      const std::vector<Extent> shape = shape_of(value.array);
      Array kept =
          whole_array(buffer_for(place, value.array.dtype, room_for(shape)), value.array.dtype, shape);
      kept.is_temporary = true;
      kept.has_named_parts = value.array.has_named_parts;
      assign_array(code_, kept, value);
      return Value::of_array(std::move(kept));
    }
    Value result = value;
    for (std::size_t index = 0; index < result.elements.size(); ++index)
      result.elements[index] = materialise(value.elements[index], place + "." + std::to_string(index));
    return result;
  }

 private:
  /// Only one case is taken, so they share a buffer, and then become one case.
  int buffer_for(const std::string& place, DType dtype, const Expr& length) {
    std::vector<int>& made = buffers_[{place, dtype}];
    for (const int buffer : made) {
      if (ir::same(code_.module().buffers[buffer].length, length)) return buffer;
    }
    return made.emplace_back(code_.module().add_buffer(name_, dtype, ir::Buffer::Space::Private, length));
  }

  Code& code_;
  const std::string& name_;
  std::map<std::pair<std::string, DType>, std::vector<int>> buffers_;
};

}  // namespace

void require_keepable(const Code& code, const Array& array) {
  if (!array.stands_for_view || code.is_prelude) return;
  code.refuse(
      "a kernel can merge the axes of this array only to read it at once, since NumPy may give a view or a "
      "copy",
      "add .copy(), or use .flat[k] on the array itself");
}

Value materialised(Code& code, const Value& value, const std::string& name) {
  return Materialiser(code, name).materialise(value, {});
}

}  // namespace pyker::frontend
