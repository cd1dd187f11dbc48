// The part of LiveEnvironment that looks into dataclasses and named tuples.
#include "python/native/live_environment.h"

namespace pyker::python {

using frontend::Member;
using frontend::Object;

Object LiveEnvironment::describe_instance(int step, Origin origin, int depth) {
  const nb::object instance = reached_[step].object;
  for (int outer = trace_[step].route.from, level = 0; level < depth;
       outer = trace_[outer].route.from, ++level) {
    if (reached_[outer].object.is(instance))
      return {.name = "an instance that holds itself", .note = "pass it on its own"};
  }
  constexpr int kDeepest = 32;
  if (depth >= kDeepest) return {.name = "nested too deeply", .note = "keep such a chain in an array"};
  Object result{
      .kind = Object::Kind::Instance,
      .handle = describe_part(step, {Route::Kind::Class, step}, ".__class__", Origin::Scope, depth).handle};
  const bool is_tuple = PyTuple_Check(instance.ptr());
  for (const nb::handle name : bridge().module.attr("field_names")(instance)) {
    const Route route{is_tuple ? Route::Kind::Element : Route::Kind::Attribute, step,
                      static_cast<int>(result.fields.size()), nb::borrow(name)};
    const std::string& field = result.fields.emplace_back(to_string(name));
    result.elements.push_back(
        describe_part(step, route, "." + field, origin == Origin::Argument ? Origin::Field : origin, depth));
  }
  return result;
}

frontend::ClassInfo LiveEnvironment::describe_class(int handle) {
  const nb::object type = reached_.at(handle).object;
  const nb::object found = bridge().module.attr("describe_class")(type);
  frontend::ClassInfo info{.name = to_string(type.attr("__name__")),
                           .is_tuple = nb::cast<bool>(found.attr("is_tuple")),
                           .is_frozen = nb::cast<bool>(found.attr("is_frozen")),
                           .problem = to_string(found.attr("problem"))};
  for (const nb::handle field : found.attr("fields"))
    info.fields.push_back(
        {to_string(field[0]), nb::cast<bool>(field[1]), nb::cast<bool>(field[2]), nb::cast<bool>(field[3])});
  for (const nb::handle name : found.attr("generated")) info.generated.push_back(to_string(name));
  for (int index = 1; index < static_cast<int>(nb::len(nb::tuple(type.attr("__mro__")))); ++index) {
    const Object base = describe_part(handle, {Route::Kind::Base, handle, index}, "^" + std::to_string(index),
                                      Origin::Scope, 0);
    if (base.kind == Object::Kind::Class || base.kind == Object::Kind::Namespace)
      info.bases.push_back(base.handle);
  }
  return info;
}

std::optional<Member> LiveEnvironment::member(int handle, const std::string& name) {
  if (const auto known = members_.find({handle, name}); known != members_.end()) return known->second;
  std::optional<Member>& answer = members_[{handle, name}];
  const int step = static_cast<int>(trace_.size());
  const Object raw =
      describe_part(handle, {Route::Kind::Member, handle, 0, interned(name)}, "." + name, Origin::Scope, 0);
  const nb::object found = reached_[step].object;
  if (!found.is_valid()) return std::nullopt;
  const auto unwrapped = [&](Member::Kind kind, const char* part) {
    return answer = Member{
               kind, describe_part(step, {Route::Kind::Part, step, 0, interned(part)}, "", Origin::Scope, 0)};
  };
  if (Py_IS_TYPE(found.ptr(), &PyProperty_Type)) return unwrapped(Member::Kind::Property, "fget");
  if (Py_IS_TYPE(found.ptr(), &PyClassMethod_Type)) return unwrapped(Member::Kind::ClassMethod, "__func__");
  if (Py_IS_TYPE(found.ptr(), &PyStaticMethod_Type)) return unwrapped(Member::Kind::Plain, "__func__");
  if (PyFunction_Check(found.ptr())) return answer = Member{Member::Kind::Method, raw};
  if (Py_TYPE(found.ptr())->tp_descr_get == nullptr) return answer = Member{Member::Kind::Plain, raw};
  return answer = Member{Member::Kind::Plain,
                         {.name = "an attribute that takes other code to work out",
                          .note = "use a field, a method or a plain @property"}};
}

std::optional<Member> LiveEnvironment::method_of(int holder, const std::string& name) {
  const nb::object instance = reached_.at(holder).object;
  if (PyType_Check(instance.ptr()) || PyModule_Check(instance.ptr())) return std::nullopt;
  const int step = static_cast<int>(trace_.size());
  describe_part(holder, {Route::Kind::Class, holder}, ".__class__", Origin::Scope, 0);
  const std::optional<Member> hook = member(step, "__getattribute__");
  const std::optional<Member> found = member(step, name);
  // Such as SimpleNamespace's __eq__. Those of `object` go by identity, as a kernel does.
  const nb::object raw = nb::getattr(instance.type(), name.c_str(), nb::none());
  if (Py_IS_TYPE(raw.ptr(), &PyWrapperDescr_Type) && PyDescr_TYPE(raw.ptr()) != &PyBaseObject_Type)
    return found;
  const bool runs_code =
      found && (found->kind == Member::Kind::Method || found->kind == Member::Kind::Property);
  return runs_code && (!hook || hook->kind == Member::Kind::Plain) ? found : std::nullopt;
}

}  // namespace pyker::python
