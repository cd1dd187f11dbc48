#include "python/native/program/objects.h"

#include <array>
#include <unordered_map>

#include "python/native/call/message_log.h"
#include "python/native/numpy_api.h"

namespace pyker::python {

using abi::DType;
using abi::ValueForm;
using Form = ValueForm::Kind;

nb::object ObjectMaker::library_object(const std::string& name) const {
  static auto& known = *new std::array<std::unordered_map<std::string, nb::object>, 2>;
  auto& objects = known[is_for_device_ ? 1 : 0];
  if (const auto found = objects.find(name); found != objects.end()) return found->second;
  nb::object object = bridge().module.attr("library_object")(to_str(name), is_for_device_);
  return objects[name] = std::move(object);
}

nb::object ObjectMaker::make_number(abi::ArgumentType type, int place) {
  const DType stored = type.dtype == DType::Float16 ? DType::Float32 : abi::part_of(type.dtype);
  const auto part = [&](int index) {
    const std::int64_t word = word_at(place + index, stored);
    return abi::Scalar::load(&word, stored);
  };
  if (stored == type.dtype) return to_number(part(0), type.weak);
  const nb::object number = abi::is_complex(type.dtype)
                                ? checked(PyComplex_FromDoubles(part(0).as_real(), part(1).as_real()))
                                : nb::object(nb::float_(part(0).as_real()));
  return type.weak ? number : library_object("numpy." + std::string(abi::name_of(type.dtype)))(number);
}

nb::object ObjectMaker::make_holder(const ValueForm& form, const nb::list& parts) const {
  switch (form.kind) {
    case Form::List: return parts;
    case Form::Slice: return nb::handle(&PySlice_Type)(*parts);
    case Form::Range: return nb::handle(&PyRange_Type)(*parts);
    case Form::Instance: return make_instance(reached_[form.id], form.fields, parts);
    case Form::Joined: return bridge().module.attr("joined_text")(parts);
    case Form::Field: return bridge().module.attr("formatted_field")(*parts);
    default: break;
  }
  return form.fields.empty() ? nb::tuple(parts)
                             : bridge().module.attr("named_tuple")(to_list(form.fields), parts);
}

nb::object ObjectMaker::make(const ValueForm& form, int place) {
  switch (form.kind) {
    case Form::None: return nb::none();
    case Form::Number: return make_number(form.type, place);
    case Form::Array: return array_at(form, place);
    case Form::Object: return list_at(form, place);
    case Form::Text: return to_str(form.text);
    case Form::DType:
      return nb::steal(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type_number_of(form.type.dtype))));
    case Form::Library: return library_object(form.text);
    case Form::Outside: return reached_[form.id];
    case Form::Choice: {
      const std::int64_t chosen = word_at(place++, DType::Bool);
      for (const ValueForm& earlier : std::span(form.parts).first(chosen)) place += earlier.count_words(true);
      return make(form.parts[chosen], place);
    }
    default: break;
  }
  nb::list parts;
  for (const ValueForm& part : form.parts) {
    parts.append(make(part, place));
    place += part.count_words(true);
  }
  return make_holder(form, parts);
}

nb::object ObjectMaker::value_in(const abi::HostCall& call) { return make(call.arguments[0], 0); }

PythonCall ObjectMaker::call_in(const abi::HostCall& call) {
  const auto positional = std::ssize(call.arguments) - 1 - std::ssize(call.keywords);
  PythonCall made{make(call.arguments[0], 0),
                  nb::steal<nb::tuple>(checked(PyTuple_New(positional)).release())};
  int place = 0;
  for (std::ptrdiff_t index = 0; index + 1 < std::ssize(call.arguments); ++index) {
    const ValueForm& form = call.arguments[index + 1];
    nb::object argument = make(form, place);
    place += form.count_words(true);
    if (index < positional) {
      PyTuple_SET_ITEM(made.args.ptr(), index, argument.release().ptr());
    } else {
      made.kwargs[to_str(call.keywords[index - positional])] = argument;
    }
  }
  return made;
}

}  // namespace pyker::python
