#include "python/native/reflect/trace.h"

#include <algorithm>

#include "python/native/call/kernel.h"

namespace pyker::python {
namespace {

nb::object item_of(PyObject* dictionary, nb::handle name) {
  if (dictionary == nullptr || !PyDict_Check(dictionary)) return {};
  return nb::borrow(PyDict_GetItem(dictionary, name.ptr()));
}

nb::object needs_code() { return nb::borrow(Py_NotImplemented); }

bool is_descriptor(PyObject* object) { return object != nullptr && Py_TYPE(object)->tp_descr_get != nullptr; }

/// Whether instances of `type` look attributes up as those of `model` do, `__getattr__` aside.
bool looks_up_as(PyTypeObject* type, PyTypeObject* model) {
  static PyObject* const name = PyUnicode_InternFromString("__getattribute__");
  return type->tp_getattro == model->tp_getattro || _PyType_Lookup(type, name) == _PyType_Lookup(model, name);
}

nb::object class_attribute(PyTypeObject* type, nb::handle name) {
  if (!looks_up_as(Py_TYPE(type), &PyType_Type) || is_descriptor(_PyType_Lookup(Py_TYPE(type), name.ptr()))) {
    return needs_code();
  }
  PyObject* const found = _PyType_Lookup(type, name.ptr());
  if (!is_descriptor(found) || PyFunction_Check(found) || function_of_kernel(found).is_valid())
    return nb::borrow(found);
  return Py_IS_TYPE(found, &PyStaticMethod_Type) ? nb::getattr(found, "__func__") : needs_code();
}

nb::object attribute(nb::handle holder, nb::handle name) {
  PyObject* const raw = holder.ptr();
  if (PyModule_CheckExact(raw)) return item_of(PyModule_GetDict(raw), name);
  if (PyType_Check(raw)) return class_attribute(reinterpret_cast<PyTypeObject*>(raw), name);

  PyTypeObject* const type = Py_TYPE(raw);
  if (!looks_up_as(type, PyModule_Check(raw) ? &PyModule_Type : &PyBaseObject_Type)) return needs_code();
  PyObject* const in_class = _PyType_Lookup(type, name.ptr());
  if (is_descriptor(in_class) && !Py_IS_TYPE(in_class, &PyMemberDescr_Type) &&
      !Py_IS_TYPE(in_class, &PyStaticMethod_Type)) {
    // The instance's own attribute hides a method.
    const nb::object own = nb::steal(
        Py_TYPE(in_class)->tp_descr_set == nullptr ? PyObject_GenericGetDict(raw, nullptr) : nullptr);
    PyErr_Clear();
    nb::object hiding = item_of(own.ptr(), name);
    return hiding.is_valid() ? hiding : needs_code();
  }
  PyObject* const found = PyObject_GenericGetAttr(raw, name.ptr());
  if (found == nullptr) PyErr_Clear();
  return nb::steal(found);
}

nb::object positional_default(PyObject* function, int index) {
  PyObject* const defaults = PyFunction_GET_DEFAULTS(function);
  if (defaults == nullptr) return {};
  const int count = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function))->co_argcount;
  const Py_ssize_t position = index - (count - PyTuple_GET_SIZE(defaults));
  return position < 0 ? nb::object() : nb::borrow(PyTuple_GET_ITEM(defaults, position));
}

bool is_enum_member(PyObject* object) {
  static const nb::handle base = nb::object(nb::module_::import_("enum").attr("Enum")).release();
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(base.ptr()));
}

/// What must stay the same: a function's code, the dtype of records, an instance's class, an enum's member,
/// an int beyond 64 bits.
nb::object identity_of(const Value& value) {
  PyObject* const raw = value.object.ptr();
  switch (value.kind) {
    case Value::Kind::Function: return nb::borrow(PyFunction_GET_CODE(raw));
    case Value::Kind::Records: return value.object.attr("dtype");
    case Value::Kind::Instance: return nb::borrow(value.object.type());
    case Value::Kind::Other:
      return is_enum_member(raw) || PyLong_CheckExact(raw) ? value.object : nb::borrow(value.object.type());
    case Value::Kind::Library:
    case Value::Kind::Class:
    case Value::Kind::String: return value.object;
    default: return {};
  }
}

Py_ssize_t length_of(const Value& value) {
  if (value.kind == Value::Kind::Tuple) return PyTuple_GET_SIZE(value.object.ptr());
  if (value.kind == Value::Kind::Other && PyList_CheckExact(value.object.ptr()))
    return PyList_GET_SIZE(value.object.ptr());
  if (value.kind != Value::Kind::Instance) return 0;
  const nb::object attributes = nb::steal(PyObject_GenericGetDict(value.object.ptr(), nullptr));
  if (!attributes.is_valid()) PyErr_Clear();
  return attributes.is_valid() ? PyDict_Size(attributes.ptr()) : 0;
}

bool is_as_assumed(const Step& step, const Value& value) {
  if (value.kind != step.kind || value.type != step.type || value.has_named_parts != step.has_named_parts ||
      value.kernel.is_valid() != step.is_kernel)
    return false;
  if (value.kind == Value::Kind::Number || value.kind == Value::Kind::Array)
    return !step.constant || *step.constant == value.scalar;
  const nb::object identity = identity_of(value);
  const bool may_be_equal = value.kind == Value::Kind::String || value.kind == Value::Kind::Records ||
                            (value.kind == Value::Kind::Other && PyLong_CheckExact(identity.ptr()) &&
                             PyLong_CheckExact(step.identity.ptr()));
  return (step.length == Step::kAnyLength || length_of(value) == step.length) &&
         (identity.is(step.identity) || (may_be_equal && identity.equal(step.identity)));
}

}  // namespace

Step step_for(Route route, const Value& value) {
  return {.route = std::move(route),
          .kind = value.kind,
          .type = value.type,
          .length = length_of(value),
          .has_named_parts = value.has_named_parts,
          .is_kernel = value.kernel.is_valid(),
          .identity = identity_of(value)};
}

nb::object follow(const Route& route, nb::handle from) {
  PyObject* const raw = from.ptr();
  switch (route.kind) {
    case Route::Kind::Fixed: return route.name;
    case Route::Kind::Element: return nb::borrow(PySequence_Fast_GET_ITEM(raw, route.index));
    case Route::Kind::Cell: {
      PyObject* const cell = PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(raw), route.index);
      return nb::steal(PyCell_Get(cell));
    }
    case Route::Kind::Global: {
      nb::object global = item_of(PyFunction_GET_GLOBALS(raw), route.name);
      if (global.is_valid()) return global;
      return item_of(reinterpret_cast<PyFunctionObject*>(raw)->func_builtins, route.name);
    }
    case Route::Kind::Default: return positional_default(raw, route.index);
    case Route::Kind::KeywordDefault: return item_of(PyFunction_GET_KW_DEFAULTS(raw), route.name);
    case Route::Kind::Attribute: return attribute(from, route.name);
    case Route::Kind::Setting:
    case Route::Kind::Part: return from.attr(route.name);
    case Route::Kind::Field: return from[route.name];
    case Route::Kind::Class: return nb::borrow(from.type());
    case Route::Kind::Base: {
      PyObject* const order = reinterpret_cast<PyTypeObject*>(raw)->tp_mro;
      return route.index < PyTuple_GET_SIZE(order) ? nb::borrow(PyTuple_GET_ITEM(order, route.index))
                                                   : nb::object();
    }
    case Route::Kind::Member:
      return nb::borrow(_PyType_Lookup(reinterpret_cast<PyTypeObject*>(raw), route.name.ptr()));
    case Route::Kind::FieldDefault: {
      const nb::object found = bridge().module.attr("field_default")(from, route.name, route.index == 1);
      return nb::len(found) == 0 ? nb::object() : nb::object(found[0]);
    }
    case Route::Kind::StandIn: return bridge().module.attr("stand_in")(from);
    case Route::Kind::Item: return item_of(raw, route.name);
    case Route::Kind::Subclass: {
      const int answer = PyObject_IsSubclass(route.name.ptr(), raw);
      if (answer < 0) PyErr_Clear();
      return answer < 0 ? nb::object() : nb::bool_(answer > 0);
    }
    default: return nb::borrow(from);
  }
}

bool retrace(const Trace& trace, nb::handle function, std::span<const Value> parameters, Values& arguments,
             Reached* found) {
  arguments.clear();
  Reached reached;
  SmallVector<std::pair<std::size_t, nb::object>, 4> kernels;
  for (const Step& step : trace) {
    const Route& route = step.route;
    if (route.kind == Route::Kind::Function) {
      // Traces are filed under this function's code, so there is nothing to check.
      reached.push_back(nb::borrow(function));
      continue;
    }
    if (route.kind == Route::Kind::Setting) {
      if (!reached.emplace_back(follow(route, reached[route.from])).equal(step.identity)) return false;
      continue;
    }
    const bool is_parameter = route.kind == Route::Kind::Parameter;
    Value value =
        is_parameter ? parameters[route.index] : Value{.object = follow(route, reached[route.from])};
    if (step.kind == Value::Kind::Library && value.object.is(step.identity)) {
      value.kind = Value::Kind::Library;
    } else if (!is_parameter) {
      value = classify(std::move(value.object));
    }
    const auto is_at = [&](int earlier) { return value.object.is(reached[earlier]); };
    if (!is_as_assumed(step, value) || (step.same_as >= 0 && !is_at(step.same_as)) ||
        std::ranges::any_of(step.apart_from, is_at)) {
      return false;
    }
    if (step.is_kernel && found != nullptr) kernels.emplace_back(reached.size(), value.kernel);
    reached.push_back(value.object);
    if (step.kind == Value::Kind::Array || (step.kind == Value::Kind::Number && !step.constant)) {
      arguments.push_back(std::move(value));
    }
  }
  for (auto& [step, kernel] : kernels) reached[step] = std::move(kernel);
  if (found != nullptr) *found = std::move(reached);
  return true;
}

}  // namespace pyker::python
