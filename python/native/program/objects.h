// Makes the Python objects that a whole function hands over as words.
#pragma once

#include <span>

#include "abi/host_program.h"
#include "python/native/reflect/trace.h"

namespace pyker::python {

/// A call's function and arguments.
struct PythonCall {
  nb::object function;
  nb::tuple args;
  nb::dict kwargs;

  nb::object operator()() const { return checked(PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr())); }
};

class ObjectMaker {
 public:
  virtual ~ObjectMaker() = default;

  /// Each goes through the words from the first.
  nb::object value_in(const abi::HostCall& call);
  PythonCall call_in(const abi::HostCall& call);

 protected:
  /// `reached` has what the environment knows by each handle. The library is pyker.numpy if it is
  /// `for_device`.
  ObjectMaker(const Reached& reached, bool is_for_device)
      : reached_(reached), is_for_device_(is_for_device) {}

  /// These take the place of the form's first word.
  virtual std::int64_t word_at(int place, abi::DType type) = 0;
  virtual nb::object array_at(const abi::ValueForm& form, int place) = 0;
  virtual nb::object list_at(const abi::ValueForm& form, int place) = 0;

  nb::object make(const abi::ValueForm& form, int place);
  const Reached& reached() const { return reached_; }

 private:
  nb::object make_number(abi::ArgumentType type, int place);
  nb::object make_holder(const abi::ValueForm& form, const nb::list& parts) const;
  nb::object library_object(const std::string& name) const;

  const Reached& reached_;
  bool is_for_device_;
};

}  // namespace pyker::python
