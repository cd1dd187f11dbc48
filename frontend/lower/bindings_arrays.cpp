// The arrays that a kernel makes. Each name has its own buffers, so that a loop can assign to it again and
// again.
#include <fmt/core.h>

#include "frontend/lower/array_expressions.h"
#include "frontend/lower/bindings.h"
#include "frontend/lower/join.h"

namespace pyker::frontend {
namespace {

bool is_new(const Value& value) {
  return value.is_array() && (value.array.is_expression() || value.array.is_temporary);
}

bool uses(const Value& value, int buffer, const Value* except) {
  if (&value == except) return false;
  return value.array.buffer == buffer || std::ranges::any_of(value.elements, [&](const Value& element) {
           return uses(element, buffer, except);
         });
}

void redirect(Value& value, int from, int to, const Value* except) {
  if (&value == except) return;
  if (value.array.buffer == from) value.array.buffer = to;
  for (Value& element : value.elements) redirect(element, from, to, except);
}

}  // namespace

void Bindings::house_arrays(std::size_t local, Value& whole, Value& part, const std::string& suffix) {
  if (is_new(part)) {
    const std::vector<Extent> shape = shape_of(part.array);
    const int buffer = buffer_for(local, suffix, part.array.dtype, room_for(shape));
    vacate(buffer, local, whole, &part, 0);
    Array home = whole_array(buffer, part.array.dtype, shape);
    home.has_named_parts = part.array.has_named_parts;
    assign_array(code_, home, part);
    part = Value::of_array(std::move(home));
    return;
  }
  if (part.is_array() && code_.module().buffers[part.array.buffer].name.empty())
    code_.module().buffers[part.array.buffer].name = locals_.name(local) + suffix;
  if (part.kind == Value::Kind::Choice) return house_cases(local, whole, part, suffix);
  for (std::size_t index = 0; index < part.elements.size(); ++index)
    house_arrays(local, whole, part.elements[index], suffix + suffix_of_element(part, index));
}

void Bindings::house_cases(std::size_t local, Value& whole, Value& choice, const std::string& suffix) {
  if (!any_part(choice, is_new)) return;
  // Room is made on all paths alike. Only one case is taken, so they may share a buffer.
  const std::function<void(const Value&, const std::string&)> make_room = [&](const Value& part,
                                                                              const std::string& name) {
    if (is_new(part))
      return vacate(buffer_for(local, name, part.array.dtype, room_for(shape_of(part.array))), local, whole,
                    &choice, 0);
    for (std::size_t index = 0; index < part.elements.size(); ++index)
      make_room(part.elements[index],
                part.kind == Value::Kind::Choice ? name : name + suffix_of_element(part, index));
  };
  make_room(choice, suffix);
  choice = code_.for_each_case({choice}, [&](const std::vector<Value>& cases) {
    Value taken = cases[0];
    house_arrays(local, taken, taken, suffix);
    return taken;
  });
}

int Bindings::buffer_for(std::size_t local, const std::string& suffix, DType dtype, const Expr& length) {
  const auto [begin, end] = buffers_.equal_range({local, suffix, dtype});
  for (auto entry = begin; entry != end; ++entry) {
    if (ir::same(code_.module().buffers[entry->second].length, length) &&
        std::ranges::count(pinned, entry->second) == 0)
      return entry->second;
  }
  const int buffer =
      code_.module().add_buffer(locals_.name(local) + suffix, dtype, ir::Buffer::Space::Private, length);
  buffers_.insert({{local, suffix, dtype}, buffer});
  return buffer;
}

void Bindings::vacate(int buffer, std::size_t local, Value& whole, const Value* source, int depth) {
  std::optional<std::size_t> heir;
  for (std::size_t other = state.size(); other-- > 0;) {
    if (other != local && uses(get(other), buffer, nullptr)) heir = other;
  }
  if (uses(whole, buffer, source) ||
      std::ranges::any_of(waiting, [&](const Value* value) { return uses(*value, buffer, nullptr); })) {
    heir = heir.value_or(local);
  }
  if (!heir) return;
  constexpr int kDeepest = 8;
  if (depth == kDeepest)
    code_.refuse("too many names pass this array round", "give each its own copy, with .copy()");
  const ir::Buffer old = code_.module().buffers[buffer];
  const int spare = buffer_for(*heir, fmt::format("_kept{}", buffer), old.element, old.length);
  vacate(spare, local, whole, nullptr, depth + 1);
  const std::vector<Extent> flat{{old.length, old.length}};
  assign_array(code_, whole_array(spare, old.element, flat),
               Value::of_array(whole_array(buffer, old.element, flat)));
  for (std::size_t other = 0; other < state.size(); ++other) {
    if (other == local || !uses(get(other), buffer, nullptr)) continue;
    Value moved = get(other);
    redirect(moved, buffer, spare, nullptr);
    alias(other, std::move(moved));
  }
  redirect(whole, buffer, spare, source);
  for (Value* value : waiting) redirect(*value, buffer, spare, nullptr);
}

}  // namespace pyker::frontend
