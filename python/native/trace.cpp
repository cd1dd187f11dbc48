#include "python/native/trace.h"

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
  if (!is_descriptor(found) || PyFunction_Check(found)) return nb::borrow(found);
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
    return needs_code();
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

bool is_as_assumed(const Step& step, const Value& value) {
  if (value.kind != step.kind) return false;
  switch (step.kind) {
    case Value::Kind::Number:
    case Value::Kind::Array:
      return value.type == step.type && (!step.constant || *step.constant == value.scalar);
    case Value::Kind::Tuple: return PyTuple_GET_SIZE(value.object.ptr()) == step.length;
    case Value::Kind::Function: return PyFunction_GET_CODE(value.object.ptr()) == step.identity.ptr();
    case Value::Kind::Library: return value.object.is(step.identity);
    default: return true;
  }
}

}  // namespace

nb::object follow(const Route& route, nb::handle from) {
  PyObject* const raw = from.ptr();
  switch (route.kind) {
    case Route::Kind::Element: return nb::borrow(PyTuple_GET_ITEM(raw, route.index));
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
    default: return nb::borrow(from);
  }
}

bool retrace(const Trace& trace, nb::handle function, std::span<const Value> parameters,
             std::vector<Value>& arguments) {
  arguments.clear();
  std::vector<nb::object> reached;
  reached.reserve(trace.size());
  for (const Step& step : trace) {
    const Route& route = step.route;
    if (route.kind == Route::Kind::Function) {
      // Traces are filed under this function's code, so there is nothing to check.
      reached.push_back(nb::borrow(function));
      continue;
    }
    Value value;
    if (route.kind == Route::Kind::Parameter) {
      value = parameters[route.index];
    } else if (nb::object found = follow(route, reached[route.from]);
               step.kind == Value::Kind::Library && found.is(step.identity)) {
      value = {Value::Kind::Library, std::move(found)};
    } else {
      value = classify(std::move(found));
    }
    if (!is_as_assumed(step, value) || (step.same_as >= 0 && !value.object.is(reached[step.same_as]))) {
      return false;
    }
    reached.push_back(value.object);
    if (step.kind == Value::Kind::Array || (step.kind == Value::Kind::Number && !step.constant)) {
      arguments.push_back(std::move(value));
    }
  }
  return true;
}

}  // namespace pyker::python
