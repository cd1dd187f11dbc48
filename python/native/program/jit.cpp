// The call of a `@pk.jit` function.
#include <fmt/core.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "frontend/diagnostic.h"
#include "ir/builder.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/foreign_arrays.h"
#include "python/native/call/parameters.h"
#include "python/native/call/specialisations.h"
#include "python/native/program/hidden_arrays.h"
#include "python/native/program/interpreter.h"
#include "python/native/program/prediction.h"
#include "python/native/program/shared_attributes.h"
#include "runtime/errors.h"
#include "runtime/fallback.h"
#include "runtime/launch/pass_settings.h"
#include "runtime/launch/placed_arguments.h"
#include "runtime/native/backend.h"

namespace pyker::python {
namespace {

using Reason = DeviceChoice::Reason;

/// Sets a context variable for as long as it lives.
class ContextSetting {
 public:
  ContextSetting(nb::handle variable, nb::handle value)
      : variable_(variable), token_(checked(PyContextVar_Set(variable.ptr(), value.ptr()))) {}
  ContextSetting(const ContextSetting&) = delete;
  ContextSetting& operator=(const ContextSetting&) = delete;
  ~ContextSetting() { PyContextVar_Reset(variable_.ptr(), token_.ptr()); }

 private:
  nb::handle variable_;
  nb::object token_;
};

/// A call whose program is known.
struct Prepared {
  std::shared_ptr<const Specialisation> entry;
  Values arguments;
  Reached reached;
  std::optional<LaunchArguments> passed;
  std::optional<runtime::PlacedArguments> placed;

  bool passes_guards(const Specialisation& candidate, const Values& values) {
    placed.emplace(passed.emplace(values).all());
    return runtime::all_hold(candidate.program->typed().guards(), placed->facts);
  }

  double estimate(const abi::Formula& work) const { return abi::evaluate(work, placed->facts).as_real(); }

  bool gives_device_arrays() const {
    const auto is_array = [](const Value& argument) { return argument.kind == Value::Kind::Array; };
    return std::ranges::any_of(arguments,
                               [](const Value& argument) { return argument.device_array != nullptr; }) ||
           (entry->uses_pyker_numpy && std::ranges::none_of(arguments, is_array));
  }
};

/// Moves the native device to the front if no device is named, and the work is too small or too serial for
/// the first. Gives the reason for the first.
std::string weigh_devices(const Prepared& call, DeviceChoice& choice) {
  // Any device takes longer to start.
  constexpr double kTinyWork = 1e5;
  const auto native = std::ranges::find_if(choice.devices, &runtime::Device::is_native);
  const bool is_open = choice.reason == Reason::Default ||
                       (choice.reason == Reason::Operands && !runtime::default_devices_are_named());
  if (!is_open || native == choice.devices.end() || native == choice.devices.begin()) return "";
  const compiler::TypedProgram& program = call.entry->program->typed();
  const double parallel = call.estimate(program.work().parallel);
  const double serial = call.estimate(program.work().serial);
  std::int64_t on_host = 0;
  std::int64_t on_device = 0;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const abi::Argument& use = program.module().arguments[index];
    if (!use.read) continue;
    const std::int64_t bytes = call.placed->facts.arguments[index].layout->extent().length();
    call.arguments[index].device_array == nullptr ? on_host += bytes * (use.written ? 2 : 1)
                                                  : on_device += 2 * bytes;
  }
  std::string reason = "the work is too small to repay another device";
  if (parallel + serial >= kTinyWork || on_device > 0) {
    const nb::object verdict = bridge().module.attr("weigh_program")(
        to_python(*choice.devices.front()), to_python(**native), parallel, serial,
        call.estimate(program.work().steps), on_host, on_device);
    reason = to_string(verdict[1]);
    if (nb::cast<bool>(verdict[0])) return reason;
  }
  choice.devices.erase(choice.devices.begin(), native);
  return reason;
}

class Jit {
 public:
  Jit(nb::object function, nb::object specialisations, const nb::tuple& annotations, OptionBits explicit_mask,
      OptionBits explicit_bits)
      : function_(std::move(function)),
        code_(function_.attr("__code__")),
        name_(to_string(function_.attr("__name__"))),
        parameters_(function_, annotations, name_),
        marks_(parameters_.names().size(), kProgramInput),
        specialisations_owner_(std::move(specialisations)),
        specialisations_(nb::cast<Specialisations&>(specialisations_owner_)),
        explicit_mask_(explicit_mask),
        explicit_bits_(explicit_bits | kProgramBit) {}

  nb::object call(const nb::args& args, const nb::kwargs& kwargs) {
    const Values parameters = match(args, kwargs);
    if (is_running_as_python() || !choose_devices({}, parameters).devices.front()->runs_compiled_code) {
      set_last_device(runtime::host_device());
      return function_(*args, **kwargs);
    }
    Prepared call;
    prepare(parameters, call);
    DeviceChoice choice = choose_devices({}, call.arguments);
    weigh_devices(call, choice);
    erase_if(choice.devices, [](const runtime::Device* device) { return !device->runs_compiled_code; });
    if (choice.devices.empty()) return function_(*args, **kwargs);
    std::optional<jit::Execution> execution;
    runtime::DeviceList devices;
    runtime::on_first_able(choice.devices, name_ + "()", [&](const runtime::Device& device) {
      devices.assign(std::ranges::find(choice.devices, &device), choice.devices.end());
      return &execution.emplace(*call.entry->program, devices, call.passed->all(), call.placed->facts);
    });
    return run(call, *execution, devices);
  }

  /// The fields of pyker._jit.explain.Preview.
  nb::dict preview(const nb::args& args, const nb::kwargs& kwargs) {
    Prepared call;
    prepare(match(args, kwargs), call);
    DeviceChoice choice = choose_devices({}, call.arguments);
    const std::string weighed = weigh_devices(call, choice);
    const runtime::Device& device = *choice.devices.front();
    jit::Program& program = *call.entry->program;
    nb::list remarks;
    const auto& made = device.runs_compiled_code ? program.form_for(device).compiled.remarks
                                                 : program.typed().module().remarks;
    for (const auto& [span, text] : made) {
      if (span.file == nullptr) continue;
      const abi::ErrorSite place = ir::site_at(span);
      remarks.append(nb::make_tuple(to_str(place.file), place.line, to_str(place.code), to_str(text)));
    }
    nb::dict fields;
    fields["device"] = to_python(device);
    fields["reason"] = to_str(weighed.empty() ? explain(choice.reason) : weighed);
    fields["remarks"] = remarks;
    fields["source"] = nb::cpp_function(
        [entry = call.entry, &device] { return to_str(entry->program->source_for(device)); });
    return fields;
  }

  /// The fields of pyker._offload.time_loops.Survey; None unless all the devices to try can run it.
  nb::object survey(const nb::args& args) {
    const auto can_run = [](std::span<const Value> operands) {
      return std::ranges::all_of(choose_devices({}, operands).devices, &runtime::Device::runs_compiled_code);
    };
    const Values parameters = match(args, nb::kwargs());
    if (runtime::native::device() == nullptr || !can_run(parameters)) return nb::none();
    Prepared call;
    prepare(parameters, call);
    if (!can_run(call.arguments)) return nb::none();
    const compiler::TypedProgram& program = call.entry->program->typed();
    const ir::SerialPart& serial = program.serial_part();
    return nb::make_tuple(call.estimate(program.work().pranges), call.estimate(program.work().parallel),
                          !serial.has_prange && !serial.needs_python,
                          serial.allocates && call.gives_device_arrays(), serial.lines_that_may_overflow);
  }

  /// As a kernel does.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<Jit>(self)->function_.ptr());
    return 0;
  }

 private:
  Values match(const nb::args& args, const nb::kwargs& kwargs) const {
    if (PyFunction_GET_CODE(function_.ptr()) != code_.ptr())
      throw runtime::WrongType(
          fmt::format("the code of {}() was replaced after it was decorated: apply @pk.jit again", name_));
    for (const auto& [name, value] : kwargs) {
      if (std::ranges::count(parameters_.names(), to_string(name)) == 0)
        throw runtime::WrongType(
            fmt::format("{}() got an unexpected keyword argument '{}'", name_, to_string(name)));
    }
    LaunchKeywords none;
    return parameters_.match(function_, args, kwargs, none);
  }

  void prepare(std::span<const Value> parameters, Prepared& call) {
    const auto compile = [](Specialisation& entry, LiveEnvironment& environment, const auto& objects) {
      LivePrograms programs(environment);
      const frontend::Options options = options_from(entry.options);
      frontend::LoweredProgram lowered =
          frontend::lower_program(environment, programs, LiveEnvironment::kKernel, objects, options);
      refuse_shared_attributes(lowered, environment);
      entry.program = std::make_shared<jit::Program>(
          compiler::TypedProgram(std::move(lowered), programs.facts(), options, runtime::pass_settings()));
      entry.uses_pyker_numpy = environment.has_met_pyker_numpy();
    };
    call.entry = specialisations_.find({.function = function_,
                                        .kernel_name = name_,
                                        .parameter_names = parameters_.names(),
                                        .marks = marks_,
                                        .options = in_force(explicit_mask_, explicit_bits_),
                                        .parameters = parameters,
                                        .compile = compile,
                                        .accepts = std::bind_front(&Prepared::passes_guards, &call),
                                        .reached = &call.reached},
                                       call.arguments);
  }

  static nb::object run(const Prepared& call, jit::Execution& execution, const runtime::DeviceList& devices) {
    PythonInterpreter interpreter(call.reached, call.arguments, execution,
                                  call.entry->program->typed().attributes(), call.gives_device_arrays());
    // What the function calls runs on its device, and gives no more warnings than what is compiled in.
    std::optional<ContextSetting> used;
    std::optional<ContextSetting> quiet;
    if (execution.form().calls_library) {
      used.emplace(bridge().chosen_devices, to_list(devices));
      quiet.emplace(bridge().float_error_state, bridge().module.attr("IGNORING_ALL"));
    }
    const RunningProgram running(call.arguments, call.entry->program->typed().module().arguments);
    set_last_device(execution.device());
    try {
      execution.run(interpreter);
    } catch (...) {
      interpreter.finish();
      throw;
    }
    interpreter.finish();
    set_last_device(execution.device());
    return interpreter.result();
  }

  nb::object function_;
  nb::object code_;
  std::string name_;
  Parameters parameters_;
  std::string marks_;
  nb::object specialisations_owner_;
  Specialisations& specialisations_;
  OptionBits explicit_mask_;
  OptionBits explicit_bits_;
};

}  // namespace

void bind_jit(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(&Jit::traverse)},
                                      {0, nullptr}};
  nb::class_<Jit>(module, "Jit", nb::type_slots(slots))
      .def(nb::init<nb::object, nb::object, const nb::tuple&, OptionBits, OptionBits>())
      .def("__call__", accepting_foreign_arrays<Jit, &Jit::call>)
      .def("_preview", &Jit::preview)
      .def("_survey", &Jit::survey);
}

}  // namespace pyker::python
