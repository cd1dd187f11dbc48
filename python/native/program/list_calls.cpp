#include "python/native/program/list_calls.h"

#include <bit>

#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using abi::DType;
using abi::ValueForm;
using Form = ValueForm::Kind;
using Shortcut = abi::HostCall::Shortcut;

bool is_usual_number(const ValueForm& form) {
  return form.kind == Form::Number && (form.type.dtype == DType::Float64 || form.type.dtype == DType::Int64);
}

/// So each of its cases has one word.
bool is_usual_choice(const ValueForm& form) {
  return form.kind == Form::Choice && std::ranges::all_of(form.parts, is_usual_number);
}

nb::object make_number(const ValueForm& form, const std::int64_t* words) {
  if (is_usual_choice(form)) return make_number(form.parts[words[0]], words + 1 + words[0]);
  if (!is_usual_number(form)) return {};
  if (!form.type.weak) return to_number(abi::Scalar::load(words, form.type.dtype), false);
  return checked(form.type.dtype == DType::Float64 ? PyFloat_FromDouble(std::bit_cast<double>(*words))
                                                   : PyLong_FromLongLong(*words));
}

bool take_word(PyObject* item, abi::ArgumentType type, std::int64_t& word) {
  if (type.dtype == DType::Float64) {
    // NumPy's float64 is derived from Python's float.
    if (Py_TYPE(item) != (type.weak ? &PyFloat_Type : &PyDoubleArrType_Type)) return false;
    word = std::bit_cast<std::int64_t>(PyFloat_AS_DOUBLE(item));
    return true;
  }
  if (Py_TYPE(item) != (type.weak ? &PyLong_Type : &PyInt64ArrType_Type)) return false;
  int overflows = 0;
  word = PyLong_AsLongLongAndOverflow(item, &overflows);
  return overflows == 0;
}

bool take_number(const ValueForm& form, PyObject* item, std::int64_t* words) {
  std::int64_t word = 0;
  if (is_usual_number(form) && take_word(item, form.type, word)) {
    words[0] = word;
    return true;
  }
  if (!is_usual_choice(form)) return false;
  for (std::int64_t index = 0; index < std::ssize(form.parts); ++index) {
    if (!take_word(item, form.parts[index].type, word)) continue;
    words[0] = index;
    for (std::int64_t each = 0; each < std::ssize(form.parts); ++each)
      words[1 + each] = each == index ? word : 0;
    return true;
  }
  return false;
}

}  // namespace

bool try_list_call(const abi::HostCall& call, PyObject* list, std::int64_t* words) {
  const Py_ssize_t length = PyList_GET_SIZE(list);
  if (call.shortcut == Shortcut::Length) {
    words[0] = length;
    return true;
  }
  if (call.shortcut == Shortcut::Append) {
    const nb::object item = make_number(call.arguments[2], words + 1);
    if (item.is_valid() && PyList_Append(list, item.ptr()) != 0) throw nb::python_error();
    return item.is_valid();
  }
  if (call.shortcut == Shortcut::Pop) {
    if (length == 0 || !take_number(call.result, PyList_GET_ITEM(list, length - 1), words)) return false;
    if (PyList_SetSlice(list, length - 1, length, nullptr) != 0) throw nb::python_error();
    return true;
  }
  const std::int64_t index = words[1] < 0 ? words[1] + length : words[1];
  if (index < 0 || index >= length) return false;
  if (call.shortcut == Shortcut::GetItem)
    return take_number(call.result, PyList_GET_ITEM(list, index), words);
  nb::object item = make_number(call.arguments[3], words + 2);
  return item.is_valid() && PyList_SetItem(list, index, item.release().ptr()) == 0;
}

}  // namespace pyker::python
