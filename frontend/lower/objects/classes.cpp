#include "frontend/lower/objects/classes.h"

#include <fmt/core.h>

#include <array>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/program/state.h"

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

/// The handle of the class whose fields the method was generated for. Empty if it was not generated.
std::optional<int> generated_for(Code& code, int handle, const std::string& name) {
  // Asking for the member makes the environment notice if it is replaced.
  code.session.environment.member(handle, name);
  const ClassInfo& info = code.session.class_info(handle);
  if (std::ranges::count(info.generated, name) == 0) return std::nullopt;
  return info.inherited.contains(name) ? info.inherited.at(name) : handle;
}

/// A store to a property, or to another descriptor with a setter, would run its code.
void require_plain_store(Code& code, const Value& instance, const std::string& name) {
  const std::optional<Member> member = code.session.environment.member(instance.object.handle, name);
  if (member && (member->kind == Member::Kind::Property || member->has_setter)) {
    code.refuse(fmt::format("a kernel cannot assign to the {} '{}'",
                            member->has_setter ? "descriptor" : "property", name),
                "assign to the fields behind it");
  }
}

/// A subclass may put a property in front of a field. Of a dataclass, the field is then unusable.
bool is_hidden(Code& code, const Value& instance, const std::string& name) {
  if (instance.kind != Value::Kind::Tuple && !instance.field(name)->is_object(Object::Kind::Unsupported))
    return false;
  const std::optional<Member> member = code.session.environment.member(instance.object.handle, name);
  return member && (instance.kind == Value::Kind::Tuple || member->kind == Member::Kind::Property);
}

std::optional<Value> default_of_field(Code& code, int handle, const std::string& name) {
  Session& session = code.session;
  if (const auto value = session.environment.default_value(handle, name))
    return session.value_of(code, *value, name);
  const auto factory = session.environment.default_factory(handle, name);
  return factory ? std::optional(call_value(code, session.value_of(code, *factory, name), {})) : std::nullopt;
}

/// Runs `__init__` or `__post_init__`, if the class has its own.
void initialise(Code& code, Value& instance, const std::string& name, Arguments arguments) {
  const std::optional<Value> method = special_method(code, instance, name);
  if (!method) return;
  // It may store into the fields' arrays, which must then be the instance's own.
  instance = materialised(code, instance);
  arguments.values.insert(arguments.values.begin(), instance);
  Loan loan{0};
  call_function(code, *method, std::move(arguments), std::span(&loan, 1));
  if (loan.changed) instance = std::move(*loan.changed);
}

/// What a field that is no parameter of `__init__` holds. A plain default is left to the class's attribute.
std::optional<Value> value_outside_init(Code& code, const Value& instance, int owner,
                                        const std::string& name) {
  Environment& environment = code.session.environment;
  if (environment.default_value(owner, name) && environment.member(instance.object.handle, name))
    return class_attribute(code, instance, name);
  return default_of_field(code, owner, name);
}

/// As the constructor that was generated for the class `owner`.
void fill_fields(Code& code, Value& instance, int owner, Arguments arguments) {
  using ParameterKind = syntax::Parameter::Kind;
  const ClassInfo& info = code.session.class_info(owner);
  std::vector<syntax::Parameter> parameters;
  for (const ParameterKind kind : {ParameterKind::Ordinary, ParameterKind::KeywordOnly}) {
    for (const ClassInfo::Field& field : info.fields) {
      if (field.in_init && field.keyword_only == (kind == ParameterKind::KeywordOnly))
        parameters.push_back({.kind = kind, .name = field.name});
    }
  }
  const std::vector<Value> given = match_arguments(
      code, instance.object.name, parameters, std::move(arguments),
      [&](std::size_t place) { return default_of_field(code, owner, parameters[place].name); });
  for (const ClassInfo::Field& field : info.fields) {
    const auto place =
        std::ranges::find(parameters, field.name, &syntax::Parameter::name) - parameters.begin();
    const std::optional<Value> value =
        field.in_init ? given[place] : value_outside_init(code, instance, owner, field.name);
    if (!value) continue;
    if (!info.is_tuple) require_plain_store(code, instance, field.name);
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
    if (info.is_tuple)
      code.refuse(fmt::format("a kernel cannot make {}, whose class defines __init__", describe(instance)));
    initialise(code, instance, "__init__", std::move(arguments));
    return instance;
  }
  const std::optional<int> owner =
      generated_for(code, type.object.handle, info.is_tuple ? "__new__" : "__init__");
  if (!owner) code.refuse(fmt::format("a kernel cannot make {}, as it has no __init__", describe(instance)));
  fill_fields(code, instance, *owner, std::move(arguments));
  if (!info.is_tuple && info.calls_post_init) initialise(code, instance, "__post_init__", {});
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
  if (special_method(code, holder, "__getattribute__"))
    code.refuse(
        fmt::format("a kernel cannot read {}, whose class defines __getattribute__", describe(holder)));
  if (const Value* field = holder.field(name); field != nullptr && !is_hidden(code, holder, name)) {
    return field->is_object(Object::Kind::Unsupported) ? session.value_of(code, field->object, name) : *field;
  }
  if (name == "__class__" && is_instance) return class_of(holder);
  if (name == "_replace" && holder.kind == Value::Kind::Tuple && !special_method(code, holder, name))
    return Value::special(Special::Method, {Value::library("dataclasses.replace"), holder});
  const std::optional<Member> member = session.environment.member(holder.object.handle, name);
  if (!member) {
    std::vector<std::string> names = session.environment.names_in(holder.object.handle);
    names.insert(names.end(), holder.fields.begin(), holder.fields.end());
    code.refuse_attribute(fmt::format("'{}' object has no attribute '{}'", holder.object.name, name),
                          did_you_mean(name, names));
  }
  Value value = session.value_of(code, member->object, holder.object.name + "." + name);
  if (member->kind == Member::Kind::ClassMethod)
    return Value::special(Special::Method, {value, class_of(holder)});
  if (member->kind == Member::Kind::Plain || (!is_instance && member->kind == Member::Kind::Method))
    return value;
  if (!is_instance) code.refuse(fmt::format("'{}' is a property, which only an instance has", name));
  if (member->kind == Member::Kind::Method) return Value::special(Special::Method, {value, holder});
  Value instance = holder;
  disown(instance, Sharing::Implicit);
  return call_function(code, value, {{instance}});
}

std::optional<Value> special_method(Code& code, const Value& value, const std::string& name) {
  if (!value.has_class() || generated_for(code, value.object.handle, name)) return std::nullopt;
  const std::optional<Member> member = code.session.environment.member(value.object.handle, name);
  if (!member || member->is_built_in) return std::nullopt;
  // Python makes `__new__` a static method.
  if (member->object.kind != Object::Kind::Function ||
      (member->kind != Member::Kind::Method && name != "__new__")) {
    code.refuse(fmt::format("the {} of {} is not a plain method", name, value.object.name),
                "define it with def, and with no decorator");
  }
  return code.session.value_of(code, member->object, name);
}

std::optional<Value> call_special_method(Code& code, const Value& value, const std::string& name,
                                         std::vector<Value> arguments) {
  const std::optional<Value> method = special_method(code, value, name);
  if (!method) return std::nullopt;
  arguments.insert(arguments.begin(), value);
  for (Value& argument : arguments) disown(argument, Sharing::Implicit);
  Value result = call_function(code, *method, {std::move(arguments)});
  const auto declines = [](const Value& each) { return each.is_library("builtins.NotImplemented"); };
  if (result.kind == Value::Kind::Choice && std::ranges::any_of(result.elements, declines)) {
    code.refuse(fmt::format("whether {} gives NotImplemented depends on the data", name),
                "decide that by the type of the operand alone");
  }
  return result.is_library("builtins.NotImplemented") ? std::nullopt : std::optional(std::move(result));
}

void refuse_own_methods(const Code& code, const Value& value, std::initializer_list<const char*> names) {
  if (!value.is_object(Object::Kind::Namespace)) return;
  for (const char* name : names) {
    if (!code.session.environment.method_of(value.object.handle, name)) continue;
    code.refuse(fmt::format("this would call the {} of '{}', which is no dataclass", name, value.object.name),
                "compute it before the call, and keep it in a global");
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

bool have_one_class(const Value& left, const Value& right) {
  return left.has_class() && right.has_class() && left.object.handle == right.object.handle;
}

bool has_derived_class(Code& code, const Value& instance, const Value& other) {
  if (!instance.has_class()) return false;
  if (!other.has_class()) return other.kind == Value::Kind::Tuple && instance.kind == Value::Kind::Tuple;
  return std::ranges::count(code.session.class_info(instance.object.handle).bases, other.object.handle) > 0;
}

std::optional<Value> compared_fields(Code& code, const Value& instance, const std::string& name) {
  const std::optional<int> owner = generated_for(code, instance.object.handle, name);
  if (!owner) return std::nullopt;
  std::vector<Value> fields;
  for (const ClassInfo::Field& field : code.session.class_info(*owner).fields) {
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
    if (code.is_in_program() &&
        code.session.program->discoveries.changing_classes.insert(instance.object.handle).second)
      start_again(code);
    code.refuse(
        "a kernel can assign to a field only of an instance that it has made, and that has only one name",
        instance.object.note.empty() ? kSharingNotes[static_cast<int>(Sharing::Name)] : instance.object.note);
  }
  const auto found = std::ranges::find(instance.fields, name);
  if (found != instance.fields.end()) {
    instance.elements[found - instance.fields.begin()] = std::move(value);
    return;
  }
  require_plain_store(code, instance, name);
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

}  // namespace pyker::frontend
