#include "python/native/call/ready_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "python/native/call/loop_reads.h"
#include "python/native/call/message_log.h"
#include "python/native/call/preview.h"
#include "runtime/launch/message_log.h"

namespace pyker::python {

ReadyLoop::ReadyLoop(std::shared_ptr<const Specialisation> entry, Values&& arguments, DeviceChoice choice,
                     const runtime::Extents& counts, std::string_view subject, bool in_order)
    : entry_(std::move(entry)),
      arguments_(std::move(arguments)),
      passed_(arguments_),
      choice_(std::move(choice)),
      subject_(subject),
      plan_(entry_->region->plan(passed_.all(), counts)) {
  // What is printed cannot be taken back for a second run.
  if (!in_order && !prints()) return;
  if (auto serial = entry_->region->serial_plan(plan_, counts)) {
    plan_ = std::move(*serial);
  } else if (in_order) {
    throw std::overflow_error(fmt::format(
        "a product in {} may overflow or underflow midway, and the loop cannot run in order on a device: "
        "add up logarithms, or use range",
        subject_));
  }
}

bool ReadyLoop::prints() const { return runtime::prints(signature().log); }

bool ReadyLoop::has_host_arrays() const {
  return std::ranges::any_of(arguments_, [](const Value& value) {
    return value.kind == Value::Kind::Array && value.device_array == nullptr;
  });
}

nb::list ReadyLoop::arrays() const {
  nb::list found;
  for (std::size_t index = 0; index < plan_.form->given; ++index) {
    const abi::Argument& use = signature().arguments[index];
    if (arguments_[index].kind == Value::Kind::Array && (use.read || use.written))
      found.append(nb::make_tuple(index, arguments_[index].object, use.written));
  }
  return found;
}

bool ReadyLoop::is_repeatable() const {
  const auto is_updated = [](const abi::Argument& use) { return use.read && use.written; };
  const auto& uses = signature().arguments;
  for (std::size_t index = 0; index < plan_.form->given; ++index) {
    if (arguments_[index].kind == Value::Kind::Array && is_updated(uses[index])) return false;
  }
  return plan_.dependences->overlaps.empty() && !prints();
}

void ReadyLoop::raise_earlier_errors() const {
  for (std::size_t index = 0; index < plan_.form->given; ++index) {
    const runtime::Array* array = arguments_[index].device_array;
    if (array == nullptr || !signature().arguments[index].read) continue;
    array->storage->materialise();
    runtime::raise_pending(array->storage->errors(), nullptr);
  }
}

nb::list ReadyLoop::routes(nb::handle function, const nb::tuple& values) const {
  return routes_taken(entry_->trace, function, values);
}

jit::Region::Outcome ReadyLoop::run(LaunchArguments& passed, const runtime::DeviceList& devices,
                                    nb::object& last) {
  jit::Region::Outcome outcome;
  const auto launch = [&] { outcome = jit::Region::run(plan_, passed.all(), devices, subject_); };
  last = launch_with_log(signature(), passed.all(), entry_->trace, std::cref(launch));
  set_last_device(*outcome.device);
  return outcome;
}

jit::Region::Outcome ReadyLoop::launch(const runtime::DeviceList& devices, nb::object& last) {
  return run(passed_, devices, last);
}

nb::object ReadyLoop::launch_with(const nb::list& devices, const nb::dict& stand_ins) {
  Values arguments = arguments_;
  for (const auto& [place, array] : stand_ins)
    arguments[nb::cast<std::size_t>(place)] = classify(nb::borrow(array));
  LaunchArguments passed(arguments);
  nb::object last;
  const jit::Region::Outcome outcome = run(passed, to_devices(devices), last);
  if (!outcome.device->runs_compiled_code) return nb::none();
  for (const auto& [place, array] : stand_ins)
    runtime::raise_pending(nb::cast<const runtime::Array&>(array).storage->errors(), nullptr);
  return nb::make_tuple(to_str(plan_.form->results),
                        nb::bytes(outcome.totals.data(), 8 * outcome.totals.size()), last);
}

nb::dict ReadyLoop::preview(const nb::list& devices) {
  Values arguments = arguments_;
  stand_in_for_log(signature().log, arguments);
  nb::dict fields =
      describe_preview(jit::Region::preview(plan_, LaunchArguments(arguments).all(), to_devices(devices)),
                       signature(), plan_.sizes, explain(choice_.reason));
  fields["decisions"] = to_list(plan_.dependences->decisions) + fields["decisions"];
  return fields;
}

void bind_ready_loop(nb::module_& module) {
  nb::class_<ReadyLoop>(module, "ReadyLoop")
      .def_prop_ro("devices", [](const ReadyLoop& ready) { return to_list(ready.choice().devices); })
      .def_prop_ro("is_free", &ReadyLoop::is_free)
      .def_prop_ro("work", &ReadyLoop::work)
      .def_prop_ro("results", [](const ReadyLoop& ready) { return to_str(ready.form()->results); })
      .def_prop_ro("is_repeatable", &ReadyLoop::is_repeatable)
      .def("raise_earlier_errors", &ReadyLoop::raise_earlier_errors)
      .def("routes", &ReadyLoop::routes)
      .def("arrays", &ReadyLoop::arrays)
      .def("launch", &ReadyLoop::launch_with)
      .def("preview", &ReadyLoop::preview);
}

}  // namespace pyker::python
