#include "python/native/program/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "python/native/array/array.h"
#include "python/native/numpy_api.h"
#include "python/native/program/list_calls.h"
#include "runtime/errors.h"
#include "runtime/views.h"

namespace pyker::python {
namespace {

using abi::DType;
using abi::HostCall;
using abi::ValueForm;
using runtime::Array;
using Form = ValueForm::Kind;
using SharedStorage = std::shared_ptr<runtime::Storage>;

constexpr const char* kStorageCapsule = "pyker storage";

/// The storage is addressable.
nb::object view_of_storage(const Array& array) {
  nb::capsule owner(new SharedStorage(array.storage), kStorageCapsule,
                    [](void* own) noexcept { delete static_cast<SharedStorage*>(own); });
  nb::object view = numpy_view(
      {.data = array.storage->place().address(), .layout = array.layout, .writable = !array.is_read_only});
  if (PyArray_SetBaseObject(as_numpy(view), owner.release().ptr()) != 0) throw nb::python_error();
  return view;
}

/// Null unless `view_of_storage` made the array, or one that it is a view of.
const SharedStorage* storage_under(nb::handle array) {
  PyObject* base = array.ptr();
  while (base != nullptr && PyArray_Check(base)) base = PyArray_BASE(as_numpy(base));
  if (base == nullptr || PyCapsule_IsValid(base, kStorageCapsule) == 0) return nullptr;
  return static_cast<SharedStorage*>(PyCapsule_GetPointer(base, kStorageCapsule));
}

bool is_same_view(const Array& first, const Array& second) {
  return first.storage == second.storage && first.layout.dtype == second.layout.dtype &&
         first.layout.shape == second.layout.shape && runtime::same_elements(first.layout, second.layout);
}

bool has_unit_stride(const abi::Layout& layout, const std::vector<int>& order) {
  const auto axis = std::ranges::find(order, 1) - order.begin();
  return order.empty() || layout.shape[axis] <= 1 || layout.strides[axis] == abi::size_of(layout.dtype);
}

bool take_number(abi::ArgumentType type, nb::handle object, std::int64_t*& words) {
  if (type.weak && type.dtype == DType::Float64 && PyFloat_CheckExact(object.ptr())) {
    *words++ = std::bit_cast<std::int64_t>(PyFloat_AS_DOUBLE(object.ptr()));
    return true;
  }
  const Value value = classify(nb::borrow(object));
  const bool is_number = value.kind == Value::Kind::Number || value.kind == Value::Kind::Complex;
  if (!is_number || value.type != type) return false;
  const DType stored = type.dtype == DType::Float16 ? DType::Float32 : abi::part_of(type.dtype);
  const auto put = [&](abi::Scalar number) {
    *words = abi::is_float(stored) ? 0 : number.as_integer();
    if (abi::is_float(stored)) number.cast(stored).store(words);
    ++words;
  };
  if (value.kind == Value::Kind::Number) {
    put(value.scalar);
  } else {
    for (const char* part : {"real", "imag"})
      put(abi::Scalar::real(PyFloat_AsDouble(value.object.attr(part).ptr())));
  }
  return true;
}

/// A library on a device gives NumPy's number where NumPy gives Python's, and an array of rank 0 for either.
nb::object as_number_of(abi::ArgumentType type, nb::handle object) {
  const Value value = classify_operand(nb::borrow(object));
  const bool is_close =
      value.type.dtype == type.dtype && value.kind != Value::Kind::Other && value.type.rank <= 0;
  if (!is_close || value.type == type) return value.object;
  const nb::object number = nb::module_::import_("numpy").attr("asarray")(object)[nb::tuple()];
  return type.weak ? number.attr("item")() : number;
}

}  // namespace

PythonInterpreter::PythonInterpreter(const Reached& reached, std::span<const Value> arguments,
                                     const jit::Execution& execution,
                                     std::span<const frontend::ProgramAttribute> attributes,
                                     bool gives_device_arrays)
    : ObjectMaker(reached, !execution.device().is_native()),
      arguments_(arguments),
      execution_(execution),
      attribute_names_(attributes),
      is_native_(execution.device().is_native()),
      gives_device_arrays_(gives_device_arrays),
      attributes_(attributes.size()) {}

std::optional<std::size_t> PythonInterpreter::argument_for(const Array& view) const {
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    if (is_same_view(view, execution_.arguments().array(index))) return index;
  }
  return std::nullopt;
}

nb::object PythonInterpreter::array_at(const ValueForm& form, int place) {
  Array view = heap_->view(form, words_ + place);
  if (const std::optional<std::size_t> index = argument_for(view)) {
    const bool is_numpys = arguments_[*index].device_array == nullptr;
    if (is_native_ ? is_numpys && execution_.arguments().is_in_place(*index) : !is_numpys)
      return arguments_[*index].object;
  }
  const auto make = [&] { return is_native_ ? view_of_storage(view) : to_python(view); };
  if (!hands_over_) return make();
  // The caller should get one object for one array.
  const auto is_it = [&](nb::handle other) {
    return other.is_valid() &&
           (PyArray_Check(other.ptr()) ? storage_under(other) != nullptr : nb::isinstance<Array>(other)) &&
           is_same_view(array_of(other), view);
  };
  for (const Attribute& attribute : attributes_) {
    if (is_it(attribute.value)) return attribute.value;
  }
  const auto returned = std::ranges::find_if(returned_, is_it);
  return returned != returned_.end() ? *returned : returned_.emplace_back(make());
}

nb::object PythonInterpreter::list_at(const ValueForm& /*form*/, int place) {
  return nb::borrow(static_cast<PyObject*>(heap_->at(words_[place]).object.get()));
}

Array PythonInterpreter::array_of(nb::handle object) const {
  if (const Array* on_device = classify_operand(nb::borrow(object)).device_array) return *on_device;
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    if (arguments_[index].object.is(object) && execution_.arguments().array(index).storage)
      return execution_.arguments().array(index);
  }
  const runtime::HostArray host = host_array_of(object);
  const runtime::Device& device = execution_.device();
  if (!is_native_ || !host.is_regular()) {
    const Array copy = Array::allocate(device, host.layout.dtype, host.layout.shape);
    copy.copy_from(host);
    return copy;
  }
  const SharedStorage* storage = storage_under(object);
  if (storage == nullptr) return jit::borrowed(host, device);
  Array view{*storage, host.layout, !host.writable};
  view.layout.offset = host.data - view.storage->place().address();
  return view;
}

bool PythonInterpreter::take_array(const ValueForm& form, nb::handle object, const HostCall& call,
                                   std::int64_t*& words) {
  const Value value = classify_operand(nb::borrow(object));
  if (value.kind != Value::Kind::Array || value.type != form.type) return false;
  Array array = array_of(object);
  array.is_scalar = false;
  if (is_native_ && value.device_array != nullptr) {
    array.storage->prepare_for_write();
    array.on_host();
  }
  const bool is_new = call.sharing == HostCall::Sharing::Nothing;
  const auto is_under = [&](const Value& argument) {
    return PyArray_Check(argument.object.ptr()) &&
           runtime::may_share_bytes(host_array_of(argument.object), host_array_of(object));
  };
  const bool is_shared = is_native_ && is_new && value.device_array == nullptr &&
                         (storage_under(object) != nullptr || std::ranges::any_of(arguments_, is_under));
  if (is_new && (is_shared || !has_unit_stride(array.layout, form.order))) {
    // The machine code relies on what was predicted, and NumPy's order decides what is a view later on.
    abi::Layout layout = jit::layout_for(form, array.layout.shape);
    const Array copy{std::make_shared<runtime::Storage>(execution_.device(), layout.extent().end),
                     std::move(layout)};
    if (is_native_) {
      copy.copy_from(array.on_host());
    } else {
      to_python(copy)[nb::ellipsis()] = to_python(array);
    }
    array = copy;
  }
  if (array.is_read_only && call.result_is_written && call.sharing != HostCall::Sharing::Anything)
    throw std::invalid_argument("assignment destination is read-only");
  const abi::Shape shape = array.layout.shape;
  *words++ = heap_->add(std::move(array));
  words = std::ranges::copy(shape, words).out;
  return true;
}

bool PythonInterpreter::take(const ValueForm& form, nb::handle object, const HostCall& call,
                             std::int64_t*& words) {
  switch (form.kind) {
    case Form::None: return object.is_none();
    case Form::Text: return nb::isinstance<nb::str>(object) && to_string(object) == form.text;
    case Form::DType: return object.equal(make(form, 0));
    case Form::Number:
      return take_number(form.type, object, words) ||
             (!is_native_ && call.sharing != HostCall::Sharing::Anything &&
              take_number(form.type, as_number_of(form.type, object), words));
    case Form::Array: return take_array(form, object, call, words);
    case Form::Object:
      if (!PyList_CheckExact(object.ptr())) return false;
      *words++ = heap_->add(std::shared_ptr<PyObject>(object.inc_ref().ptr(), Py_DecRef));
      return true;
    case Form::Choice: {
      std::int64_t* const number = words++;
      std::fill_n(words, form.count_words(false) - 1, 0);
      *number = -1;
      for (std::int64_t index = 0; index < std::ssize(form.parts); ++index) {
        std::int64_t* own = words;
        if (*number < 0 && take(form.parts[index], object, call, own)) *number = index;
        words += form.parts[index].count_words(false);
      }
      return *number >= 0;
    }
    default: break;
  }
  if ((!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr())) || nb::len(object) != form.parts.size())
    return false;
  for (std::size_t index = 0; index < form.parts.size(); ++index) {
    if (!take(form.parts[index], nb::object(object[index]), call, words)) return false;
  }
  return true;
}

bool PythonInterpreter::try_shortcut(const HostCall& call, std::int64_t* words, jit::Heap& heap) {
  if (call.shortcut != HostCall::Shortcut::Draw)
    return try_list_call(call, static_cast<PyObject*>(heap.at(words[0]).object.get()), words);
  const bool is_method = call.arguments.size() > 1 && call.arguments[1].kind == Form::Outside;
  const nb::handle generator = is_method ? reached()[call.arguments[1].id].ptr() : Py_None;
  return samplers_.try_emplace(&call, call, generator).first->second.try_draw(words);
}

void PythonInterpreter::call(const HostCall& call, std::int64_t* words, jit::Heap& heap) {
  words_ = words;
  heap_ = &heap;
  hands_over_ = call.kind == HostCall::Kind::Return || call.kind == HostCall::Kind::WriteAttribute;
  returned_.clear();
  nb::object result;
  switch (call.kind) {
    case HostCall::Kind::Return: result_ = value_in(call); return;
    case HostCall::Kind::WriteAttribute: attributes_[call.index] = {value_in(call), call.writes}; return;
    case HostCall::Kind::OutsideList:
      result = reached()[call.index];
      if (call.keeps) first_lengths_.try_emplace(result.ptr(), nb::len(result));
      break;
    case HostCall::Kind::ReadAttribute:
      result = attributes_[call.index].value;
      if (result.is_valid()) break;
      throw runtime::KernelError("AttributeError", fmt::format("the object has no attribute '{}' yet",
                                                               attribute_names_[call.index].name));
    default:
      if (std::ranges::count(call.arguments, Form::Outside, &ValueForm::kind) > 0) set_attributes(false);
      try {
        result = call_in(call)();
      } catch (const nb::python_error& error) {
        // Before Python 3.12, only this makes the exception's instance.
        error.what();
        bridge().module.attr("add_place")(error.value(), to_str(abi::describe(call.site, {})));
        throw;
      }
  }
  if (call.result.kind == Form::None && call.kind == HostCall::Kind::Library) return;
  if (take(call.result, result, call, words)) return;
  abi::ErrorSite site = call.site;
  site.message =
      "the type of this result depends on the data, which @pk.jit cannot follow: compute it outside the "
      "function";
  throw runtime::KernelError("TypeError", abi::describe(site, {}));
}

nb::object PythonInterpreter::exported_array(nb::handle object) const {
  const auto is_given = [&](const Value& argument) { return argument.object.is(object); };
  if (std::ranges::any_of(arguments_, is_given)) return nb::borrow(object);
  const bool is_numpys = PyArray_Check(object.ptr());
  if (is_numpys && !gives_device_arrays_ && storage_under(object) == nullptr) return nb::borrow(object);
  const Array array = array_of(object);
  if (const std::optional<std::size_t> index = argument_for(array)) return arguments_[*index].object;
  if (auto original = execution_.arguments().original_of(array))
    return owning_numpy_view(std::move(*original));
  if (gives_device_arrays_ != is_numpys) return nb::borrow(object);
  auto& [kept_alive, converted] = converted_[object.ptr()];
  if (!converted.is_valid()) converted = is_numpys ? to_python(array) : owning_numpy_view(array.on_host());
  kept_alive = nb::borrow(object);
  return converted;
}

nb::object PythonInterpreter::exported(nb::object value) const {
  if (PyArray_Check(value.ptr()) || nb::isinstance<Array>(value)) return exported_array(value);
  if (PyFloat_CheckExact(value.ptr()) || value.is_none() || PyArray_IsScalar(value.ptr(), Generic))
    return value;
  if (is_native_ && !gives_device_arrays_ && execution_.arguments().are_all_in_place()) return value;
  nb::set outside;
  for (const auto& [list, length] : first_lengths_) outside.add(reinterpret_cast<std::uintptr_t>(list));
  return bridge().module.attr("with_arrays_changed")(
      value, nb::cpp_function([this](nb::handle array) { return exported_array(array); }), outside);
}

void PythonInterpreter::set_attributes(bool has_ended) {
  for (std::size_t index = 0; index < attributes_.size(); ++index) {
    const auto& [holder, name] = attribute_names_[index];
    if (!attributes_[index].is_assigned) continue;
    const nb::object value = has_ended ? exported(attributes_[index].value) : attributes_[index].value;
    if (name.starts_with(frontend::kItemMark)) {
      reached()[holder][to_str(name.substr(1))] = value;
    } else {
      nb::setattr(reached()[holder], to_str(name), value);
    }
  }
}

void PythonInterpreter::finish() {
  set_attributes(true);
  for (const auto& [list, length] : first_lengths_) {
    const auto items = nb::borrow<nb::list>(list);
    for (std::size_t index = length; index < items.size(); ++index) items[index] = exported(items[index]);
  }
}

nb::object PythonInterpreter::result() { return exported(result_); }

}  // namespace pyker::python
