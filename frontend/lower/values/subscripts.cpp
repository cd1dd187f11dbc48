#include "frontend/lower/values/subscripts.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/arrays/array_indices.h"
#include "frontend/lower/arrays/slices.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/attributes.h"
#include "frontend/lower/values/join.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/advanced_indexing.h"
#include "frontend/program/host_calls.h"
#include "frontend/program/lists.h"
#include "frontend/program/lower_program.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;

Value tuple_slice(Code& code, const std::vector<Value>& elements, const Value& slice) {
  const Expr count = ir::integer(std::ssize(elements));
  const SliceOfAxis part = resolve_slice(code, slice, {count, count});
  const auto start = ir::integer_value(part.start);
  const auto step = ir::integer_value(part.step);
  const auto length = ir::integer_value(part.extent.length);
  if (!start || !step || !length)
    code.refuse("a slice of a tuple must be constant", "make the tuple an array, with np.array(...)");
  std::vector<Value> chosen;
  chosen.reserve(*length);
  for (std::int64_t index = 0; index < *length; ++index) chosen.push_back(elements[*start + index * *step]);
  return Value::tuple(std::move(chosen));
}

/// `what` is "tuple" or "range". If `is_one_case`, other paths have other sequences, which the index may
/// suit.
Value sequence_item(Code& code, const Value& base, const Value& index, const std::string& what,
                    bool is_one_case) {
  const Sequence sequence = sequence_of(code, base);
  const Expr place = code.cheap(to_index(code, index, fmt::format("a {} index", what)), "index");
  const Expr in_range =
      ir::binary(Op::And, ir::binary(Op::GreaterEqual, place, ir::unary(Op::Negate, sequence.count)),
                 ir::binary(Op::Less, place, sequence.count));
  const bool never_fits = ir::is_false(in_range) || ir::integer_value(sequence.count) == 0;
  if (never_fits && !is_one_case && ir::is_constant(place))
    code.refuse(fmt::format("this index is out of range for {}", describe(base)));
  code.check(never_fits ? ir::boolean(false) : in_range, "IndexError", what + " index {0} is out of range",
             {place});
  if (never_fits) return Value::of_kind(Kind::Undefined);
  return sequence.at(code.cheap(ir::binary(Op::Modulo, place, sequence.count), "position"));
}

std::string name_of(const Code& code, const Value& array) {
  if (code.is_in_program()) return {};
  if (array.kind == Kind::Records) return "'" + array.object.name + "'";
  return array.array.is_expression() ? "an array"
                                     : "'" + code.module().buffers[array.array.buffer].name + "'";
}

Value record_field(Code& code, const Value& record, const Value& index) {
  const auto number = ir::integer_value(to_index(code, index, "a field's number"));
  const auto count = std::ssize(record.fields);
  if (!number || *number < -count || *number >= count)
    code.refuse("a record's index must be the name of a field, or its constant number");
  return field_view(code, record, record.fields[(*number + count) % count]);
}

Value place_of_one(Code& code, const Value& base, const Value& index) {
  if (base.is_special(Special::Flat))
    return Value::of_array(at_flat_index(code, base.elements[0].array, index), base.elements[0].elements);
  if (base.kind == Kind::Records && index.is_object(Object::Kind::String))
    return field_view(code, base, index.object.name);
  if (base.kind == Kind::Records && base.array.rank() == 0 && index.is_numeric())
    return record_field(code, base, index);
  if (base.kind != Kind::Array && base.kind != Kind::Records) {
    code.refuse(fmt::format("only an array's elements can be assigned to, and this is {}", describe(base)));
  }
  if (any_part(index, [](const Value& part) { return part.is_array(); })) {
    code.refuse("a kernel cannot index with an array here", "loop over the elements");
  }
  Value view = base;
  view.array = index_array(code, base.array, index, name_of(code, base));
  view.array.is_empty = false;
  return view;
}

void write_records(Code& code, const Value& place, const Value& value) {
  std::vector<Value> parts(place.fields.size(), value);
  if (value.kind == Kind::Tuple) parts = value.elements;
  if (value.kind == Kind::Records) {
    parts.clear();
    for (const std::string& name : value.fields)
      parts.push_back(read_place(code, field_view(code, value, name)));
  }
  if (parts.size() != place.fields.size()) {
    code.refuse(
        fmt::format("a record with {} fields cannot be given {} values", place.fields.size(), parts.size()));
  }
  parts = code.snapshot(Value::tuple(std::move(parts)), "field").elements;
  for (std::size_t index = 0; index < parts.size(); ++index)
    write_place(code, field_view(code, place, place.fields[index]), parts[index]);
}

bool is_item_of_dict(const Value& holder, const Value& key) {
  return holder.is_object(Object::Kind::Namespace) && key.is_object(Object::Kind::String);
}

}  // namespace

Value get_item(Code& code, const Value& base, const Value& index) {
  return code.for_each_case({base, index}, [&](const std::vector<Value>& cases) -> Value {
    const Value& holder = cases[0];
    const Value& key = cases[1];
    if (auto result = call_special_method(code, holder, "__getitem__", {key})) return *result;
    if (holder.is_list()) return call_list_method(code, "__getitem__", cases);
    if (is_item_of_dict(holder, key))
      return get_attribute(code, holder, kItemMark + key.object.name,
                           fmt::format("{}['{}']", holder.object.name, key.object.name));
    if (holder.is_object(Object::Kind::Namespace))
      code.refuse("a kernel can index a dict or an object only by a constant string",
                  "keep the values in an array");
    if (code.is_in_program()) {
      if (holder.is_array() && is_advanced_index(key)) return get_by_advanced_index(code, holder, key);
      if (holder.is_object(Object::Kind::Library)) return call_by_name(code, "operator.getitem", {cases});
    }
    if (holder.kind == Kind::Tuple && key.is_special(Special::Slice))
      return tuple_slice(code, holder.elements, key);
    if (holder.kind == Kind::Tuple)
      return sequence_item(code, holder, key, "tuple", base.kind == Kind::Choice);
    if (holder.is_special(Special::Range))
      return sequence_item(code, holder, key, "range", base.kind == Kind::Choice);
    if (holder.is_array() && has_array_index(key)) return get_by_array_index(code, holder, key);
    if (!holder.is_array() && holder.kind != Kind::Records && !holder.is_special(Special::Flat)) {
      code.refuse(fmt::format("{} cannot be indexed", describe(holder)));
    }
    Value place = place_of_one(code, holder, key);
    const bool keeps_view =
        any_part(key, [](const Value& part) { return part.is_library("builtins.Ellipsis"); });
    return keeps_view ? place : read_place(code, place);
  });
}

bool has_no_place(Code& code, const Value& base, const Value& index) {
  if (special_method(code, base, "__setitem__")) return true;
  const auto in_any_case = [](const Value& value, auto test) {
    return value.kind == Kind::Choice ? std::ranges::any_of(value.elements, test) : std::invoke(test, value);
  };
  if (!code.is_in_program())
    return in_any_case(base, &Value::is_array) && in_any_case(index, has_array_index);
  return (in_any_case(base, &Value::is_list) || is_item_of_dict(base, index) ||
          in_any_case(index, is_advanced_index));
}

void set_item(Code& code, const Value& base, const Value& index, const Value& value) {
  if (call_special_method(code, base, "__setitem__", {index, value})) return;
  code.for_each_case({base, index, value}, [&](const std::vector<Value>& cases) {
    if (cases[0].is_list()) return call_list_method(code, "__setitem__", cases);
    if (is_item_of_dict(cases[0], cases[1])) {
      set_attribute(code, cases[0], kItemMark + cases[1].object.name, cases[2]);
    } else if (cases[0].is_array() && !code.is_in_program() && has_array_index(cases[1])) {
      set_by_array_index(code, cases[0], cases[1], cases[2]);
    } else if (cases[0].is_array() && code.is_in_program() && is_advanced_index(cases[1])) {
      set_by_advanced_index(code, cases[0], cases[1], cases[2]);
    } else {
      write_place(code, place_of_one(code, cases[0], cases[1]), cases[2]);
    }
    return Value::none();
  });
}

Value place_of_item(Code& code, const Value& base, const Value& index) {
  return code.for_each_case(
      {base, index}, [&](const std::vector<Value>& cases) { return place_of_one(code, cases[0], cases[1]); });
}

Value read_place(Code& code, const Value& place) {
  return code.for_each_case({place}, [&](const std::vector<Value>& cases) {
    return cases[0].is_array() && cases[0].array.rank() == 0 ? load_element(code, cases[0]) : cases[0];
  });
}

void write_place(Code& code, const Value& place, const Value& value) {
  const auto write = [&](const std::vector<Value>& cases) {
    const Array& target = cases[0].array;
    if (cases[0].kind == Kind::Records) {
      write_records(code, cases[0], cases[1]);
    } else if (follows_numba(code) && cases[1].is_numeric()) {
      assign_array(code, target, cast_element(code, cases[1], target.dtype));
    } else {
      assign_array(code, target, cases[1]);
    }
    return Value::none();
  };
  code.for_each_case({place, value}, write);
}

Value pick(Code& code, const std::vector<Value>& elements, const Expr& index) {
  if (const auto known = ir::integer_value(index)) return elements[*known];
  constexpr std::size_t kLongest = 256;
  if (elements.size() > kLongest) {
    code.refuse(fmt::format("a tuple of {} is too long to index as the kernel runs", elements.size()),
                "make it a NumPy array");
  }
  return join(elements, [&](const std::vector<Expr>& leaves, const std::string& suffix) {
    Expr result = leaves.back();
    for (std::int64_t each = std::ssize(leaves) - 2; each >= 0; --each) {
      result = ir::select(ir::binary(Op::Equal, index, ir::integer(each)), leaves[each], result);
    }
    return code.kept_if_handle(result, suffix);
  });
}

}  // namespace pyker::frontend
