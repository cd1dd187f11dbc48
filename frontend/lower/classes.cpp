#include "frontend/lower/classes.h"

#include <fmt/core.h>

#include <array>

#include "frontend/library/library.h"
#include "frontend/lower/array_expressions.h"

namespace pyker::frontend {
namespace {

/// In the order of Sharing.
constexpr std::array kSharingNotes{
    "this one comes from outside the kernel: change a copy, from dataclasses.replace(x), or keep the value "
    "in an array",
    "this one has a second name, or is in a tuple or in another instance too: use one name, or make a new "
    "one with dataclasses.replace",
    "a generator expression, a lambda or a nested function uses this one: write a for loop, or pass it as an "
    "argument",
    "an operator, a property, a special method or a vectorized function cannot change it: use a plain method",
    "this one is passed as *args, or to a parameter that is assigned to: give it a parameter of its own",
    "this one, or the function that takes it, depends on the path taken: make the call on each path"};

bool is_generated(const ClassInfo& info, const std::string& method) {
  return std::ranges::count(info.generated, method) > 0;
}

std::optional<Value> default_of_field(Code& code, int handle, const std::string& name) {
  Session& session = code.session;
  if (const auto value = session.environment.default_value(handle, name))
    return session.value_of(code, *value, name);
  const auto factory = session.environment.default_value(handle, name + "()");
  return factory ? std::optional(call_value(code, session.value_of(code, *factory, name), {})) : std::nullopt;
}

/// Runs `__init__` or `__post_init__`, if the class has its own.
void initialise(Code& code, Value& instance, const std::string& name, Arguments arguments) {
  const std::optional<Value> method = special_method(code, instance, name);
  if (!method) return;
  // It may store into the fields' arrays, which must then be the instance's own.
  instance = evaluated(code, instance);
  arguments.values.insert(arguments.values.begin(), instance);
  Loan loan{0};
  call_function(code, *method, std::move(arguments), std::span(&loan, 1));
  if (loan.changed) instance = std::move(*loan.changed);
}

void fill_fields(Code& code, Value& instance, const ClassInfo& info, Arguments arguments) {
  using ParameterKind = syntax::Parameter::Kind;
  std::vector<syntax::Parameter> parameters;
  for (const ParameterKind kind : {ParameterKind::Ordinary, ParameterKind::KeywordOnly}) {
    for (const ClassInfo::Field& field : info.fields) {
      if (field.in_init && field.keyword_only == (kind == ParameterKind::KeywordOnly))
        parameters.push_back({.kind = kind, .name = field.name});
    }
  }
  const int handle = instance.object.handle;
  const std::vector<Value> given = match_arguments(
      code, info.name, parameters, std::move(arguments),
      [&](std::size_t place) { return default_of_field(code, handle, parameters[place].name); });
  for (const ClassInfo::Field& field : info.fields) {
    const auto place =
        std::ranges::find(parameters, field.name, &syntax::Parameter::name) - parameters.begin();
    const std::optional<Value> value =
        field.in_init ? given[place] : default_of_field(code, handle, field.name);
    if (!value) continue;
    instance.fields.push_back(field.name);
    instance.elements.push_back(*value);
  }
}

}  // namespace

Value construct_instance(Code& code, const Value& type, Arguments arguments) {
  const ClassInfo& info = code.session.class_info(type.object.handle);
  Value instance = Value::of_kind(info.is_tuple ? Value::Kind::Tuple : Value::Kind::Instance);
  instance.object = {.kind = Object::Kind::Class, .handle = type.object.handle, .name = info.name};
  instance.is_owned = !info.is_tuple;
  if (!info.problem.empty())
    code.refuse(fmt::format("a kernel cannot make {}, as {}", describe(instance), info.problem));
  for (const char* hook : {"__new__", "__setattr__", "__getattribute__"}) {
    if (special_method(code, instance, hook))
      code.refuse(fmt::format("a kernel cannot make {}, whose class defines {}", describe(instance), hook));
  }
  if (special_method(code, instance, "__init__")) {
    initialise(code, instance, "__init__", std::move(arguments));
    return instance;
  }
  fill_fields(code, instance, info, std::move(arguments));
  initialise(code, instance, "__post_init__", {});
  return instance;
}

Value replace_fields(Code& code, Arguments arguments) {
  auto& [values, keywords] = arguments;
  if (values.size() != keywords.size() + 1 || !values[0].has_class())
    code.refuse("replace() takes an instance, and its new fields as keywords");
  const Value instance = values[0];
  values.erase(values.begin());
  for (const ClassInfo::Field& field : code.session.class_info(instance.object.handle).fields) {
    if (!field.in_init || std::ranges::count(keywords, field.name) > 0) continue;
    values.push_back(class_attribute(code, instance, field.name));
    keywords.push_back(field.name);
  }
  return construct_instance(code, class_of(instance), std::move(arguments));
}

Value class_attribute(Code& code, const Value& holder, const std::string& name) {
  Session& session = code.session;
  const bool is_instance = holder.has_class();
  if (const Value* field = holder.field(name)) {
    return field->is_object(Object::Kind::Unsupported) ? session.value_of(code, field->object, name) : *field;
  }
  if (name == "__class__" && is_instance) return class_of(holder);
  if (name == "_replace" && holder.kind == Value::Kind::Tuple)
    return Value::special("method", {Value::library("dataclasses.replace"), holder});
  const std::optional<Member> member = session.environment.member(holder.object.handle, name);
  if (!member) {
    std::vector<std::string> names = session.environment.names_in(holder.object.handle);
    names.insert(names.end(), holder.fields.begin(), holder.fields.end());
    code.refuse(fmt::format("'{}' object has no attribute '{}'", holder.object.name, name),
                did_you_mean(name, names));
  }
  Value value = session.value_of(code, member->object, holder.object.name + "." + name);
  if (member->kind == Member::Kind::ClassMethod) return Value::special("method", {value, class_of(holder)});
  if (member->kind == Member::Kind::Plain || (!is_instance && member->kind == Member::Kind::Method))
    return value;
  if (!is_instance) code.refuse(fmt::format("'{}' is a property, which only an instance has", name));
  if (member->kind == Member::Kind::Method) return Value::special("method", {value, holder});
  Value instance = holder;
  disown(instance, Sharing::Implicit);
  return call_function(code, value, {{instance}});
}

std::optional<Value> special_method(Code& code, const Value& value, const std::string& name) {
  if (!value.has_class() || is_generated(code.session.class_info(value.object.handle), name))
    return std::nullopt;
  const std::optional<Member> member = code.session.environment.member(value.object.handle, name);
  if (!member || member->object.kind != Object::Kind::Function) return std::nullopt;
  return code.session.value_of(code, member->object, name);
}

std::optional<Value> call_special_method(Code& code, const Value& value, const std::string& name,
                                         std::vector<Value> arguments) {
  const std::optional<Value> method = special_method(code, value, name);
  if (!method) return std::nullopt;
  arguments.insert(arguments.begin(), value);
  for (Value& argument : arguments) disown(argument, Sharing::Implicit);
  Value result = call_function(code, *method, {std::move(arguments)});
  return result.is_library("builtins.NotImplemented") ? std::nullopt : std::optional(std::move(result));
}

void refuse_own_methods(const Code& code, const Value& value, std::initializer_list<const char*> names) {
  if (!value.is_object(Object::Kind::Namespace)) return;
  for (const char* name : names) {
    if (!code.session.environment.method_of(value.object.handle, name)) continue;
    code.refuse(fmt::format("this would call the {} of '{}', which is no dataclass", name, value.object.name),
                "work it out before the call, and keep it in a global");
  }
}

std::optional<Value> call_reflected_method(Code& code, const Value& left, const Value& right,
                                           const std::string& name) {
  if (!special_method(code, right, name)) return std::nullopt;
  const auto member = [&](const char* wanted) {
    return code.session.environment.member(right.object.handle, wanted);
  };
  const auto call_on_form = [&](const std::vector<Value>& forms) {
    Value operand = forms[0];
    // NumPy's numbers have no `@`.
    const bool is_numpy = operand.is_scalar() ? !type_of(operand).weak && name != "__rmatmul__"
                                              : operand.is_array() || operand.kind == Value::Kind::Records;
    const std::optional<Member> hook = is_numpy ? member("__array_ufunc__") : std::nullopt;
    if (is_numpy && !(hook && hook->object.kind == Object::Kind::None)) {
      if (!operand.is_scalar() || right.kind == Value::Kind::Tuple || hook ||
          std::ranges::any_of(
              std::array{"__getitem__", "__array__", "__array_priority__", "__array_interface__"},
              [&](const char* each) { return member(each).has_value(); })) {
        code.refuse(fmt::format("with {} on the left, NumPy would make an array of {} before {} is tried",
                                describe(operand), describe(right), name),
                    fmt::format("put it on the right, {}or give {} the line __array_ufunc__ = None",
                                operand.is_scalar() ? "convert it with float(...) or int(...), " : "",
                                right.object.name));
      }
      operand = call_library(code, "ndarray.item", {{operand}});
    }
    return call_special_method(code, right, name, {operand})
        .value_or(Value::library("builtins.NotImplemented"));
  };
  Value result = code.for_each_form({left}, call_on_form);
  return result.is_library("builtins.NotImplemented") ? std::nullopt : std::optional(std::move(result));
}

std::optional<Value> compared_fields(Code& code, const Value& instance, const std::string& name) {
  const ClassInfo& info = code.session.class_info(instance.object.handle);
  if (!is_generated(info, name)) return std::nullopt;
  std::vector<Value> fields;
  for (const ClassInfo::Field& field : info.fields) {
    if (field.compares) fields.push_back(class_attribute(code, instance, field.name));
  }
  return Value::tuple(std::move(fields));
}

void set_field(Code& code, Value& instance, const std::string& name, Value value) {
  const ClassInfo& info = code.session.class_info(instance.object.handle);
  if (info.is_tuple || info.is_frozen) {
    code.refuse(fmt::format("the fields of {} cannot be assigned to", describe(instance)),
                fmt::format("make a new one: {}{}=...)",
                            info.is_tuple ? "x._replace(" : "dataclasses.replace(x, ", name));
  }
  if (!instance.is_owned) {
    code.refuse(
        "a kernel can assign to a field only of an instance that it has made, and that has only one name",
        instance.object.note.empty() ? kSharingNotes[static_cast<int>(Sharing::Name)] : instance.object.note);
  }
  const auto found = std::ranges::find(instance.fields, name);
  if (found != instance.fields.end()) {
    instance.elements[found - instance.fields.begin()] = std::move(value);
    return;
  }
  const std::optional<Member> member = code.session.environment.member(instance.object.handle, name);
  if (member && member->kind == Member::Kind::Property)
    code.refuse(fmt::format("a kernel cannot assign to the property '{}'", name),
                "assign to the fields behind it");
  instance.fields.push_back(name);
  instance.elements.push_back(std::move(value));
}

bool disown(Value& value, Sharing cause) {
  bool was_owned = false;
  for_each_part(value, [&](Value& part) {
    if (part.kind != Value::Kind::Instance) return;
    // Reading a name shares it for a while, and what is then done with it tells more.
    const bool tells_more =
        cause != Sharing::Name && part.object.note != kSharingNotes[static_cast<int>(Sharing::Outside)];
    if (part.is_owned || tells_more) part.object.note = kSharingNotes[static_cast<int>(cause)];
    was_owned = std::exchange(part.is_owned, false) || was_owned;
  });
  return was_owned;
}

Value class_of(const Value& instance) {
  Value type = Value::of_kind(Value::Kind::Object);
  type.object = instance.object;
  return type;
}

}  // namespace pyker::frontend
