#include "frontend/lower/values/attributes.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/names.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/subscripts.h"
#include "frontend/program/attributes.h"
#include "frontend/program/library.h"
#include "frontend/program/lists.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;

/// The index that a swizzle stands for, or a tuple of several. Empty if the name is no swizzle.
std::optional<Value> components_of(const Value& vector, const std::string& name) {
  if (!vector.is_array() || !vector.array.has_named_parts || vector.array.rank() != 1) return std::nullopt;
  const auto slice = [](Value start, Value stop, std::int64_t step) {
    return Value::special(Special::Slice, {std::move(start), std::move(stop), python_int(step)});
  };
  const Number half = python_int(ir::binary(
      Op::FloorDivide, ir::binary(Op::Add, vector.array.axes[0].length, ir::integer(1)), ir::integer(2)));
  if (name == "lo" || name == "hi")
    return name == "lo" ? slice(Value::none(), half, 1) : slice(half, Value::none(), 1);
  if (name == "even" || name == "odd") return slice(python_int(name == "odd" ? 1 : 0), Value::none(), 2);
  const bool is_numbered = name.size() > 1 && (name[0] == 's' || name[0] == 'S');
  std::vector<Value> components;
  for (const char letter : name.substr(is_numbered ? 1 : 0)) {
    const auto component = is_numbered
                               ? std::string_view("0123456789abcdef").find(static_cast<char>(letter | 0x20))
                               : std::string_view("xyzw").find(letter);
    if (component == std::string_view::npos) return std::nullopt;
    components.emplace_back(python_int(static_cast<std::int64_t>(component)));
  }
  return components.size() == 1 ? components[0] : Value::tuple(std::move(components));
}

Value swizzle(Code& code, const Value& vector, const Value& components) {
  if (components.is_numeric()) return get_item(code, vector, components);
  std::vector<Value> chosen;
  chosen.reserve(components.elements.size());
  for (std::size_t index = 0; components.kind == Kind::Tuple && index < components.elements.size(); ++index)
    chosen.push_back(get_item(code, vector, components.elements[index]));
  Value copy = components.kind == Kind::Tuple
                   ? to_array(code, Value::tuple(std::move(chosen)))
                   : elementwise(code, {get_item(code, vector, components)},
                                 [](Code&, const std::vector<Value>& x) { return x[0]; });
  copy.array.has_named_parts = true;
  return copy;
}

Value part_of_scalar(Code& code, const Value& scalar, bool is_real) {
  if (scalar.kind == Kind::Complex) return scalar.elements[is_real ? 0 : 1];
  return code.for_each_type({scalar}, [&](const std::vector<Number>& x) {
    const Number number = x[0].type() == NumberType{DType::Bool, true} ? python_int(x[0].expr) : x[0];
    return is_real ? number : Number{ir::integer(0, number.dtype()), number.weak};
  });
}

Value part_of_array(Code& code, Value array, bool is_real) {
  if (!abi::is_complex(array.array.dtype) && is_real) return array;
  if (!abi::is_complex(array.array.dtype) || array.array.is_expression()) {
    return elementwise(code, {array}, [is_real](Code& where, const std::vector<Value>& x) {
      return part_of_scalar(where, x[0], is_real);
    });
  }
  array.array.dtype = abi::part_of(array.array.dtype);
  array.array.part = is_real ? 0 : 1;
  return array;
}

/// What arrays, records and NumPy's scalars have in common.
std::optional<Value> layout_attribute(const Array& array, const std::string& name) {
  if (name == "size") return size_of(array);
  if (name == "ndim") return python_int(array.rank());
  if (name != "shape") return std::nullopt;
  Value shape = Value::tuple({});
  for (int axis = 0; axis < array.rank(); ++axis) shape.elements.emplace_back(length_of(array, axis));
  return shape;
}

Value numeric_attribute(Code& code, const Value& holder, const std::string& name) {
  const bool is_array = holder.is_array();
  if (name == "real" || name == "imag")
    return is_array ? part_of_array(code, holder, name == "real")
                    : part_of_scalar(code, holder, name == "real");
  const NumberType type = is_array ? NumberType{holder.array.dtype} : type_of(holder);
  if (!type.weak) {
    if (auto answer = layout_attribute(holder.array, name)) return *answer;
    if (name == "itemsize") return python_int(abi::size_of(type.dtype));
    if (name == "dtype") return Value::dtype(type.dtype);
  }
  if (is_array && name == "flat") return Value::special(Special::Flat, {holder});
  if (is_array && name == "T") {
    Value transposed = holder;
    std::ranges::reverse(transposed.array.axes);
    return transposed;
  }
  if (const auto components = components_of(holder, name)) return swizzle(code, holder, *components);
  const std::string method = (type.weak ? "number." : "ndarray.") + name;
  if (library_has(method) || (is_array && code.is_in_program() && is_array_method(name)))
    return Value::special(Special::Method, {Value::library(method), holder});
  std::vector<std::string> names = library_names(type.weak ? "number" : "ndarray");
  names.insert(names.end(), {"shape", "size", "ndim", "dtype", "real", "imag", "flat", "itemsize"});
  const std::string nearest = note_on_missing(type.weak ? "number" : "ndarray", name, names);
  code.refuse_attribute(fmt::format("in a kernel, {} has no attribute '{}'", describe(holder), name),
                        !nearest.empty() ? nearest
                        : is_array && name.find_first_not_of("xyzw") == std::string::npos
                            ? "make it a vector first, as in pk.float4(a[i])"
                            : "");
}

Value attribute_of_one(Code& code, const Value& holder, const std::string& name, const std::string& written) {
  if (holder.has_class() || holder.is_object(Object::Kind::Class)) return class_attribute(code, holder, name);
  if (holder.kind == Kind::Mixed) {
    return code.for_each_form(
        {holder}, [&](const std::vector<Value>& forms) { return numeric_attribute(code, forms[0], name); });
  }
  if (holder.is_array() || holder.is_scalar()) return numeric_attribute(code, holder, name);
  if (holder.is_list() && is_list_method(name))
    return Value::special(Special::Method, {Value::library("list." + name), holder});
  if (code.is_in_program() && holder.is_object(Object::Kind::String) && name == "format")
    return Value::special(Special::Method, {Value::library("builtins.str.format"), holder});
  if (holder.object.is_generator)
    return Value::special(Special::Method, {Value::library("generator." + name), holder});
  // The named tuples that NumPy gives.
  if (const Value* field = holder.kind == Kind::Tuple ? holder.field(name) : nullptr) return *field;
  if (holder.is_library("pyker") && name == "random")
    return code.session.value_of(code, code.session.environment.random_module(), written);
  if (holder.is_object(Object::Kind::Library)) return library_value(code, holder.object.name + "." + name);
  if (holder.is_object(Object::Kind::DType) || holder.is_object(Object::Kind::TypeLimits))
    return type_attribute(code, holder, name);
  if (holder.kind == Kind::Records) {
    if (auto answer = layout_attribute(holder.array, name)) return *answer;
    if (holder.array.has_named_parts) return read_place(code, field_view(code, holder, name));
    if (holder.field(name) != nullptr)
      code.refuse("only a np.recarray has its fields as attributes", fmt::format("write [\"{}\"]", name));
  }
  if (holder.is_special(Special::Range) && (name == "start" || name == "stop" || name == "step"))
    return holder.elements[name == "start" ? 0 : name == "stop" ? 1 : 2];
  if (!holder.is_object(Object::Kind::Namespace)) {
    code.refuse_attribute(fmt::format("in a kernel, {} has no attribute '{}'", describe(holder), name),
                          written.find("float_info.") != std::string::npos
                              ? "use np.finfo(float), or read it into a global first"
                          : holder.kind == Kind::Tuple ? "compute it before the call, and keep it in a global"
                                                       : "");
  }
  if (auto assigned = code.is_in_program() ? read_assigned_attribute(code, holder, name) : std::nullopt)
    return *assigned;
  Environment& environment = code.session.environment;
  const std::optional<Object> object = environment.attribute(holder.object.handle, name);
  if (!object)
    code.refuse(fmt::format("'{}' is not defined", written),
                did_you_mean(name, environment.names_in(holder.object.handle)));
  const std::optional<Member> member =
      object->is_computed ? environment.method_of(holder.object.handle, name) : std::nullopt;
  Value value = code.session.value_of(code, member ? member->object : *object, written);
  if (!member) return value;
  return member->kind == Member::Kind::Method ? Value::special(Special::Method, {value, holder})
                                              : call_function(code, value, {{holder}});
}

}  // namespace

Value get_attribute(Code& code, const Value& holder, const std::string& name, const std::string& written) {
  return code.for_each_case(
      {holder},
      [&](const std::vector<Value>& cases) { return attribute_of_one(code, cases[0], name, written); }, true);
}

void set_attribute(Code& code, const Value& holder, const std::string& name, const Value& value) {
  code.for_each_case({holder}, [&](const std::vector<Value>& cases) {
    const Value& target = cases[0];
    const std::optional<Value> components = components_of(target, name);
    if (target.kind == Kind::Records && target.array.has_named_parts) {
      write_place(code, field_view(code, target, name), value);
    } else if (target.is_array() && abi::is_complex(target.array.dtype) &&
               (name == "real" || name == "imag")) {
      write_place(code, part_of_array(code, target, name == "real"), value);
    } else if (components && components->kind != Kind::Tuple) {
      write_place(code, place_of_item(code, target, *components), value);
    } else if (components) {
      const Value copy = swizzle(code, target, *components);
      write_place(code, copy, value);
      for (std::int64_t index = 0; index < std::ssize(components->elements); ++index)
        write_place(code, place_of_item(code, target, components->elements[index]),
                    get_item(code, copy, python_int(index)));
    } else if (code.is_in_program() && target.is_object(Object::Kind::Namespace)) {
      assign_attribute(code, target, name, value);
    } else if (target.has_class()) {
      Value shared = target;
      shared.is_owned = false;
      set_field(code, shared, name, value);
    } else if (target.is_array() && name.find_first_not_of("xyzw") == std::string::npos) {
      code.refuse(fmt::format("only a vector has the component '{}'", name),
                  "annotate the array with its vector type, as in points: pk.float2[:]");
    } else {
      code.refuse("a kernel cannot assign to an attribute", target.field(name) != nullptr
                                                                ? fmt::format("write [\"{}\"]", name)
                                                                : "store the result in an array");
    }
    return Value::none();
  });
}

}  // namespace pyker::frontend
