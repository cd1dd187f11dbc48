#include "python/native/program/sampler.h"

#include <bit>
#include <cmath>

namespace pyker::python {

using abi::DType;

Sampler::Sampler(const abi::HostCall& call, nb::handle generator)
    : given_(std::span(call.arguments).subspan(generator.is_none() ? 1 : 2)) {
  if (const std::string& name = call.arguments[0].text;
      name == "random.random" || name == "random.getrandbits") {
    python_method_ = bridge().module.attr("library_object")(to_str(name), false);
    return;
  }
  if (call.arguments[0].text.starts_with("random.")) return;
  const auto is_integer = [](const abi::ValueForm& form) { return form.type.dtype == DType::Int64; };
  const nb::object found = bridge().module.attr("find_sampler")(
      to_str(call.arguments[0].text), generator, given_.size(), std::ranges::all_of(given_, is_integer));
  if (found.is_none()) return;
  parameters_ = static_cast<Parameters>(nb::cast<int>(found[0]));
  function_ = PyLong_AsVoidPtr(found[1].ptr());
  owner_ = found[2];
  state_ = PyCapsule_GetPointer(owner_.attr("capsule").ptr(), "BitGenerator");
  if (state_ == nullptr) throw nb::python_error();
  acquire_ = owner_.attr("lock").attr("acquire");
  release_ = owner_.attr("lock").attr("release");
}

template <typename Result, typename... Arguments>
Result Sampler::draw(Arguments... arguments) const {
  return reinterpret_cast<Result (*)(void*, Arguments...)>(function_)(state_, arguments...);
}

bool Sampler::try_draw_in_python(std::int64_t* words) const {
  constexpr std::int64_t kMostBits = 63;
  if (given_.empty()) {
    words[0] = std::bit_cast<std::int64_t>(nb::cast<double>(python_method_()));
    return true;
  }
  if (given_[0].type.dtype != DType::Int64 || words[0] < 0 || words[0] > kMostBits) return false;
  words[0] = nb::cast<std::int64_t>(python_method_(words[0]));
  return true;
}

bool Sampler::try_draw(std::int64_t* words) const {
  if (python_method_.is_valid()) return try_draw_in_python(words);
  if (function_ == nullptr) return false;
  acquire_();
  const bool has_drawn = try_draw_under_lock(words);
  release_();
  return has_drawn;
}

bool Sampler::try_draw_under_lock(std::int64_t* words) const {
  const auto real = [&](std::size_t place, double otherwise) {
    return place < given_.size() ? abi::Scalar::load(words + place, given_[place].type.dtype).as_real()
                                 : otherwise;
  };
  const auto is_scale = [](double scale) { return std::isfinite(scale) && !std::signbit(scale); };
  double number = 0;
  switch (parameters_) {
    case Parameters::None: number = draw<double>(); break;
    case Parameters::Scale:
      if (!is_scale(real(0, 1))) return false;
      number = draw<double>(real(0, 1));
      break;
    case Parameters::MeanAndScale:
    case Parameters::Interval: {
      const double scale = real(1, 1) - (parameters_ == Parameters::Interval ? real(0, 0) : 0);
      if (!is_scale(scale)) return false;
      number = draw<double>(real(0, 0), scale);
      break;
    }
    case Parameters::MaskedIntegers:
    case Parameters::Integers: {
      const std::int64_t low = given_.size() > 1 ? words[0] : 0;
      const std::int64_t high = words[given_.size() - 1];
      if (low >= high) return false;
      const auto offset = static_cast<std::uint64_t>(low);
      draw<void>(offset, static_cast<std::uint64_t>(high) - offset - 1, std::intptr_t{1},
                 parameters_ == Parameters::MaskedIntegers, words);
      return true;
    }
  }
  words[0] = std::bit_cast<std::int64_t>(number);
  return true;
}

}  // namespace pyker::python
