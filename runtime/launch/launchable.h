// The path from a call to a device, which kernels compiled just in time and packaged ones share.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "runtime/fallback.h"
#include "runtime/launch.h"

namespace pyker::runtime {

class Tuner;

/// An entry point, and the program that holds it, for one device.
struct Implementation {
  std::shared_ptr<const abi::EntryPoint> entry_point;
  std::shared_ptr<const std::string> source;
  /// What the native device builds in its place; null if only OpenCL can run it.
  std::shared_ptr<const std::string> llvm_ir;
  /// The file that the source came from, if any.
  std::string file;
  /// As in Variant.
  std::vector<abi::Formula> missed;
  std::vector<std::string> decisions;
  std::string needless_doubles;
  /// Null until the first launch.
  std::atomic<const KernelFunction*> function{nullptr};
  /// Null if there is nothing to try in its place.
  std::shared_ptr<Tuner> tuner;
  /// Keeps `function` built. Only the thread that sets that touches this.
  std::shared_ptr<const KernelFunction> owner;
};

struct Call {
  std::span<const LaunchArgument> arguments;
  WorkSizes sizes;
  /// To try in turn.
  std::span<const Device* const> devices;
  /// What messages call it, if not by the kernel's name.
  std::string_view subject;
};

/// What a call would do.
struct Preview {
  const Device* device = nullptr;
  /// Why each device before it was passed over.
  std::vector<std::string> obstacles;
  const Implementation* implementation = nullptr;
  WorkSizes launched;
};

/// A kernel for one combination of argument types. Threads may share it.
class Launchable {
 public:
  virtual ~Launchable() = default;

  virtual const std::string& name() const = 0;
  virtual const abi::Signature& signature() const = 0;

  /// Runs the call on the first device that is able to, and returns that device. If that is the host,
  /// nothing has run: only the caller has the Python function.
  const Device& launch(const Call& call);

  /// Builds, copies and launches nothing. On the host, it shows the plain translation.
  Preview preview(const Call& call);

 protected:
  using Implementations = std::vector<std::unique_ptr<Implementation>>;

  /// One of `known`, which holds those for this device and rank, after adding to it if need be. The choice
  /// may depend only on the guards and `missed` of those in it.
  virtual Implementation& choose(Implementations& known, const Device& device,
                                 const abi::LaunchFacts& facts) = 0;

  /// What runs such a launch in its place. It has the same signature, and lives as long. Throws if the
  /// launch is refused.
  virtual Launchable& form_for(const abi::LaunchFacts& /*facts*/) { return *this; }

 private:
  /// The last choice for one device and rank, and all that it depended on.
  struct Choices {
    Implementations known;
    Implementation* last = nullptr;
    std::vector<abi::Formula> inputs;
    std::vector<abi::Scalar> last_values;
  };

  /// These two pass OpenCL C from a native device to `opencl_device_for` it.
  const Device& launch_on(const Device& device, const Call& call, Fallback& fallback);
  Preview preview_on(const Device& device, const Call& call, const Fallback& fallback);
  Implementation& implementation_for(const Device& device, const abi::LaunchFacts& facts);

  std::atomic<bool> has_warned_of_doubles_{false};
  std::mutex mutex_;
  std::map<std::pair<const Device*, int>, Choices> choices_;
};

/// The private variable PYKER_TUNE lets tests run every target's variants on any OpenCL device.
abi::Target target_for(const Device& device);

bool all_hold(const std::vector<abi::Formula>& conditions, const abi::LaunchFacts& facts);

}  // namespace pyker::runtime
