// The part of LiveEnvironment that looks into dataclasses and named tuples.
#include "python/native/reflect/live_environment.h"

namespace pyker::python {

using frontend::Member;
using frontend::Object;

namespace {

Object needs_other_code() {
  return {.name = "an attribute that takes other code to compute",
          .note = "use a field, a method or a plain @property"};
}

/// A slot, or the getter of a named tuple's field, only gives what the instance holds.
bool is_storage(nb::handle member) {
  return Py_IS_TYPE(member.ptr(), &PyMemberDescr_Type) ||
         std::string_view(Py_TYPE(member.ptr())->tp_name).ends_with("collections._tuplegetter");
}

/// Such as SimpleNamespace's `__setattr__`, a slot wrapper which is `object`'s under another name.
bool only_stores(nb::handle wrapper) {
  return reinterpret_cast<PyWrapperDescrObject*>(wrapper.ptr())->d_wrapped ==
         reinterpret_cast<void*>(PyObject_GenericSetAttr);
}

bool is_built_in(nb::handle member) {
  PyObject* const raw = member.ptr();
  const auto* owner = PyCFunction_Check(raw) ? reinterpret_cast<PyTypeObject*>(PyCFunction_GET_SELF(raw))
                      : Py_IS_TYPE(raw, &PyWrapperDescr_Type) ? PyDescr_TYPE(raw)
                                                              : nullptr;
  return owner == &PyBaseObject_Type || owner == &PyTuple_Type;
}

}  // namespace

Object LiveEnvironment::describe_instance(int step, Origin origin, int depth) {
  const nb::object instance = reached_[step].object;
  for (int outer = trace_[step].route.from, level = 0; level < depth;
       outer = trace_[outer].route.from, ++level) {
    if (reached_[outer].object.is(instance))
      return {.name = "an instance that holds itself", .note = "pass it on its own"};
  }
  constexpr int kDeepest = 32;
  if (depth >= kDeepest) return {.name = "nested too deeply", .note = "keep such a chain in an array"};
  const nb::object names = bridge().module.attr("field_names")(instance);
  if (!has_room_for(static_cast<Py_ssize_t>(nb::len(names)))) return too_large();
  Object result{
      .kind = Object::Kind::Instance,
      .handle = describe_part(step, {Route::Kind::Class, step}, ".__class__", Origin::Scope, depth).handle};
  const bool is_tuple = PyTuple_Check(instance.ptr());
  if (is_for_program_ && !is_tuple) result.argument = handle_of(step);
  for (const nb::handle name : names) {
    const Route route{is_tuple ? Route::Kind::Element : Route::Kind::Attribute, step,
                      static_cast<int>(result.fields.size()), nb::borrow(name)};
    const std::string& field = result.fields.emplace_back(to_string(name));
    result.elements.push_back(
        describe_part(step, route, "." + field, origin == Origin::Argument ? Origin::Field : origin, depth));
  }
  return result;
}

std::optional<Object> LiveEnvironment::default_factory(int handle, const std::string& field) {
  return ask({Route::Kind::FieldDefault, handle, 1, interned(field)}, "=()" + field, field);
}

frontend::ClassInfo LiveEnvironment::describe_class(int handle) {
  const nb::object type = reached_.at(handle).object;
  const nb::object found = bridge().module.attr("describe_class")(type);
  frontend::ClassInfo info{.name = to_string(type.attr("__name__")),
                           .is_tuple = nb::cast<bool>(found.attr("is_tuple")),
                           .is_frozen = nb::cast<bool>(found.attr("is_frozen")),
                           .calls_post_init = nb::cast<bool>(found.attr("calls_post_init")),
                           .problem = to_string(found.attr("problem"))};
  for (const nb::handle field : found.attr("fields"))
    info.fields.push_back(
        {to_string(field[0]), nb::cast<bool>(field[1]), nb::cast<bool>(field[2]), nb::cast<bool>(field[3])});
  std::vector<int> lineage{handle};
  for (int index = 1; index < static_cast<int>(nb::len(nb::tuple(type.attr("__mro__")))); ++index) {
    const Object base = describe_part(handle, {Route::Kind::Base, handle, index}, "^" + std::to_string(index),
                                      Origin::Scope, 0);
    lineage.push_back(base.handle);
    if (base.kind == Object::Kind::Class || base.kind == Object::Kind::Namespace)
      info.bases.push_back(base.handle);
  }
  for (const nb::handle method : found.attr("generated")) {
    const std::string& name = info.generated.emplace_back(to_string(method[0]));
    if (const int owner = lineage.at(nb::cast<int>(method[1])); owner != handle) info.inherited[name] = owner;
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
  if (!found.is_valid() || is_storage(found)) return std::nullopt;
  if (is_built_in(found)) return answer = Member{.object = needs_other_code(), .is_built_in = true};
  const auto unwrapped = [&](Member::Kind kind, const char* part) {
    return answer = Member{
               kind, describe_part(step, {Route::Kind::Part, step, 0, interned(part)}, "", Origin::Scope, 0)};
  };
  if (Py_IS_TYPE(found.ptr(), &PyProperty_Type)) return unwrapped(Member::Kind::Property, "fget");
  if (Py_IS_TYPE(found.ptr(), &PyClassMethod_Type)) return unwrapped(Member::Kind::ClassMethod, "__func__");
  if (Py_IS_TYPE(found.ptr(), &PyStaticMethod_Type)) return unwrapped(Member::Kind::Plain, "__func__");
  if (PyFunction_Check(found.ptr())) return answer = Member{Member::Kind::Method, raw};
  if (Py_TYPE(found.ptr())->tp_descr_get == nullptr) return answer = Member{Member::Kind::Plain, raw};
  return answer = Member{.object = needs_other_code(),
                         .has_setter = Py_TYPE(found.ptr())->tp_descr_set != nullptr};
}

std::optional<bool> LiveEnvironment::is_subclass(const Object& derived, int base) {
  static const nb::handle by_class =
      nb::object(nb::module_::import_("abc").attr("ABCMeta").attr("__instancecheck__")).release();
  const nb::handle metaclass = reached_.at(base).object.type();
  if (!metaclass.is(nb::handle(reinterpret_cast<PyObject*>(&PyType_Type))) &&
      !nb::getattr(metaclass, "__instancecheck__", nb::none()).is(by_class))
    return std::nullopt;
  nb::object type = derived.kind == Object::Kind::Class ? reached_.at(derived.handle).object
                                                        : nb::borrow(nb::none().type());
  if (derived.kind == Object::Kind::Library)
    type = nb::module_::import_("pkgutil").attr("resolve_name")(to_str(derived.name));
  const Object answer =
      describe_part(base, {Route::Kind::Subclass, base, 0, type}, "", Origin::ConstArgument, 0);
  return answer.kind == Object::Kind::Constant ? std::optional(answer.constant.is_true()) : std::nullopt;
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
  if (Py_IS_TYPE(raw.ptr(), &PyWrapperDescr_Type) && PyDescr_TYPE(raw.ptr()) != &PyBaseObject_Type &&
      !only_stores(raw))
    return found;
  const bool runs_code =
      found && (found->kind == Member::Kind::Method || found->kind == Member::Kind::Property);
  return runs_code && (!hook || hook->kind == Member::Kind::Plain) ? found : std::nullopt;
}

}  // namespace pyker::python
