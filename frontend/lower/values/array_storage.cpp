// The arrays that a kernel makes. Each name has its own buffers, so that a loop can assign to it again and
// again.
#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/values/bindings.h"
#include "frontend/lower/values/join.h"

namespace pyker::frontend {
namespace {

constexpr std::string_view kSpare = "_kept";

bool is_new(const Value& value) {
  return value.is_array() && (value.array.is_expression() || value.array.is_temporary);
}

bool uses(const Value& value, int buffer, const Value* except) {
  if (&value == except) return false;
  return value.array.buffer == buffer || std::ranges::any_of(value.elements, [&](const Value& element) {
           return uses(element, buffer, except);
         });
}

/// Holds on the paths where the value uses the buffer.
Expr where_used(const Value& value, int buffer) {
  Expr is_used = ir::boolean(value.array.buffer == buffer);
  for (std::size_t index = 0; index < value.elements.size(); ++index) {
    const Expr own = where_used(value.elements[index], buffer);
    is_used = ir::binary(
        Op::Or, is_used,
        value.kind == Value::Kind::Choice ? ir::binary(Op::And, own, has_case(value, index)) : own);
  }
  return is_used;
}

bool uses_at_once(const Value& value, int first, int second) {
  if (value.kind != Value::Kind::Choice) {
    for (const Value& element : value.elements) {
      if (uses(element, first, nullptr) && uses(value, second, &element)) return true;
    }
  }
  return std::ranges::any_of(value.elements,
                             [&](const Value& element) { return uses_at_once(element, first, second); });
}

/// The most arrays that show the buffer on any one path. An expression only reads its operands.
int count_views(const Value& value, int buffer) {
  if (value.is_array()) return value.array.buffer == buffer ? 1 : 0;
  int count = 0;
  for (const Value& element : value.elements) {
    const int own = count_views(element, buffer);
    count = value.kind == Value::Kind::Choice ? std::max(count, own) : count + own;
  }
  return count;
}

void redirect(Value& value, int from, int to) {
  for_each_part(value, [&](Value& part) {
    if (part.array.buffer != from) return;
    part.array.buffer = to;
    part.array.is_temporary = false;
  });
}

/// Merges the cases that have come to show the same buffer, as no two cases of a Choice may have one form.
void merge_cases(Code& code, Value& value, int buffer) {
  if (!uses(value, buffer, nullptr)) return;
  for (Value& element : value.elements) merge_cases(code, element, buffer);
  value = code.for_each_case({value}, [](const std::vector<Value>& cases) { return cases[0]; });
}

}  // namespace

Pinning::Pinning(Bindings* bindings, std::span<const Value> values) : bindings_(bindings) {
  if (bindings == nullptr) return;
  count_ = bindings->pinned.size();
  for (const Value& value : values) {
    for_each_part(value, [&](const Value& part) {
      if (part.array.buffer != Array::kNoBuffer) bindings->pinned.push_back(part.array.buffer);
    });
  }
}

Pinning::~Pinning() {
  if (bindings_ != nullptr) bindings_->pinned.resize(count_);
}

std::optional<int> shared_temporary(const Value& value, std::span<Value* const> others) {
  std::optional<int> shared;
  for_each_part(value, [&](const Value& part) {
    const int buffer = part.array.buffer;
    const int own = part.array.is_temporary && !shared ? count_views(value, buffer) : 0;
    const auto shows_it = [&](const Value* other) { return count_views(*other, buffer) > 0; };
    if (own > 1 || (own == 1 && std::ranges::any_of(others, shows_it))) shared = buffer;
  });
  return shared;
}

void Bindings::store_new_arrays(std::size_t local, Value& value) {
  // A program's arrays have memory of their own.
  if (code_.is_in_program()) {
    value = materialised(code_, value, locals_.name(local));
    return;
  }
  if (any_part(value, is_new)) {
    // An element that is yet to be loaded may be in a buffer that is about to be filled. And if only some
    // cases move a name's array, its variables change where they meet.
    const bool has_cases =
        any_part(value, [](const Value& part) { return part.kind == Value::Kind::Choice; });
    const auto keep = [&](Value& kept) { kept = has_cases ? code_.detached(kept) : code_.cheap(kept); };
    keep(value);
    for (Value* each : in_flight) keep(*each);
  }
  for (int count = 0; const auto temporary = shared_temporary(value, in_flight); ++count)
    store_shared(local, value, *temporary, count == 0 ? "_shared" : fmt::format("_shared{}", count));
  store_arrays(local, value, value, {});
}

void Bindings::store_shared(std::size_t local, Value& whole, int temporary, const std::string& suffix) {
  const ir::Buffer old = code_.module().buffers[temporary];
  const int buffer = buffer_for(local, suffix, old.element, old.length);
  evict(buffer, local, whole, nullptr, 0);
  move_buffer(temporary, buffer, local, whole);
}

void Bindings::store_arrays(std::size_t local, Value& whole, Value& part, const std::string& suffix) {
  if (is_new(part)) {
    require_keepable(code_, part.array);
    const std::vector<Extent> shape = shape_of(part.array);
    const int buffer = buffer_for(local, suffix, part.array.dtype, room_for(shape));
    evict(buffer, local, whole, &part, 0);
    Array own = whole_array(buffer, part.array.dtype, shape);
    own.has_named_parts = part.array.has_named_parts;
    assign_array(code_, own, part);
    part = Value::of_array(std::move(own));
    return;
  }
  if (part.is_array() && code_.module().buffers[part.array.buffer].name.empty())
    code_.module().buffers[part.array.buffer].name = locals_.name(local) + suffix;
  if (part.kind == Value::Kind::Choice) return store_cases(local, whole, part, suffix);
  for (std::size_t index = 0; index < part.elements.size(); ++index)
    store_arrays(local, whole, part.elements[index], suffix + suffix_of_element(part, index));
}

void Bindings::store_cases(std::size_t local, Value& whole, Value& choice, const std::string& suffix) {
  if (!any_part(choice, is_new)) return;
  // Room is made on all paths alike. Only one case is taken, so they may share a buffer.
  std::vector<int> own_buffers;
  const std::function<void(const Value&, const std::string&)> find_buffers = [&](const Value& part,
                                                                                 const std::string& name) {
    if (is_new(part))
      return own_buffers.push_back(buffer_for(local, name, part.array.dtype, room_for(shape_of(part.array))));
    for (std::size_t index = 0; index < part.elements.size(); ++index)
      find_buffers(part.elements[index],
                   part.kind == Value::Kind::Choice ? name : name + suffix_of_element(part, index));
  };
  find_buffers(choice, suffix);
  for (const int own : own_buffers) evict(own, local, whole, &choice, 0);
  // What lies outside the Choice cannot follow a move that only one case makes.
  const Value stored = std::exchange(choice, Value());
  std::vector<Value> outside{whole};
  for (const Value* value : in_flight) outside.push_back(*value);
  const Pinning pinning(this, outside);
  choice = code_.for_each_case({stored}, [&](const std::vector<Value>& cases) {
    Value taken = cases[0];
    store_arrays(local, taken, taken, suffix);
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

void Bindings::set_aside(std::size_t local) {
  std::vector<int> own_buffers;
  for (const auto& [key, buffer] : buffers_) {
    const bool is_own = std::get<0>(key) == local && !std::get<1>(key).starts_with(kSpare);
    if (is_own && uses(get(local), buffer, nullptr) && std::ranges::count(pinned, buffer) == 0)
      own_buffers.push_back(buffer);
  }
  Value nothing;
  for (const int own : own_buffers) evict(own, locals_.size(), nothing, nullptr, 0);
}

void Bindings::evict(int buffer, std::size_t local, Value& whole, Value* source, int depth) {
  std::optional<std::size_t> new_owner;
  for (std::size_t other = locals_.size(); other-- > 0;) {
    if (other != local && uses(get(other), buffer, nullptr)) new_owner = other;
  }
  if (uses(whole, buffer, source) ||
      std::ranges::any_of(in_flight, [&](const Value* value) { return uses(*value, buffer, nullptr); })) {
    new_owner = new_owner.value_or(local);
  }
  if (!new_owner) return;
  constexpr int kDeepest = 8;
  if (depth == kDeepest)
    code_.refuse("too many names pass this array around", "give each its own copy, with .copy()");
  const ir::Buffer old = code_.module().buffers[buffer];
  const int spare = buffer_for(*new_owner, fmt::format("{}{}", kSpare, buffer), old.element, old.length);
  // An expression wants only the values, so it need not hold on to the spare.
  if (source != nullptr && uses(*source, spare, nullptr)) *source = materialised(code_, *source);
  if (!can_share(*new_owner, local, whole, buffer, spare)) {
    evict(spare, local, whole, nullptr, depth + 1);
    return move_buffer(buffer, spare, local, whole);
  }
  move_buffer(buffer, spare, local, whole);
  Value merged = get(*new_owner);
  merge_cases(code_, merged, spare);
  alias(*new_owner, std::move(merged));
}

bool Bindings::can_share(std::size_t new_owner, std::size_t local, const Value& whole, int first,
                         int second) const {
  const auto uses_either = [&](const Value* value) {
    return uses(*value, first, nullptr) || uses(*value, second, nullptr);
  };
  if (uses_either(&whole) || std::ranges::any_of(in_flight, uses_either)) return false;
  for (std::size_t other = 0; other < locals_.size(); ++other) {
    if (other != new_owner && other != local && uses_either(&get(other))) return false;
  }
  return uses(get(new_owner), second, nullptr) && !uses_at_once(get(new_owner), first, second);
}

void Bindings::move_buffer(int from, int to, std::size_t local, Value& whole) {
  Expr is_used = ir::boolean(false);
  const auto follow = [&](Value& value) {
    is_used = ir::binary(Op::Or, is_used, where_used(value, from));
    redirect(value, from, to);
  };
  for (std::size_t other = 0; other < locals_.size(); ++other) {
    if (other == local || !uses(get(other), from, nullptr)) continue;
    Value moved = get(other);
    follow(moved);
    alias(other, std::move(moved));
  }
  follow(whole);
  for (Value* value : in_flight) follow(*value);
  const ir::Buffer old = code_.module().buffers[from];
  const std::vector<Extent> flat{{old.length, old.length}};
  code_.branch(is_used, code_.capture([&] {
    assign_array(code_, whole_array(to, old.element, flat),
                 Value::of_array(whole_array(from, old.element, flat)));
  }));
}

}  // namespace pyker::frontend
