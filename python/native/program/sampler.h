// Single random numbers from NumPy's own C functions, which take a hundredth of the time of its methods, and
// from Python's generator.
#pragma once

#include "abi/host_program.h"
#include "python/native/bridge.h"

namespace pyker::python {

/// For one call that has the shortcut Draw.
class Sampler {
 public:
  /// `generator` is None for the module's own.
  Sampler(const abi::HostCall& call, nb::handle generator);

  /// Leaves the number in `words`. Gives false, and draws nothing, where only NumPy's method will do.
  bool try_draw(std::int64_t* words) const;

 private:
  /// As in pyker._jit.samplers.Parameters.
  enum class Parameters : std::uint8_t { None, Scale, MeanAndScale, Interval, MaskedIntegers, Integers };

  template <typename Result, typename... Arguments>
  Result draw(Arguments... arguments) const;
  bool try_draw_in_python(std::int64_t* words) const;
  bool try_draw_under_lock(std::int64_t* words) const;

  std::span<const abi::ValueForm> given_;
  Parameters parameters_ = Parameters::None;
  void* function_ = nullptr;
  void* state_ = nullptr;
  /// The methods of the bit generator's lock, and the object that holds its state.
  nb::object acquire_;
  nb::object release_;
  nb::object owner_;
  /// `random.random` or `random.getrandbits`.
  nb::object python_method_;
};

}  // namespace pyker::python
