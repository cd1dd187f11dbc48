#include "frontend/lower/value.h"

#include <algorithm>

namespace pyker::frontend {

Value Value::of_kind(Kind kind) {
  Value value;
  value.kind = kind;
  return value;
}

Value Value::tuple(std::vector<Value> elements) {
  Value value = of_kind(Kind::Tuple);
  value.elements = std::move(elements);
  return value;
}

Value Value::of_object(Object::Kind kind, std::string name) {
  Value value = of_kind(Kind::Object);
  value.object.kind = kind;
  value.object.name = std::move(name);
  return value;
}

Number python_int(Expr expr) { return {ir::cast(DType::Int64, std::move(expr)), true}; }
Number python_int(std::int64_t value) { return {ir::integer(value), true}; }
Number python_bool(Expr expr) { return {std::move(expr), true}; }

std::string describe(NumberType type) {
  if (type.dtype == DType::Bool) return type.weak ? "a bool" : "a NumPy bool";
  const std::string name = abi::to_string({type.dtype, abi::ArgumentType::kScalar, type.weak});
  return (abi::is_signed(type.dtype) ? "an " : "a ") + name;
}

std::string describe(const Value& value) {
  switch (value.kind) {
    case Value::Kind::Number: return describe(value.number.type());
    case Value::Kind::Mixed: return "a number";
    case Value::Kind::Array: return "an array";
    case Value::Kind::Tuple: return "a tuple of " + std::to_string(value.elements.size());
    case Value::Kind::Object: break;
    default: return "nothing";
  }
  switch (value.object.kind) {
    case Object::Kind::None: return "None";
    case Object::Kind::Function: return "a function";
    case Object::Kind::Library: return "'" + value.object.name + "'";
    default: return "a module or an object";
  }
}

bool same(const Value& left, const Value& right) {
  if (left.kind != right.kind) return false;
  switch (left.kind) {
    case Value::Kind::Number:
      return left.number.weak == right.number.weak && left.number.huge == right.number.huge &&
             ir::same(left.number.expr, right.number.expr);
    case Value::Kind::Mixed:
      return left.mixed.types == right.mixed.types && left.mixed.may_be_unset == right.mixed.may_be_unset &&
             ir::same(left.mixed.carrier, right.mixed.carrier) && ir::same(left.mixed.tag, right.mixed.tag);
    case Value::Kind::Array:
      return left.array.buffer == right.array.buffer &&
             std::ranges::equal(left.array.indices, right.array.indices, ir::same);
    case Value::Kind::Tuple:
      return std::ranges::equal(left.elements, right.elements,
                                [](const Value& first, const Value& second) { return same(first, second); });
    case Value::Kind::Object:
      if (left.object.kind != right.object.kind) return false;
      if (left.object.kind == Object::Kind::Library) return left.object.name == right.object.name;
      return left.object.kind == Object::Kind::None || left.object.handle == right.object.handle;
    default: return true;
  }
}

Value map_leaves(const Value& value, const LeafFunction& replace, const std::string& suffix) {
  Value result = value;
  if (value.kind == Value::Kind::Number) {
    result.number.expr = replace(value.number.expr, suffix);
  } else if (value.kind == Value::Kind::Mixed) {
    result.mixed.carrier = replace(value.mixed.carrier, suffix);
    result.mixed.tag = replace(value.mixed.tag, suffix + "_kind");
  }
  for (std::size_t axis = 0; axis < result.array.indices.size(); ++axis) {
    result.array.indices[axis] = replace(value.array.indices[axis], suffix + "_index" + std::to_string(axis));
  }
  for (std::size_t index = 0; index < result.elements.size(); ++index) {
    result.elements[index] = map_leaves(value.elements[index], replace, suffix + "_" + std::to_string(index));
  }
  return result;
}

}  // namespace pyker::frontend
