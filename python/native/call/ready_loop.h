// One run of a parallel loop, which has been found free of races.
#pragma once

#include <memory>
#include <string_view>

#include "python/native/call/device_choice.h"
#include "python/native/call/specialisations.h"

namespace pyker::python {

class ReadyLoop {
 public:
  /// `subject` must outlive it.
  ReadyLoop(std::shared_ptr<const Specialisation> entry, Values&& arguments, DeviceChoice choice,
            const runtime::Extents& counts, std::string_view subject, bool in_order);

  const DeviceChoice& choice() const { return choice_; }
  bool is_free() const { return choice_.reason == DeviceChoice::Reason::Default; }
  double work() const { return plan_.dependences->work; }
  const std::shared_ptr<jit::Region::Form>& form() const { return plan_.form; }
  bool has_host_arrays() const;

  /// The place of each array that is used, the array, and whether it is written.
  nb::list arrays() const;
  /// Whether running any part of it once more changes nothing.
  bool is_repeatable() const;
  /// Raises what its launch would pass on from the launches that made its inputs.
  void raise_earlier_errors() const;
  nb::list routes(nb::handle function, const nb::tuple& values) const;

  /// Sets `last` to what the last iteration left.
  jit::Region::Outcome launch(const runtime::DeviceList& devices, nb::object& last);
  /// With `stand_ins` for some arrays, by place, it waits as it would have for those. Gives None if it is
  /// left to the host; else the description of the results, the totals, and what the last iteration left.
  nb::object launch_with(const nb::list& devices, const nb::dict& stand_ins);
  nb::dict preview(const nb::list& devices);

 private:
  const abi::Signature& signature() const { return plan_.form->kernel->signature(); }
  bool prints() const;
  jit::Region::Outcome run(LaunchArguments& passed, const runtime::DeviceList& devices, nb::object& last);

  std::shared_ptr<const Specialisation> entry_;
  Values arguments_;
  LaunchArguments passed_;
  DeviceChoice choice_;
  std::string_view subject_;
  jit::Region::Plan plan_;
};

void bind_ready_loop(nb::module_& module);

}  // namespace pyker::python
