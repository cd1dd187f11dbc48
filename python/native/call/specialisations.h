// The compiled forms of one code object, which all kernels made from it share.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontend/fused.h"
#include "jit/program/program.h"
#include "jit/region.h"
#include "python/native/reflect/live_environment.h"

namespace pyker::python {

/// The bits that pyker._base.options gives for frontend::Options.
using OptionBits = unsigned;
inline constexpr OptionBits kTaskBit = 1 << 6;
inline constexpr OptionBits kProgramBit = 1U << 31;

frontend::Options options_from(OptionBits bits);
/// What `pk.config` has set, unless `explicit_mask` marks it as given by the decorator.
OptionBits in_force(OptionBits explicit_mask, OptionBits explicit_bits);

/// One compiled form, and what must be true of a call that uses it.
struct Specialisation {
  OptionBits options;
  std::string marks;
  Trace trace;
  std::vector<Guard> guards;
  /// The arguments that the trace does not give, such as the log.
  std::vector<int> gaps;
  /// One of these.
  std::shared_ptr<jit::TunedKernel> kernel;
  std::shared_ptr<jit::Region> region;
  std::shared_ptr<jit::Program> program;
  frontend::ResultTypes result_types;
  bool uses_pyker_numpy = false;
};

/// All that a call's specialisation depends on, besides what can be reached from the function.
struct Request {
  nb::handle function;
  const std::string& kernel_name;
  std::span<const std::string> parameter_names;
  /// As Parameters::marks; then any other bytes that `compile` depends on.
  const std::string& marks;
  OptionBits options;
  std::span<const Value> parameters;
  /// Fills in the compiled form, given an object for each parameter.
  std::function<void(Specialisation&, LiveEnvironment&, const std::vector<frontend::Object>&)> compile;
  /// How many of the launch's first arguments the caller makes itself.
  std::size_t own_arguments = 0;
  /// If it is set, it has the last word on a form, given the launch's arguments. It is asked about a new one
  /// too.
  std::function<bool(const Specialisation&, const Values&)> accepts;
  /// Filled in, unless it is null.
  Reached* reached = nullptr;
};

/// Guarded by the GIL.
class Specialisations {
 public:
  /// Compiles if need be, and fills `arguments` with those of the launch. The gaps are Missing.
  std::shared_ptr<const Specialisation> find(const Request& request, Values& arguments);

 private:
  std::shared_ptr<const Specialisation> compile(const Request& request, Values& arguments);

  /// The most recently used first.
  std::vector<std::shared_ptr<const Specialisation>> entries_;
  NumberHistory history_;
};

}  // namespace pyker::python
