#include "frontend/lower/values/value.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;

/// In the order of Special.
constexpr std::array kSpecialNames{"range",     "slice",    "zip",       "enumerate", "reversed",
                                   "generator", "pndrange", "flat",      "method",    "formatted string",
                                   "field",     "index",    "recursion", "list",      "list"};

bool same_object(const Value& left, const Value& right) {
  const Object& first = left.object;
  const Object& second = right.object;
  if (first.kind != second.kind || left.definition != right.definition || left.frames != right.frames)
    return false;
  switch (first.kind) {
    case Object::Kind::Function:
      return first.handle == second.handle && first.is_elementwise == second.is_elementwise &&
             first.signatures == second.signatures && first.dialect == second.dialect;
    case Object::Kind::Class:
    case Object::Kind::Namespace: return first.handle == second.handle;
    case Object::Kind::DType:
    case Object::Kind::TypeLimits: return first.type == second.type;
    case Object::Kind::Extern: return first.name == second.name && *first.declaration == *second.declaration;
    default:
      return first.name == second.name &&
             ((!left.is_list() && !first.is_generator) ||
              (first.handle == second.handle && first.argument == second.argument));
  }
}

bool same_form(const Array& left, const Array& right) {
  return left.buffer == right.buffer && left.function == right.function && left.dtype == right.dtype &&
         left.part == right.part && left.has_named_parts == right.has_named_parts &&
         std::ranges::equal(left.axes, right.axes, {}, &Array::Axis::root, &Array::Axis::root) &&
         std::ranges::equal(left.roots, right.roots,
                            [](const Array::RootAxis& one, const Array::RootAxis& other) {
                              return ir::same(one.limit, other.limit) && ir::same(one.stride, other.stride);
                            });
}

bool same_leaves(const Array& left, const Array& right) {
  return left.is_temporary == right.is_temporary &&
         std::ranges::equal(left.roots, right.roots, ir::same, &Array::RootAxis::start,
                            &Array::RootAxis::start) &&
         std::ranges::equal(left.axes, right.axes, [](const Array::Axis& one, const Array::Axis& other) {
           return ir::same(one.length, other.length) && ir::same(one.limit, other.limit) &&
                  ir::same(one.step, other.step);
         });
}

std::string with_article(const std::string& noun) {
  return (std::string_view("aeiouAEIOU").find(noun[0]) == std::string_view::npos || noun.starts_with("uint")
              ? "a "
              : "an ") +
         noun;
}

void replace_leaves(Value& value, const LeafFunction& replace, const std::string& suffix) {
  if (value.kind == Kind::Number) {
    value.number.expr = replace(value.number.expr, suffix);
    return;
  }
  for (const auto& [leaf, own_suffix] : own_leaves(value)) *leaf = replace(*leaf, suffix + own_suffix);
  for (std::size_t index = 0; index < value.elements.size(); ++index)
    replace_leaves(value.elements[index], replace, suffix + suffix_of_element(value, index));
}

}  // namespace

Value Value::of_kind(Kind kind, std::vector<Value> elements) {
  Value value;
  value.kind = kind;
  value.elements = std::move(elements);
  return value;
}

Value Value::complex(Number real, Number imaginary) {
  return of_kind(Kind::Complex, {std::move(real), std::move(imaginary)});
}

Value Value::special(Special type, std::vector<Value> parts) {
  Value value = of_kind(Kind::Special, std::move(parts));
  value.special_type = type;
  return value;
}

Value Value::of_array(Array array, std::vector<Value> operands) {
  Value value = of_kind(Kind::Array, std::move(operands));
  value.array = std::move(array);
  return value;
}

Value Value::of_object(Object object) {
  Value value = of_kind(Kind::Object);
  value.object = std::move(object);
  return value;
}

const Value* Value::field(const std::string& name) const {
  const auto found = std::ranges::find(fields, name);
  return found == fields.end() ? nullptr : &elements[found - fields.begin()];
}

NumberType type_of(const Value& scalar) {
  if (scalar.kind != Kind::Complex) return scalar.number.type();
  const Number& real = scalar.elements[0].number;
  return {real.dtype() == DType::Float64 ? DType::Complex128 : DType::Complex64, real.weak};
}

Number python_int(Expr expr) { return {ir::cast(DType::Int64, std::move(expr)), true}; }
Number python_int(std::int64_t value) { return {ir::integer(value), true}; }
Number python_bool(Expr expr) { return {std::move(expr), true}; }

std::string describe(NumberType type) {
  if (type.dtype == DType::Bool) return type.weak ? "a bool" : "a NumPy bool";
  if (type == NumberType{DType::UInt64, true}) return "an int";
  return with_article(abi::to_string({type.dtype, abi::ArgumentType::kScalar, type.weak}));
}

std::string describe(const Value& value) {
  if (value.has_class()) return with_article(value.object.name);
  switch (value.kind) {
    case Kind::Number:
    case Kind::Complex: return describe(type_of(value));
    case Kind::Mixed: return "a number";
    case Kind::Array: return "a " + std::to_string(value.array.rank()) + "-D array";
    case Kind::Records: return value.array.rank() == 0 ? "a record" : "an array of records";
    case Kind::Tuple: return "a tuple of " + std::to_string(value.elements.size());
    case Kind::Special: return with_article(kSpecialNames.at(static_cast<int>(value.special_type)));
    case Kind::Choice: {
      std::string cases;
      for (const Value& each : value.elements) {
        if (each.kind != Kind::Undefined) cases += (cases.empty() ? "" : " or ") + describe(each);
      }
      return cases;
    }
    case Kind::Object: break;
    default: return "nothing";
  }
  switch (value.object.kind) {
    case Object::Kind::None: return "None";
    case Object::Kind::String: return "a string";
    case Object::Kind::Function: return "a function";
    case Object::Kind::Class: return "the class " + value.object.name;
    case Object::Kind::Library: return "'" + value.object.name + "'";
    case Object::Kind::DType: return fmt::format("the dtype {}", abi::name_of(value.object.type.dtype));
    case Object::Kind::TypeLimits:
      return fmt::format("the finfo or iinfo of {}", abi::name_of(value.object.type.dtype));
    case Object::Kind::Extern: return "the OpenCL C function " + value.object.name;
    case Object::Kind::Unsupported: return value.object.name;
    default: return "a module or an object";
  }
}

bool same_form(const Value& left, const Value& right) {
  return left.kind == right.kind && left.special_type == right.special_type &&
         left.elements.size() == right.elements.size() && left.fields == right.fields &&
         left.number.huge == right.number.huge && same_object(left, right) &&
         same_form(left.array, right.array);
}

bool same(const Value& left, const Value& right) {
  if (left.kind != right.kind) return false;
  if (left.kind == Kind::Number) {
    return left.number.weak == right.number.weak && left.number.huge == right.number.huge &&
           ir::same(left.number.expr, right.number.expr) && ir::same(left.number.limit, right.number.limit);
  }
  return same_form(left, right) && left.is_owned == right.is_owned && same_leaves(left.array, right.array) &&
         left.mixed.types == right.mixed.types && left.mixed.may_be_unset == right.mixed.may_be_unset &&
         ir::same(left.mixed.carrier, right.mixed.carrier) && ir::same(left.mixed.tag, right.mixed.tag) &&
         ir::same(left.mixed.exact, right.mixed.exact) &&
         std::ranges::equal(left.elements, right.elements,
                            [](const Value& first, const Value& second) { return same(first, second); });
}

std::vector<std::pair<Expr*, std::string>> own_leaves(Value& value) {
  if (value.kind == Kind::Number) return {{&value.number.expr, ""}};
  if (value.kind == Kind::Choice) return {{&value.mixed.tag, "_case"}};
  std::vector<std::pair<Expr*, std::string>> leaves;
  if (value.kind == Kind::Mixed) leaves = {{&value.mixed.carrier, ""}, {&value.mixed.tag, "_kind"}};
  if (value.mixed.exact) leaves.emplace_back(&value.mixed.exact, "_exact");
  Array& array = value.array;
  for (std::size_t axis = 0; axis < array.roots.size(); ++axis)
    leaves.emplace_back(&array.roots[axis].start,
                        axis == 0 && array.has_handle
                            ? std::string(kHandleSuffix)
                            : "_index" + (array.roots.size() > 1 ? std::to_string(axis) : ""));
  for (std::size_t axis = 0; axis < array.axes.size(); ++axis) {
    leaves.emplace_back(&array.axes[axis].length, "_shape" + std::to_string(axis));
    leaves.emplace_back(&array.axes[axis].step, "_step" + std::to_string(axis));
  }
  return leaves;
}

std::string suffix_of_element(const Value& value, std::size_t index) {
  if (value.kind == Kind::Complex) return index == 0 ? "_real" : "_imag";
  return "_" + (index < value.fields.size() ? value.fields[index] : std::to_string(index));
}

Value map_leaves(const Value& value, const LeafFunction& replace, const std::string& suffix) {
  Value result = value;
  replace_leaves(result, replace, suffix);
  return result;
}

}  // namespace pyker::frontend
