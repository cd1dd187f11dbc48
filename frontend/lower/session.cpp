#include "frontend/lower/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/conversions.h"
#include "frontend/lower/library.h"

namespace pyker::frontend {
namespace {

Value argument_value(const Code& code, const Object& object, const std::string& name) {
  ir::Module& module = code.module();
  if (static_cast<int>(module.arguments.size()) <= object.argument)
    module.arguments.resize(object.argument + 1);
  abi::Argument& argument = module.arguments[object.argument];
  if (argument.name.empty()) argument = {object.name.empty() ? name : object.name, object.type};
  const DType dtype = object.type.dtype;
  if (!object.type.is_array()) {
    const Expr value = ir::input({abi::Input::Kind::Scalar, object.argument}, dtype);
    const bool is_python_float = object.type.weak && abi::is_float(dtype);
    return Number{is_python_float ? ir::cast(code.python_float_type(), value) : value, object.type.weak};
  }
  auto buffer = std::ranges::find(module.buffers, object.argument, &ir::Buffer::argument);
  if (buffer == module.buffers.end()) {
    buffer =
        module.buffers.insert(buffer, {argument.name, dtype, ir::Buffer::Space::Global, object.argument});
  }
  Value value = Value::of_kind(Value::Kind::Array);
  value.array = {static_cast<int>(buffer - module.buffers.begin()), object.argument, dtype, object.type.rank};
  return value;
}

Number constant_value(const Code& code, const Object& object) {
  if (!object.type.weak) return {ir::constant(object.constant)};
  if (object.constant.type() == DType::UInt64) {
    return wide_constant(static_cast<std::uint64_t>(object.constant.as_integer()));
  }
  const bool is_float = abi::is_float(object.constant.type());
  return {ir::constant(is_float ? object.constant.cast(code.python_float_type()) : object.constant), true};
}

}  // namespace

Value Session::value_of(const Code& code, const Object& object, const std::string& name) {
  switch (object.kind) {
    case Object::Kind::Unsupported:
      code.refuse(fmt::format("'{}' is {}, which a kernel cannot use", name, object.name), object.note);
    case Object::Kind::Constant: return constant_value(code, object);
    case Object::Kind::Argument: return argument_value(code, object, name);
    case Object::Kind::Library: return library_value(code, object.name);
    case Object::Kind::Tuple: {
      std::vector<Value> elements;
      elements.reserve(object.elements.size());
      for (const Object& element : object.elements) {
        elements.push_back(value_of(code, element, fmt::format("{}[{}]", name, elements.size())));
      }
      return Value::tuple(std::move(elements));
    }
    default: {
      Value value = Value::of_kind(Value::Kind::Object);
      value.object = object;
      return value;
    }
  }
}

const syntax::Stmt& Session::definition_of(int handle, const ir::SourceSpan& use) {
  auto found = sources_.find(handle);
  if (found == sources_.end()) {
    found = sources_.emplace(handle, environment.source(handle, use)).first;
    module.files.push_back(found->second.module->file);
  }
  return *found->second.definition;
}

const Locals& Session::locals_of(const syntax::Stmt& definition) {
  return locals_.try_emplace(&definition, definition).first->second;
}

}  // namespace pyker::frontend
