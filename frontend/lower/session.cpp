#include "frontend/lower/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/desugar.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/aggregates.h"
#include "frontend/program/heap_arrays.h"
#include "frontend/program/lists.h"
#include "frontend/program/state.h"

namespace pyker::frontend {
namespace {

Value argument_value(const Code& code, const Object& object, const std::string& name) {
  ir::Module& module = code.module();
  if (static_cast<int>(module.arguments.size()) <= object.argument)
    module.arguments.resize(object.argument + 1);
  // That takes in the arguments which are new.
  if (code.is_in_program()) code.session.program->environment.facts();
  abi::Argument& argument = module.arguments[object.argument];
  if (argument.name.empty()) argument = {object.name.empty() ? name : object.name, object.type};
  const DType dtype = object.type.dtype;
  if (!object.type.is_array()) {
    const Expr value = ir::input({abi::Input::Kind::Scalar, object.argument}, dtype);
    const bool is_python_float = object.type.weak && abi::is_float(dtype);
    return Number{is_python_float ? ir::cast(code.python_float_type(), value) : value, object.type.weak};
  }
  if (code.is_in_program()) {
    Array array = argument_array(code, object);
    array.has_named_parts = object.has_named_parts;
    return Value::of_array(std::move(array));
  }
  auto buffer = std::ranges::find(module.buffers, object.argument, &ir::Buffer::argument);
  if (buffer == module.buffers.end()) {
    buffer =
        module.buffers.insert(buffer, {argument.name, dtype, ir::Buffer::Space::Global, object.argument});
  }
  if (code.options.keeps_structure) buffer->table = object.table;
  const std::vector<std::int64_t> fixed = fixed_lengths(code, object);
  const int open_axes = object.type.rank - static_cast<int>(fixed.size());
  std::vector<Extent> shape;
  for (int axis = 0; axis < object.type.rank; ++axis) {
    const Expr length = axis < open_axes ? ir::input({abi::Input::Kind::Shape, object.argument, axis})
                                         : ir::integer(fixed[axis - open_axes]);
    shape.push_back({length, length});
  }
  Array array = whole_array(static_cast<int>(buffer - module.buffers.begin()), dtype, shape);
  for (int axis = 0; axis < open_axes; ++axis)
    array.roots[axis].stride = ir::input({abi::Input::Kind::Stride, object.argument, axis});
  array.has_named_parts = object.has_named_parts;
  return Value::of_array(std::move(array));
}

Number constant_value(const Code& code, const Object& object) {
  if (!object.type.weak) return {ir::constant(object.constant)};
  if (object.constant.type() == DType::UInt64) {
    return wide_constant(static_cast<std::uint64_t>(object.constant.as_integer()));
  }
  const bool is_float = abi::is_float(object.constant.type());
  return {ir::constant(is_float ? object.constant.cast(code.python_float_type()) : object.constant), true};
}

/// What a tuple from outside stands for in a program.
Value stand_in(Code& code, const Object& object, std::vector<Value> parts) {
  if (object.handle == kChangingList && !code.is_in_program())
    code.refuse("this list is too long for a kernel", "make it an array");
  if (object.handle == kChangingList) return outside_list(code, object.argument);
  if (object.handle != kOutsideList)
    return Value::special(object.handle == kOutsideSlice ? Special::Slice : Special::Range, std::move(parts));
  Value list = fixed_list(std::move(parts), kUnknownList);
  list.object.argument = object.argument;
  return list;
}

}  // namespace

Value Session::value_of(Code& code, const Object& object, const std::string& name) {
  using Kind = Object::Kind;
  if (program != nullptr && object.is_generator) return Value::of_object(object);
  // An instance that the program changes is reached as one of an ordinary class is.
  if (program != nullptr && object.kind == Kind::Instance &&
      program->discoveries.changing_classes.contains(object.handle))
    return Value::of_object({.kind = Kind::Namespace, .handle = object.argument, .name = name});
  switch (object.kind) {
    case Kind::Unsupported:
      code.refuse(fmt::format("'{}' is {}, which a kernel cannot use", name, object.name), object.note);
    case Kind::Constant: {
      Number number = constant_value(code, object);
      number.expr = ir::named(number.expr, name);
      return number;
    }
    case Kind::LargeInt: return wide_constant(object.large);
    case Kind::Argument: return argument_value(code, object, name);
    case Kind::Library: return library_value(code, object.name);
    case Kind::Complex:
    case Kind::Tuple:
    case Kind::Instance:
    case Kind::Records: break;
    default: return Value::of_object(object);
  }
  Value value = Value::of_kind(object.kind == Kind::Complex ? Value::Kind::Complex : Value::Kind::Tuple);
  value.fields = object.fields;
  for (const Object& element : object.elements) {
    const std::size_t index = value.elements.size();
    const bool is_field = index < object.fields.size();
    // A field that a kernel cannot use is refused only if it is read.
    value.elements.push_back(
        is_field && element.kind == Kind::Unsupported
            ? Value::of_object(element)
            : value_of(code, element,
                       is_field ? name + "." + object.fields[index] : fmt::format("{}[{}]", name, index)));
  }
  if (object.kind == Kind::Tuple && object.handle < 0)
    return stand_in(code, object, std::move(value.elements));
  if (object.kind == Kind::Instance) {
    const ClassInfo& info = class_info(object.handle);
    value.kind = info.is_tuple ? Value::Kind::Tuple : Value::Kind::Instance;
    value.object = {.kind = Kind::Class, .handle = object.handle, .name = info.name};
    disown(value, Sharing::Outside);
  } else if (object.kind == Kind::Records) {
    const auto usable = std::ranges::find_if(
        value.elements, [](const Value& field) { return field.kind != Value::Kind::Object; });
    if (usable == value.elements.end())
      code.refuse(fmt::format("'{}' has no field that a kernel can use", name));
    std::vector<Extent> shape = shape_of(usable->array);
    shape.resize(object.type.rank);
    value.kind = Value::Kind::Records;
    value.object.name = name;
    value.array = whole_array(Array::kNoBuffer, DType::UInt8, shape);
    value.array.has_named_parts = object.has_named_parts;
  }
  return value;
}

const syntax::Stmt& Session::definition_of(int handle, const SourceSpan& use) {
  auto found = sources_.find(handle);
  if (found == sources_.end()) {
    found = sources_.emplace(handle, environment.source(handle, use)).first;
    module.files.push_back(found->second.module->file);
  }
  return desugared(*found->second.definition);
}

const syntax::Stmt& Session::desugared(const syntax::Stmt& definition) {
  const syntax::Stmt*& known = desugared_[&definition];
  if (known == nullptr) {
    known = needs_desugaring(definition) ? &definition_for(&definition, [&] { return desugar(definition); })
                                         : &definition;
  }
  return *known;
}

const syntax::Stmt& Session::definition_for(const void* syntax, const std::function<syntax::Stmt()>& make) {
  const auto found = made_up_.find(syntax);
  return found != made_up_.end() ? found->second : made_up_.emplace(syntax, make()).first->second;
}

const Locals& Session::locals_of(const syntax::Stmt& definition, const std::vector<std::string>& captured) {
  return locals_.try_emplace(&definition, definition, captured).first->second;
}

const ClassInfo& Session::class_info(int handle) {
  const auto found = classes_.find(handle);
  return found != classes_.end() ? found->second
                                 : classes_.emplace(handle, environment.describe_class(handle)).first->second;
}

}  // namespace pyker::frontend
