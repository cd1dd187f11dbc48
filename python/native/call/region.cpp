// The parallel loops of offloaded functions.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "frontend/diagnostic.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/loop_reads.h"
#include "python/native/call/message_log.h"
#include "python/native/call/preview.h"
#include "python/native/call/specialisations.h"
#include "python/native/reflect/function_source.h"
#include "runtime/launch/message_log.h"

namespace pyker::python {
namespace {

constexpr char kInOrder = 'o';

/// One run of a loop, which has been found free of races.
class ReadyLoop {
 public:
  ReadyLoop(std::shared_ptr<const Specialisation> entry, std::vector<Value> arguments, DeviceChoice choice,
            const runtime::Extents& counts, std::string subject, bool in_order)
      : entry_(std::move(entry)),
        arguments_(std::move(arguments)),
        choice_(std::move(choice)),
        subject_(std::move(subject)) {
    plan_ = entry_->region->plan(LaunchArguments(arguments_).all(), counts);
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

  nb::list devices() const { return to_list(choice_.devices); }
  bool is_free() const { return choice_.reason == DeviceChoice::Reason::Default; }
  double work() const { return plan_.dependences->work; }

  /// The place of each array that is used, the array, and whether it is written.
  nb::list arrays() const {
    nb::list found;
    for (std::size_t index = 0; index < plan_.form->given; ++index) {
      const abi::Argument& use = signature().arguments[index];
      if (arguments_[index].kind == Value::Kind::Array && (use.read || use.written))
        found.append(nb::make_tuple(index, arguments_[index].object, use.written));
    }
    return found;
  }

  /// Whether running any part of it once more changes nothing.
  bool is_repeatable() const {
    const auto is_updated = [](const abi::Argument& use) { return use.read && use.written; };
    const auto& uses = signature().arguments;
    for (std::size_t index = 0; index < plan_.form->given; ++index) {
      if (arguments_[index].kind == Value::Kind::Array && is_updated(uses[index])) return false;
    }
    return plan_.dependences->overlaps.empty() && !prints();
  }

  /// Raises what its launch would pass on from the launches that made its inputs.
  void raise_earlier_errors() const {
    for (std::size_t index = 0; index < plan_.form->given; ++index) {
      const runtime::Array* array = arguments_[index].device_array;
      if (array == nullptr || !signature().arguments[index].read) continue;
      array->storage->materialise();
      runtime::raise_pending(array->storage->errors(), nullptr);
    }
  }

  nb::list routes(nb::handle function, const nb::tuple& values) const {
    return routes_taken(entry_->trace, function, values);
  }

  /// With `stand_ins` for some arrays, by place, it waits as it would have for those. Gives None if it is
  /// left to the host; else the description of the results, the totals, and what the last iteration left.
  nb::object launch(const nb::list& devices, const nb::dict& stand_ins) {
    std::vector<Value> arguments = arguments_;
    for (const auto& [place, array] : stand_ins)
      arguments.at(nb::cast<std::size_t>(place)) = classify(nb::borrow(array));
    LaunchArguments passed(arguments);
    jit::Region::Outcome outcome;
    const nb::object last = launch_with_log(signature(), passed.all(), entry_->trace, [&] {
      outcome = jit::Region::run(plan_, passed.all(), to_devices(devices), subject_);
    });
    set_last_device(*outcome.device);
    if (!outcome.device->runs_compiled_code) return nb::none();
    for (const auto& [place, array] : stand_ins)
      runtime::raise_pending(nb::cast<const runtime::Array&>(array).storage->errors(), nullptr);
    return nb::make_tuple(to_str(plan_.form->results),
                          nb::bytes(outcome.totals.data(), 8 * outcome.totals.size()), last);
  }

  nb::dict preview(const nb::list& devices) {
    std::vector<Value> arguments = arguments_;
    stand_in_for_log(signature().log, arguments);
    nb::dict fields =
        describe_preview(jit::Region::preview(plan_, LaunchArguments(arguments).all(), to_devices(devices)),
                         signature(), plan_.sizes, explain(choice_.reason));
    fields["decisions"] = to_list(plan_.dependences->decisions) + fields["decisions"];
    return fields;
  }

  nb::str results() const { return to_str(plan_.form->results); }

 private:
  const abi::Signature& signature() const { return plan_.form->kernel->signature(); }

  bool prints() const { return runtime::prints(signature().log); }

  std::shared_ptr<const Specialisation> entry_;
  std::vector<Value> arguments_;
  DeviceChoice choice_;
  std::string subject_;
  jit::Region::Plan plan_;
};

/// One loop of a code object. It keeps no function alive.
class Region {
 public:
  Region(nb::handle function, int line)
      : outline_(frontend::outline_loop(source_of(function, {}), line)),
        subject_(fmt::format("the loop at {}:{}", outline_.source.module->file->path, line)) {
    for (const auto& input : outline_.inputs) names_.push_back(input.first);
  }

  nb::list inputs() const { return to_list(names_); }

  nb::list outputs() const {
    std::vector<std::string> names = outline_.kept;
    for (const frontend::Carried& carried : outline_.carried) {
      names.push_back(carried.name);
      names.insert(names.end(), carried.companions.begin(), carried.companions.end());
    }
    return to_list(names);
  }

  /// Each carried name, and whether the loop assigns to it.
  nb::dict carried() const {
    nb::dict names;
    for (const frontend::Carried& each : outline_.carried) names[to_str(each.name)] = each.is_assigned;
    return names;
  }

  /// Whether some of its code runs or not according to a reduction's value so far.
  bool is_conditional() const {
    return std::ranges::any_of(outline_.carried,
                               [](const auto& each) { return !each.conditional_spans.empty(); });
  }

  /// `values` are the inputs, with `unset` for any that is, and then the bounds. `marks` has a letter for
  /// each bound: 'c' for a constant, ' ' for another start or step, 'n' for a length. A last 'o' asks for the
  /// iterations in order. Gives None if the host is first.
  nb::object prepare(nb::handle function, const nb::tuple& values, nb::handle unset, const nb::str& marks,
                     const nb::tuple& counts, nb::handle device, OptionBits explicit_mask,
                     OptionBits explicit_bits) {
    if (const auto named = named_devices(device); named && !named->devices.front()->runs_compiled_code)
      return on_host(*named, {});
    std::vector<Value> parameters;
    for (const nb::handle value : values)
      parameters.push_back(value.is(unset) ? Value() : classify(nb::borrow(value)));
    std::string all_marks = std::string(names_.size(), kLoopInput) + marks.c_str();
    const bool in_order = all_marks.ends_with(kInOrder);
    if (in_order) all_marks.pop_back();
    std::vector<std::string> names = names_;
    while (names.size() < all_marks.size()) {
      const std::size_t place = names.size() - names_.size();
      names.push_back(all_marks.back() == kLoopLength ? fmt::format("length{}", place)
                      : place == 0                    ? "start"
                                                      : "step");
    }
    runtime::Extents extents;
    for (const nb::handle count : counts) extents.values.at(extents.rank++) = nb::cast<std::int64_t>(count);
    runtime::check_work_sizes({extents}, false, outline_.name);

    const auto compile = [this](Specialisation& entry, LiveEnvironment& environment, const auto& objects) {
      const auto first_bound = objects.begin() + std::ssize(outline_.inputs);
      const frontend::RegionArguments given{
          {objects.begin(), first_bound}, {first_bound, objects.end()}, entry.marks.back() == kLoopLength};
      const frontend::Options options = options_from(entry.options);
      entry.region = std::make_shared<jit::Region>(
          frontend::lower_region(environment, LiveEnvironment::kKernel, outline_, given, options), options);
    };
    std::vector<Value> arguments;
    try {
      auto entry = specialisations_.find({function, outline_.name, names, all_marks,
                                          in_force(explicit_mask, explicit_bits), parameters, compile},
                                         arguments);
      DeviceChoice choice = choose_devices(device, arguments);
      if (!choice.devices.front()->runs_compiled_code) return on_host(choice, extents);
      return nb::cast(ReadyLoop(std::move(entry), arguments, std::move(choice), extents, subject_, in_order));
    } catch (const frontend::CompileError&) {
      // The host runs any Python, and in order.
      const DeviceChoice choice = choose_devices(device, arguments.empty() ? parameters : arguments);
      if (choice.devices.front()->runs_compiled_code) throw;
      return on_host(choice, extents);
    }
  }

 private:
  static nb::object on_host(const DeviceChoice& choice, const runtime::Extents& extents) {
    record_use_of_host(choice, extents);
    return nb::none();
  }

  frontend::Outline outline_;
  std::string subject_;
  std::vector<std::string> names_;
  Specialisations specialisations_;
};

}  // namespace

void bind_region(nb::module_& module) {
  nb::class_<ReadyLoop>(module, "ReadyLoop")
      .def_prop_ro("devices", &ReadyLoop::devices)
      .def_prop_ro("is_free", &ReadyLoop::is_free)
      .def_prop_ro("work", &ReadyLoop::work)
      .def_prop_ro("results", &ReadyLoop::results)
      .def_prop_ro("is_repeatable", &ReadyLoop::is_repeatable)
      .def("raise_earlier_errors", &ReadyLoop::raise_earlier_errors)
      .def("routes", &ReadyLoop::routes)
      .def("arrays", &ReadyLoop::arrays)
      .def("launch", &ReadyLoop::launch)
      .def("preview", &ReadyLoop::preview);
  nb::class_<Region>(module, "Region")
      .def(nb::init<nb::handle, int>())
      .def_prop_ro("inputs", &Region::inputs)
      .def_prop_ro("outputs", &Region::outputs)
      .def_prop_ro("carried", &Region::carried)
      .def_prop_ro("is_conditional", &Region::is_conditional)
      .def("prepare", &Region::prepare, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace pyker::python
