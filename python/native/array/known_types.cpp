#include <algorithm>
#include <map>

#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"
#include "python/native/array/numpy_calls.h"
#include "python/native/array/tiny_steps.h"
#include "python/native/bindings.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

/// Equal for operands of the same types. It is 0 unless all are numbers or device arrays.
std::int64_t key_of(std::span<const Value> operands) {
  std::int64_t key = 1;
  for (const Value& value : operands) {
    if (value.device_array == nullptr && value.kind != Value::Kind::Number &&
        value.kind != Value::Kind::Complex)
      return 0;
    key = key << 6 | static_cast<int>(value.type.dtype) << 1 | static_cast<int>(value.type.weak);
  }
  return operands.size() <= 8 ? key : 0;
}

/// False for anything that is unusual, or wrong.
bool mark_axes(nb::handle axis, array::Fold::Flags& is_folded) {
  const auto rank = std::ssize(is_folded);
  const auto mark = [&](nb::handle one) {
    int overflow = 0;
    const long number = PyLong_CheckExact(one.ptr()) ? PyLong_AsLongAndOverflow(one.ptr(), &overflow) : rank;
    if (overflow != 0 || number < -rank || number >= rank) return false;
    return !std::exchange(is_folded[number < 0 ? number + rank : number], true);
  };
  if (axis.is_none()) {
    std::ranges::fill(is_folded, true);
    return true;
  }
  if (!PyTuple_CheckExact(axis.ptr())) return mark(axis);
  const auto axes = nb::borrow<nb::tuple>(axis);
  return !axes.empty() && std::all_of(axes.begin(), axes.end(), mark);
}

}  // namespace

KnownTypes& KnownTypes::of(const std::string& name) {
  static auto& all = *new std::map<std::string, KnownTypes>;
  KnownTypes& known = all[name];
  known.function_ = lasting("numpy." + name);
  return known;
}

const KnownTypes::Entry* KnownTypes::find(std::span<const Value> operands) const {
  const auto found = std::ranges::find(entries_, key_of(operands), &Entry::key);
  return found == entries_.end() || is_trapping() ? nullptr : found->get();
}

nb::object KnownTypes::apply_to_scalars(const Entry& entry, std::span<const Value> operands) {
  const auto ours = std::ranges::find_if(operands, is_device_array, &Value::object);
  if (ours == operands.end() || entry.inner_loop.function == nullptr) return {};
  const runtime::Device* device = direct_device(unresolved(ours->object));
  if (device == nullptr) return {};
  // Apart, or NumPy would take them to overlap, and choose a loop that rounds otherwise.
  struct alignas(128) Element {
    std::array<std::byte, 16> bytes;
  };
  std::array<Element, 4> elements;
  std::array<char*, 4> starts{};
  std::array<std::intptr_t, 4> steps{};
  for (std::size_t place = 0; place <= operands.size(); ++place) {
    const bool is_input = place < operands.size();
    const abi::DType dtype = is_input ? entry.loop.inputs[place] : entry.loop.output;
    if (is_input && !store_as(operands[place], dtype, elements[place].bytes.data())) return {};
    starts[place] = reinterpret_cast<char*>(elements[place].bytes.data());
    steps[place] = abi::size_of(dtype);
  }
  const std::intptr_t count = 1;
  entry.inner_loop.function(starts.data(), &count, steps.data(), entry.inner_loop.data);
  nb::object result = make_immediate(*device, entry.loop.output, elements[operands.size()].bytes.data());
  TinySteps::note_scalar();
  return result;
}

nb::object KnownTypes::apply(std::span<const Value> operands) const {
  const Entry* entry = find(operands);
  if (entry == nullptr) return {};
  const bool has_array = std::ranges::any_of(operands, &Value::device_array);
  return has_array ? python::apply(entry->loop, operands) : apply_to_scalars(*entry, operands);
}

nb::object KnownTypes::update(std::span<const Value> operands) const {
  const Entry* entry = find(operands);
  if (entry == nullptr || (!entry->may_update && operands.front().type.dtype != entry->loop.output))
    return {};
  return python::apply_into(entry->loop, operands, operands.front());
}

nb::object KnownTypes::apply_into(std::span<const Value> operands, const Value& target) const {
  const Entry* entry = find(operands);
  const runtime::Array* out = target.device_array;
  if (entry == nullptr || out == nullptr || out->is_scalar || out->layout.dtype != entry->loop.output)
    return {};
  return python::apply_into(entry->loop, operands, target);
}

nb::object KnownTypes::reduce(const Value& source, nb::handle axis, nb::handle dtype, bool keeps_axes) const {
  const runtime::Array* array = source.device_array;
  if (array == nullptr || array->layout.rank() == 0 || array->layout.size() == 0 || is_trapping()) return {};
  const auto found =
      std::ranges::find(identities_, source.type.dtype, &std::pair<abi::DType, array::Operand>::first);
  if (found == identities_.end()) return {};
  array::Fold how{function_, found->second, array::Fold::Flags(array->layout.rank())};
  if (!dtype.is_none()) {
    const auto* descriptor = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
    if (!PyArray_DescrCheck(dtype.ptr()) || !PyArray_ISNBO(descriptor->byteorder) ||
        dtype_of(*descriptor) != how.identity.layout.dtype)
      return {};
  }
  if (!mark_axes(axis, how.is_folded)) return {};
  const array::Settings settings = settings_for({&source, 1});
  // Only Python can carry on with the host.
  if (!std::ranges::all_of(settings.devices, &runtime::Device::runs_compiled_code)) return {};
  TinySteps::note(settings.device(), array->layout.size());
  runtime::Array result = array::fold(how, *array, settings).value();
  for (int place = result.layout.rank() - 1; place >= 0 && !keeps_axes; --place) {
    if (!how.is_folded[place]) continue;
    result.layout.shape.erase(result.layout.shape.begin() + place);
    result.layout.strides.erase(result.layout.strides.begin() + place);
  }
  result.is_scalar = result.layout.rank() == 0;
  return to_python(std::move(result));
}

void KnownTypes::remember(std::span<const Value> operands, const Loop& loop, bool may_update) {
  const std::int64_t key = key_of(operands);
  if (key == 0) return;
  auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    (*found)->may_update = (*found)->may_update || may_update;
    return;
  }
  auto entry = std::make_shared<Entry>(Entry{key, loop, may_update});
  if (loop.output != abi::DType::Float16 && std::ranges::count(loop.inputs, abi::DType::Float16) == 0)
    entry->inner_loop = array::find_inner_loop(loop.function, loop.inputs, loop.result, loop.output);
  entries_.push_back(std::move(entry));
}

void KnownTypes::remember_reduction(abi::DType source, const Value& identity) {
  if (std::ranges::count(identities_, source, &std::pair<abi::DType, array::Operand>::first) == 0)
    identities_.emplace_back(source, number_as(identity, identity.type.dtype).value());
}

void bind_known_types(nb::module_& module) {
  nb::class_<KnownTypes>(module, "KnownTypes")
      .def_static(
          "of", [](const nb::str& name) { return &KnownTypes::of(to_string(name)); },
          nb::rv_policy::reference)
      .def("apply",
           [](const KnownTypes& known, const nb::tuple& operands) {
             SmallVector<Value, 3> values;
             for (const nb::handle operand : operands) values.push_back(classify_quickly(operand));
             return or_none(known.apply(values));
           })
      .def("apply_into",
           [](const KnownTypes& known, const nb::tuple& arguments, const nb::dict& options) {
             SmallVector<Value, 3> values;
             for (const nb::handle each : arguments) values.push_back(classify_quickly(each));
             if (options.size() == 1 && options.contains("out"))
               values.push_back(classify_quickly(options["out"]));
             if (values.size() != arguments.size() + options.size() || values.size() < 2) return or_none({});
             return or_none(known.apply_into(std::span(values).first(values.size() - 1), values.back()));
           })
      .def(
          "reduce",
          [](const KnownTypes& known, nb::object source, nb::handle axis, nb::handle dtype, bool keeps_axes) {
            return or_none(known.reduce(classify_operand(std::move(source)), axis, dtype, keeps_axes));
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def("remember", [](KnownTypes& known, const nb::tuple& operands, const Loop& loop,
                          bool may_update) { known.remember(classify_all(operands), loop, may_update); })
      .def("remember_reduction", [](KnownTypes& known, const runtime::Array& source, nb::object identity) {
        known.remember_reduction(source.layout.dtype, classify_operand(std::move(identity)));
      });
}

}  // namespace pyker::python
