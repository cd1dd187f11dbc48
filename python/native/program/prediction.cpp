#include "python/native/program/prediction.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "python/native/array/array.h"
#include "python/native/numpy_api.h"
#include "python/native/program/objects.h"

namespace pyker::python {
namespace {

using abi::DType;
using abi::ValueForm;
using frontend::SampleWord;
using Form = ValueForm::Kind;

/// How the words that are no constants are made up.
struct Trial {
  /// Long lengths and large ints shrink, but keep their order.
  bool shrinks;
  /// For a length that only the data tell; 0 for the longest of the others, and -1 for the next.
  std::int64_t length;
  /// For such an int; if it is negative, they and the floats rise from 1, as the ends of a range must.
  std::int64_t integer;
  /// The sample call's lengths and ints count as such too, since it may not come to this call.
  bool ignores_sample = false;
  /// Unless it is empty, a list has only its type with this number, or for -1 no items.
  std::optional<int> only_type;
};

class SampleMaker final : public ObjectMaker {
 public:
  SampleMaker(const Reached& reached, const std::vector<SampleWord>& words, Trial trial, int filling)
      : ObjectMaker(reached, false), words_(words), trial_(trial), filling_(filling) {
    for (const SampleWord& word : words) {
      if (word.is_constant && *word.value > 0 && *word.value < kLargestKept)
        kept_ = std::max(kept_, *word.value + 1);
    }
    for (const SampleWord& word : words) {
      if (word.value && !word.is_constant && *word.value > kept_) large_.insert(*word.value);
    }
  }

 private:
  static constexpr std::int64_t kLargestKept = 64;

  std::int64_t integer_at(int place, std::int64_t unknown) const {
    if (place < 0 || !words_[place].value || (trial_.ignores_sample && !words_[place].is_constant))
      return unknown;
    const auto found = large_.find(*words_[place].value);
    return trial_.shrinks && found != large_.end() ? kept_ + 1 + std::distance(large_.begin(), found)
                                                   : *words_[place].value;
  }

  std::int64_t unknown_length() const {
    if (trial_.length > 0) return trial_.length;
    // A length of 1 is the odd case: it broadcasts, and is squeezed out.
    std::set<std::int64_t, std::greater<>> known{2};
    for (int place = 0; place < std::ssize(words_); ++place)
      known.insert(std::clamp<std::int64_t>(integer_at(place, 1), 1, abi::kSizeLimit >> 24));
    return *std::next(known.begin(), std::min(-trial_.length, std::ssize(known) - 1));
  }

  std::int64_t word_at(int place, DType type) override {
    if (type == DType::Bool) return integer_at(place, 0);
    if (!abi::is_float(type)) return integer_at(place, trial_.integer < 0 ? ++integers_ : trial_.integer);
    // They rise, as the ends of a range must.
    std::int64_t word = 0;
    abi::Scalar::real(trial_.integer < 0 ? ++integers_ + 0.5 : 1 - 1.0 / (2 + floats_++), type).store(&word);
    return word;
  }

  nb::object array_at(const ValueForm& form, int place) override {
    runtime::Shape shape;
    nb::list order;
    for (int axis = 0; axis < form.type.rank; ++axis) {
      const int length = place < 0 ? -1 : place + 1 + static_cast<int>(form.order.size()) + 2 * axis;
      shape.push_back(std::max<std::int64_t>(integer_at(length, unknown_length()), 0));
      order.append(place < 0             ? form.order[axis]
                   : form.axes[axis] < 0 ? abi::kMostAxes
                                         : form.order[form.axes[axis]]);
    }
    return bridge().module.attr("sample_array")(to_str(abi::name_of(form.type.dtype)), to_tuple(shape), order,
                                                filling_);
  }

  nb::object list_at(const ValueForm& form, int /*place*/) override {
    constexpr int kNowhere = -(1 << 20);
    nb::list items;
    const auto count =
        form.parts.empty() || trial_.only_type == -1 ? 0 : std::max(unknown_length(), std::ssize(form.parts));
    for (std::int64_t index = 0; index < count; ++index) {
      const ValueForm& item = form.parts[trial_.only_type.value_or(index) % form.parts.size()];
      items.append(make(item, kNowhere));
    }
    return items;
  }

  const std::vector<SampleWord>& words_;
  Trial trial_;
  int filling_;
  std::int64_t kept_ = 4;
  std::set<std::int64_t> large_;
  int floats_ = 0;
  int integers_ = 0;
};

std::vector<int> order_in_memory(nb::handle array) {
  const npy_intp* strides = PyArray_STRIDES(as_numpy(array));
  const npy_intp* lengths = PyArray_DIMS(as_numpy(array));
  std::vector<int> axes(PyArray_NDIM(as_numpy(array)));
  std::iota(axes.begin(), axes.end(), 0);
  const auto is_broadcast = [&](int axis) { return strides[axis] == 0 && lengths[axis] > 1; };
  if (PyArray_IS_C_CONTIGUOUS(as_numpy(array)) == 0 && std::ranges::none_of(axes, is_broadcast))
    std::ranges::stable_sort(axes, std::greater(), [&](int axis) {
      return std::pair(lengths[axis] == 1, std::abs(strides[axis]));
    });
  std::vector<int> order(axes.size());
  for (std::size_t place = 0; place < axes.size(); ++place)
    order[axes[place]] = static_cast<int>(axes.size() - place);
  return order;
}

std::optional<ValueForm> form_of(nb::handle object) {
  const Value value = classify_operand(nb::borrow(object));
  if (value.kind == Value::Kind::None) return ValueForm{};
  if (value.kind == Value::Kind::Number || value.kind == Value::Kind::Complex)
    return ValueForm{Form::Number, value.type};
  if (value.kind == Value::Kind::Array && value.device_array == nullptr)
    return ValueForm{.kind = Form::Array, .type = value.type, .order = order_in_memory(object)};
  if (PyArray_DescrCheck(object.ptr())) {
    const std::optional<DType> dtype = dtype_of(*reinterpret_cast<PyArray_Descr*>(object.ptr()));
    return dtype ? std::optional(ValueForm{Form::DType, {*dtype}}) : std::nullopt;
  }
  if (!PyTuple_Check(object.ptr()) && !PyList_CheckExact(object.ptr())) return std::nullopt;
  ValueForm form{PyTuple_Check(object.ptr()) ? Form::Tuple : Form::List};
  for (const nb::handle name : nb::getattr(object, "_fields", nb::tuple()))
    form.fields.push_back(to_string(name));
  for (const nb::handle item : object) {
    std::optional<ValueForm> part = form_of(item);
    if (!part) return std::nullopt;
    form.parts.push_back(std::move(*part));
  }
  return form;
}

nb::object try_on_samples(const abi::HostCall& call, SampleMaker samples) {
  const PythonCall sample = samples.call_in(call);
  return bridge().module.attr("try_call")(to_str(call.arguments[0].text), sample.function, sample.args,
                                          sample.kwargs);
}

void add_forms_for_odd_cases(const abi::HostCall& call, const Reached& reached,
                             const std::vector<SampleWord>& words, Trial trial,
                             std::vector<ValueForm>& forms) {
  std::size_t most_types = 0;
  for (const ValueForm& argument : call.arguments)
    most_types = std::max(most_types, argument.kind == Form::Object ? argument.parts.size() : 0);
  std::vector<Trial> odd_trials;
  for (int type = -1; std::cmp_less(type, most_types > 1 ? most_types : 0); ++type)
    odd_trials.emplace_back(trial).only_type = type;
  if (call.arguments[0].text.ends_with(".squeeze")) odd_trials.emplace_back(trial).length = 1;
  for (const Trial& odd : odd_trials) {
    try {
      const std::optional<ValueForm> form =
          form_of(try_on_samples(call, {reached, words, odd, 0}).attr("result"));
      if (form && std::ranges::count(forms, *form) == 0) forms.push_back(*form);
    } catch (const nb::python_error& error) {
      // So will the call itself, for such operands.
      if (!error.matches(PyExc_Exception)) throw;
    }
  }
}

}  // namespace

const abi::LaunchFacts& LivePrograms::facts() {
  if (!placed_ || facts_.arguments.size() != environment_.arguments().size()) {
    arguments_ = std::make_unique<LaunchArguments>(environment_.arguments());
    placed_ = std::make_unique<runtime::PlacedArguments>(arguments_->all());
    facts_ = placed_->facts;
  }
  return facts_;
}

std::vector<ValueForm> LivePrograms::items_of_list(int handle) {
  const Reached reached = environment_.reached();
  std::vector<ValueForm> forms;
  for (const nb::handle item : reached[handle]) {
    const bool is_holder = PyList_Check(item.ptr()) || PyArray_Check(item.ptr());
    ValueForm form = is_holder ? ValueForm{} : form_of(item).value_or(ValueForm{});
    if (std::ranges::count(forms, form) == 0) forms.push_back(std::move(form));
  }
  return forms;
}

std::optional<std::string> LivePrograms::predict(abi::HostCall& call, const std::vector<SampleWord>& words,
                                                 bool with_odd_cases) {
  constexpr Trial kTrials[] = {{true, 0, 1},       {true, -1, 1},      {true, 3, 0},  {true, 2, 1},
                               {true, 1, 0},       {true, 0, -1},      {false, 0, 1}, {false, 2, 0},
                               {true, 3, 1, true}, {true, 3, -1, true}};
  constexpr int kFillings = 4;
  const Reached reached = environment_.reached();
  std::vector<ValueForm> forms;
  std::string obstacle;
  for (const Trial& trial : kTrials) {
    // The data decide whether some results are complex.
    for (int filling = 0; filling < kFillings; ++filling) {
      nb::object outcome;
      try {
        outcome = try_on_samples(call, {reached, words, trial, filling});
      } catch (const nb::python_error& error) {
        if (!error.matches(PyExc_Exception)) throw;
        if (obstacle.empty() || (!trial.shrinks && trial.length == 0))
          obstacle = to_string(nb::str(error.value()));
        continue;
      }
      const nb::object result = outcome.attr("result");
      const std::optional<ValueForm> form = form_of(result);
      if (!form)
        return fmt::format("it gives a {}, and only numbers, arrays and tuples of them can be used",
                           Py_TYPE(result.ptr())->tp_name);
      if (std::ranges::count(forms, *form) == 0) forms.push_back(*form);
      call.writes = call.writes || nb::cast<bool>(outcome.attr("writes"));
      call.is_pure = nb::cast<bool>(outcome.attr("is_pure")) && !call.writes;
      if (nb::cast<bool>(outcome.attr("shares"))) call.sharing = abi::HostCall::Sharing::Arguments;
      if (!nb::cast<bool>(outcome.attr("depends_on_data"))) break;
    }
    if (forms.empty()) continue;
    if (with_odd_cases) add_forms_for_odd_cases(call, reached, words, trial, forms);
    call.result = forms.size() == 1 ? forms[0] : ValueForm{.kind = Form::Choice, .parts = std::move(forms)};
    return std::nullopt;
  }
  return obstacle;
}

}  // namespace pyker::python
