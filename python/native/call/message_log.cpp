#include "python/native/call/message_log.h"

#include "python/native/array/array.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "runtime/errors.h"
#include "runtime/launch.h"
#include "runtime/launch/message_log.h"

namespace pyker::python {
namespace {

using runtime::LoggedValue;
using Kind = abi::LogValue::Kind;

nb::object to_numpy(const LoggedValue& value) {
  const abi::DType dtype = value.description->type.dtype;
  const abi::DType stored = dtype == abi::DType::Float16 ? abi::DType::Float32 : dtype;
  const abi::DType part = abi::part_of(stored);
  std::string bytes(value.numbers.size() * abi::size_of(part), '\0');
  for (std::size_t index = 0; index < value.numbers.size(); ++index)
    value.numbers[index].cast(part).store(&bytes[index * abi::size_of(part)]);
  const nb::object array = bridge().numpy_array(to_tuple(value.shape), to_str(abi::name_of(stored)),
                                                nb::bytes(bytes.data(), bytes.size()));
  return array.attr("astype")(to_str(abi::name_of(dtype)));
}

nb::object to_object(const LoggedValue& value, const Trace& trace) {
  const abi::LogValue& description = *value.description;
  nb::list parts;
  for (const LoggedValue& part : value.parts) {
    const nb::object object = to_object(part, trace);
    parts.append(description.kind == Kind::Join ? checked(PyObject_Str(object.ptr())) : object);
  }
  switch (description.kind) {
    case Kind::Text: return to_str(description.text);
    case Kind::Number:
      return description.type.weak ? to_numpy(value).attr("item")() : to_numpy(value)[nb::tuple()];
    case Kind::Array:
      if (!description.is_vector) return to_numpy(value);
      return to_numpy(value).attr("view")(nb::module_::import_("pyker._vectors").attr("Vector"));
    case Kind::Tuple:
      if (description.class_handle < 0) return nb::tuple(parts);
      return make_instance(trace.at(description.class_handle).identity, description.fields, parts);
    case Kind::Format: {
      const std::string& letter = description.text;
      const auto convert = letter == "r" ? PyObject_Repr : letter == "a" ? PyObject_ASCII : PyObject_Str;
      const nb::object field = letter.empty() ? parts[0] : checked(convert(parts[0].ptr()));
      return checked(PyObject_Format(field.ptr(), parts[1].ptr()));
    }
    case Kind::Join: return nb::str("").attr("join")(parts);
    default: return nb::none();
  }
}

nb::object read_log(runtime::LogWords words, const abi::Log& log, const Trace& trace) {
  if (words.front() == 0) return nb::none();
  const std::vector<abi::LogSite> sites = abi::read_log_sites(log);
  const runtime::DecodedLog decoded = runtime::decode_log(
      words, sites, [&](const LoggedValue& print) { return to_string(to_object(print, trace)); });
  if (!decoded.printed.empty())
    nb::module_::import_("builtins").attr("print")(to_str(decoded.printed), nb::arg("end") = "");
  if (decoded.returned) return to_object(*decoded.returned, trace);
  // Where there is a `print`, the launch itself has made room or raised.
  if (decoded.bytes_wanted <= decoded.bytes_available || runtime::prints(log)) return nb::none();
  const nb::str lost(
      "the task's result was lost: it takes {:,} bytes, and there is room for {:,}. "
      "Write a large result to an array that is passed in");
  throw runtime::KernelError("RuntimeError",
                             to_string(lost.format(decoded.bytes_wanted, decoded.bytes_available)));
}

/// `read_log` for tests, which write the words by hand. A site names one of the `classes` by its place.
nb::object read_words(const nb::list& words, const nb::list& sites, const nb::list& classes) {
  abi::Log log;
  for (const nb::handle site : sites) log.sites.push_back(to_string(site));
  Trace trace;
  for (const nb::handle type : classes) trace.push_back({.identity = nb::borrow(type)});
  return read_log(to_shape(words), log, trace);
}

}  // namespace

nb::object make_instance(nb::handle type, const std::vector<std::string>& fields, const nb::list& values) {
  if (PyType_FastSubclass(reinterpret_cast<PyTypeObject*>(type.ptr()), Py_TPFLAGS_TUPLE_SUBCLASS))
    return nb::handle(&PyTuple_Type).attr("__new__")(type, values);
  const nb::handle base(&PyBaseObject_Type);
  const nb::object instance = base.attr("__new__")(type);
  for (std::size_t index = 0; index < fields.size(); ++index)
    base.attr("__setattr__")(instance, to_str(fields[index]), values[index]);
  return instance;
}

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

nb::object launch_with_log(const abi::Signature& signature, std::span<runtime::LaunchArgument> arguments,
                           const Trace& trace, const std::function<void()>& launch) {
  nb::object returned = nb::none();
  try {
    runtime::launch_with_log(signature, arguments, launch, [&](runtime::LogWords words) {
      returned = read_log(words, signature.log, trace);
    });
  } catch (const runtime::KernelError&) {
    // A call that raises has run somewhere too.
    if (const runtime::Device* device = runtime::last_launch_device()) set_last_device(*device);
    throw;
  }
  return returned;
}

void bind_log(nb::module_& module) { module.def("read_log", read_words); }

}  // namespace pyker::python
