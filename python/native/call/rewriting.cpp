// The call of an offloaded function. If one rewritten function serves them all, it goes straight to that.
#include "python/native/bindings.h"

namespace pyker::python {
namespace {

struct Rewriting {
  nb::object original;
  /// What `made` was rewritten from.
  nb::object code;
  nb::object made;

  bool is_current() const {
    return made.is_valid() && PyFunction_GET_CODE(original.ptr()) == code.ptr() &&
           PyFunction_GET_DEFAULTS(original.ptr()) == PyFunction_GET_DEFAULTS(made.ptr()) &&
           PyFunction_GET_KW_DEFAULTS(original.ptr()) == PyFunction_GET_KW_DEFAULTS(made.ptr());
  }
};

PyObject* call(PyObject* self, PyObject* args, PyObject* kwargs) {
  const Rewriting& rewriting = *nb::inst_ptr<Rewriting>(self);
  const nb::object callee = nb::inst_ready(self) && rewriting.is_current()
                                ? rewriting.made
                                : nb::steal(PyObject_GetAttrString(self, "_call_anew"));
  return callee.is_valid() ? PyObject_Call(callee.ptr(), args, kwargs) : nullptr;
}

/// It and its functions' globals refer to each other. Functions can break the cycle, so there is no tp_clear.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  Py_VISIT(nb::inst_ptr<Rewriting>(self)->original.ptr());
  Py_VISIT(nb::inst_ptr<Rewriting>(self)->made.ptr());
  return 0;
}

}  // namespace

void bind_rewriting(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(call)},
                                      {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                      {0, nullptr}};
  nb::class_<Rewriting>(module, "Rewriting", nb::type_slots(slots))
      .def(nb::init<>())
      .def("_keep", [](Rewriting& self, nb::object original, nb::object code, nb::object made) {
        self = {std::move(original), std::move(code), std::move(made)};
      });
}

}  // namespace pyker::python
