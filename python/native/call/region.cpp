// The parallel loops of offloaded functions.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "frontend/diagnostic.h"
#include "python/native/bindings.h"
#include "python/native/call/loop_bounds.h"
#include "python/native/call/loop_results.h"
#include "python/native/call/message_log.h"
#include "python/native/call/ready_loop.h"
#include "python/native/reflect/function_source.h"

namespace pyker::python {
namespace {

constexpr char kInOrder = 'o';

/// For each device with memory of its own, the work below which even its launch takes longer than the CPU.
std::map<const runtime::Device*, double>& least_work() {
  static auto& known = *new std::map<const runtime::Device*, double>;
  return known;
}

/// The devices for a loop that needs neither the cost model nor resident arrays; else none.
runtime::DeviceList plain_devices(const ReadyLoop& ready, bool keeps_arrays) {
  runtime::DeviceList devices = ready.choice().devices;
  if (devices.front()->shares_host_memory) return devices;
  if (!ready.is_free() || devices.size() == 1)
    return keeps_arrays && ready.has_host_arrays() ? runtime::DeviceList() : devices;
  const auto found = least_work().find(devices.front());
  if (found == least_work().end() || ready.work() >= found->second) return {};
  return runtime::DeviceList(std::ranges::find_if(devices, &runtime::Device::shares_host_memory),
                             devices.end());
}

/// One loop of a code object. It keeps no function alive.
class Region {
 public:
  Region(nb::handle function, int line)
      : outline_(frontend::outline_loop(source_of(function, {}), line)),
        subject_(fmt::format("the loop at {}:{}", outline_.source.module->file->path, line)) {
    for (const auto& input : outline_.inputs) names_.push_back(input.first);
    for (const frontend::Carried& each : outline_.carried) {
      const auto place = std::ranges::find(names_, each.name);
      if (place != names_.end()) carried_.emplace_back(interned(each.name), place - names_.begin());
    }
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
    Values parameters;
    for (const nb::handle value : values)
      parameters.push_back(value.is(unset) ? Value() : classify(nb::borrow(value)));
    std::string_view bound_marks = marks.c_str();
    const bool in_order = bound_marks.ends_with(kInOrder);
    bound_marks.remove_suffix(in_order ? 1 : 0);
    runtime::Extents extents;
    for (const nb::handle count : counts) extents.values.at(extents.rank++) = nb::cast<std::int64_t>(count);
    runtime::check_work_sizes({extents}, false, outline_.name);
    Values arguments;
    try {
      auto entry =
          specialise(function, parameters, bound_marks, in_force(explicit_mask, explicit_bits), arguments);
      DeviceChoice choice = choose_devices(device, arguments);
      if (!choice.devices.front()->runs_compiled_code) return on_host(choice, extents);
      return nb::cast(
          new ReadyLoop(std::move(entry), Values(arguments), std::move(choice), extents, subject_, in_order),
          nb::rv_policy::take_ownership);
    } catch (const frontend::CompileError&) {
      // The host runs any Python, and in order.
      const DeviceChoice choice = choose_devices(device, arguments.empty() ? parameters : arguments);
      if (choice.devices.front()->runs_compiled_code) throw;
      return on_host(choice, extents);
    }
  }

  /// The usual run of a loop, with no Python: it gives what pyker._offload.call.Call.run does. For any other,
  /// and for most that raise before they start, it does nothing and gives None. `resident` is None unless the
  /// function keeps arrays on a device.
  nb::object run(nb::handle function, const nb::tuple& options, nb::handle resident, const char* marks,
                 const nb::tuple& request, const nb::tuple& inputs) {
    const std::optional<LoopBounds> bounds = read_bounds(request[0], request[1], marks);
    if (!bounds || (!resident.is_none() && nb::len(resident) > 0) || is_running_as_python())
      return nb::none();
    if (const auto named = named_devices({}); named && !named->devices.front()->runs_compiled_code)
      return nb::none();
    Values parameters;
    for (const nb::handle input : inputs) {
      const Value& value = parameters.emplace_back(classify_operand(nb::borrow(input)));
      if (value.device_array != nullptr && value.device_array->is_scalar) return nb::none();
    }
    Starts starts;
    for (const auto& [name, place] : carried_) {
      if (parameters[place].kind != Value::Kind::Number) return nb::none();
      starts.emplace_back(name, parameters[place].object);
    }
    for (const std::int64_t bound : bounds->numbers) parameters.push_back(classify_operand(nb::int_(bound)));
    std::optional<ReadyLoop> ready;
    try {
      Values arguments;
      auto entry =
          specialise(function, parameters, bounds->marks,
                     in_force(nb::cast<OptionBits>(options[0]), nb::cast<OptionBits>(options[1])), arguments);
      DeviceChoice choice = choose_devices({}, arguments);
      if (!std::ranges::all_of(choice.devices, &runtime::Device::runs_compiled_code)) return nb::none();
      ready.emplace(std::move(entry), std::move(arguments), std::move(choice), bounds->counts, subject_,
                    false);
    } catch (const frontend::CompileError&) {
      return nb::none();
    }
    if (!reader_ || reader_->form != ready->form()) reader_ = std::make_shared<ResultReader>(ready->form());
    const std::shared_ptr<ResultReader> reader = reader_;
    const runtime::DeviceList devices = plain_devices(*ready, !resident.is_none());
    if (devices.empty() || reader->may_need_order) return nb::none();
    nb::object last;
    const jit::Region::Outcome outcome = ready->launch(devices, last);
    nb::dict results = reader->read(outcome.totals, last, starts);
    static const nb::handle counter = interned(".counter").release();
    results[counter] = bounds->last;
    return results;
  }

 private:
  static nb::object on_host(const DeviceChoice& choice, const runtime::Extents& extents) {
    record_use_of_host(choice, extents);
    return nb::none();
  }

  /// All that depends on the marks of the bounds.
  struct Naming {
    std::string marks;
    std::vector<std::string> names;
  };

  const Naming& naming_for(std::string_view bound_marks) {
    if (const auto found = namings_.find(bound_marks); found != namings_.end()) return found->second;
    Naming naming{std::string(names_.size(), kLoopInput).append(bound_marks), names_};
    for (std::size_t place = 0; place < bound_marks.size(); ++place) {
      naming.names.push_back(bound_marks.back() == kLoopLength ? fmt::format("length{}", place)
                             : place == 0                      ? "start"
                                                               : "step");
    }
    return namings_.emplace(bound_marks, std::move(naming)).first->second;
  }

  std::shared_ptr<const Specialisation> specialise(nb::handle function, const Values& parameters,
                                                   std::string_view bound_marks, OptionBits options,
                                                   Values& arguments) {
    const auto compile = [this](Specialisation& entry, LiveEnvironment& environment, const auto& objects) {
      const auto first_bound = objects.begin() + std::ssize(outline_.inputs);
      const frontend::RegionArguments given{
          {objects.begin(), first_bound}, {first_bound, objects.end()}, entry.marks.back() == kLoopLength};
      const frontend::Options chosen = options_from(entry.options);
      entry.region = std::make_shared<jit::Region>(
          frontend::lower_region(environment, LiveEnvironment::kKernel, outline_, given, chosen), chosen);
    };
    const Naming& naming = naming_for(bound_marks);
    return specialisations_.find(
        {function, outline_.name, naming.names, naming.marks, options, parameters, compile}, arguments);
  }

  frontend::Outline outline_;
  std::string subject_;
  std::vector<std::string> names_;
  /// Each carried name, and its place among the inputs.
  std::vector<std::pair<nb::object, std::size_t>> carried_;
  std::map<std::string, Naming, std::less<>> namings_;
  /// For the form that ran last.
  std::shared_ptr<ResultReader> reader_;
  Specialisations specialisations_;
};

}  // namespace

void bind_region(nb::module_& module) {
  bind_ready_loop(module);
  module.def("set_least_work",
             [](const runtime::Device& device, double work) { least_work()[&device] = work; });
  nb::class_<Region>(module, "Region")
      .def(nb::init<nb::handle, int>())
      .def_prop_ro("inputs", &Region::inputs)
      .def_prop_ro("outputs", &Region::outputs)
      .def_prop_ro("carried", &Region::carried)
      .def_prop_ro("is_conditional", &Region::is_conditional)
      .def("run", &Region::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("prepare", &Region::prepare, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace pyker::python
