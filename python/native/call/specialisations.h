// The compiled forms of one code object, which all kernels made from it share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jit/region.h"
#include "python/native/reflect/live_environment.h"

namespace pyker::python {

/// The bits that pyker._base.options gives for frontend::Options.
using OptionBits = unsigned;
inline constexpr OptionBits kTaskBit = 1 << 6;

frontend::Options options_from(OptionBits bits);
/// What `pk.config` has set, unless `explicit_mask` marks it as given by the decorator.
OptionBits in_force(OptionBits explicit_mask, OptionBits explicit_bits);

/// All that a call's specialisation depends on, besides what can be reached from the function.
struct Request {
  nb::handle function;
  const std::string& kernel_name;
  std::span<const std::string> parameter_names;
  /// As Parameters::marks.
  const std::string& marks;
  OptionBits options;
  std::span<const Value> parameters;
  /// For a parallel loop of the function.
  const frontend::Outline* outline = nullptr;
};

/// Guarded by the GIL.
class Specialisations {
 public:
  struct Entry {
    OptionBits options;
    std::string marks;
    Trace trace;
    /// Their inputs are numbered without the log.
    std::vector<Guard> guards;
    /// One or the other.
    std::shared_ptr<jit::TunedKernel> kernel;
    std::shared_ptr<jit::Region> region;
  };

  /// Compiles if need be, and fills `arguments` with those of the launch, apart from any log.
  std::shared_ptr<const Entry> find(const Request& request, std::vector<Value>& arguments);

 private:
  std::shared_ptr<const Entry> compile(const Request& request, std::vector<Value>& arguments);

  /// The most recently used first.
  std::vector<std::shared_ptr<const Entry>> entries_;
  NumberHistory history_;
};

}  // namespace pyker::python
