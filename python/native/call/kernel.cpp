#include "python/native/call/kernel.h"

#include <fmt/core.h>

#include <utility>

#include "frontend/diagnostic.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/foreign_arrays.h"
#include "python/native/call/message_log.h"
#include "python/native/call/parameters.h"
#include "python/native/call/preview.h"
#include "python/native/call/specialisations.h"
#include "python/native/program/hidden_arrays.h"
#include "runtime/errors.h"
#include "runtime/launch/pass_settings.h"

namespace pyker::python {
namespace {

/// Whether this thread is running a work-item as Python.
thread_local bool is_in_host_item = false;

/// A bound work size: fixed, or a function of some of the parameters.
struct Binding {
  runtime::Extents fixed;
  nb::object function;
  std::vector<std::size_t> positions;
  bool is_size = false;
  bool is_shape = false;

  Binding() = default;

  /// `description` is None or a pyker._kernel.work_sizes.Binding.
  Binding(nb::handle description, std::size_t which, const std::string& kernel) {
    if (description.is_none()) return;
    const nb::object value = description.attr("value");
    if (PyCallable_Check(value.ptr()) == 0) {
      fixed = read_extents(value, which, kernel);
      return;
    }
    function = value;
    const std::string attribute = to_string(description.attr("attribute"));
    is_size = attribute == "size";
    is_shape = attribute == "shape";
    for (const nb::handle position : description.attr("positions")) {
      positions.push_back(nb::cast<std::size_t>(position));
    }
  }

  runtime::Extents evaluate(std::span<const Value> parameters, std::size_t which,
                            const std::string& kernel) const {
    if (!function.is_valid()) return fixed;
    // The commonest bindings need no Python.
    if (const runtime::Array* array = is_size || is_shape ? parameters[positions[0]].device_array : nullptr) {
      const abi::Layout& layout = array->layout;
      runtime::Extents extents;
      extents.rank = is_size ? 1 : layout.rank();
      for (int axis = 0; axis < std::min(extents.rank, abi::kMaxLaunchRank); ++axis)
        extents.values[axis] = is_size ? layout.size() : layout.shape[axis];
      if (extents.rank >= 1 && extents.rank <= abi::kMaxLaunchRank) return extents;
    }
    std::vector<PyObject*> arguments;
    arguments.reserve(positions.size());
    for (const std::size_t position : positions) arguments.push_back(parameters[position].object.ptr());
    const nb::object value =
        nb::steal(PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), nullptr));
    if (!value.is_valid()) throw nb::python_error();
    return read_extents(value, which, kernel);
  }
};

class Kernel {
 public:
  Kernel(nb::object function, nb::object specialisations, const nb::tuple& annotations,
         const nb::tuple& bindings, OptionBits explicit_mask, OptionBits explicit_bits)
      : function_(std::move(function)),
        code_(function_.attr("__code__")),
        name_(to_string(function_.attr("__name__"))),
        parameters_(function_, annotations, name_),
        specialisations_owner_(std::move(specialisations)),
        specialisations_(nb::cast<Specialisations&>(specialisations_owner_)),
        explicit_mask_(explicit_mask),
        explicit_bits_(explicit_bits) {
    for (std::size_t which = 0; which < bindings_.size(); ++which)
      bindings_[which] = {bindings[which], which, name_};
  }

  const nb::object& function() const { return function_; }
  bool is_task() const { return (explicit_bits_ & kTaskBit) != 0; }

  nb::object call(const nb::args& args, const nb::kwargs& kwargs) {
    if (is_in_host_item) return function_(*args, **kwargs);
    LaunchKeywords keywords;
    const Values parameters = match(args, kwargs, keywords);
    Values arguments;
    std::shared_ptr<const Specialisation> entry;
    try {
      entry = specialise(parameters, arguments);
    } catch (const frontend::CompileError&) {
      // The host runs any Python, so a kernel may hold print or breakpoint while it is being debugged.
      const DeviceChoice choice = choose_devices(keywords.device, parameters);
      if (choice.devices.front()->runs_compiled_code) throw;
      const runtime::WorkSizes sizes = work_sizes(keywords, parameters);
      runtime::check_work_sizes(sizes, false, name_);
      return run_on_host(choice, parameters, sizes);
    }
    RunningProgram::refuse_hidden_arrays(entry->trace, arguments, entry->kernel->signature().arguments);
    const DeviceChoice choice = choose_devices(keywords.device, arguments);
    const runtime::WorkSizes sizes = work_sizes(keywords, parameters);
    LaunchArguments passed(arguments);
    const runtime::Device* device = nullptr;
    const auto launch = [&] { device = &entry->kernel->launch({passed.all(), sizes, choice.devices}); };
    nb::object returned =
        launch_with_log(entry->kernel->signature(), passed.all(), entry->trace, std::cref(launch));
    if (!device->runs_compiled_code) return run_on_host(choice, parameters, sizes);
    set_last_device(*device);
    return returned;
  }

  /// The fields of pyker._kernel.explain.Preview.
  nb::dict preview(const nb::args& args, const nb::kwargs& kwargs) {
    LaunchKeywords keywords;
    const Values parameters = match(args, kwargs, keywords);
    Values arguments;
    const std::shared_ptr<jit::TunedKernel> kernel = specialise(parameters, arguments)->kernel;
    stand_in_for_log(kernel->signature().log, arguments);
    DeviceChoice choice{{&runtime::host_device()}};
    try {
      choice = choose_devices(keywords.device, arguments);
    } catch (const std::invalid_argument&) {
      if (runtime::has_opencl()) throw;
    }
    const runtime::WorkSizes sizes = work_sizes(keywords, parameters);
    return describe_preview(kernel->preview({LaunchArguments(arguments).all(), sizes, choice.devices}),
                            kernel->signature(), sizes, explain(choice.reason));
  }

  /// A kernel and its function's globals refer to each other. Functions can break the cycle, so no tp_clear.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) return 0;
    const Kernel& kernel = *nb::inst_ptr<Kernel>(self);
    Py_VISIT(kernel.function_.ptr());
    for (const Binding& binding : kernel.bindings_) Py_VISIT(binding.function.ptr());
    return 0;
  }

 private:
  Values match(const nb::args& args, const nb::kwargs& kwargs, LaunchKeywords& keywords) const {
    if (PyFunction_GET_CODE(function_.ptr()) != code_.ptr()) {
      throw runtime::WrongType(
          fmt::format("the code of {}() was replaced after it was decorated: apply @kernel again", name_));
    }
    return parameters_.match(function_, args, kwargs, keywords);
  }

  std::shared_ptr<const Specialisation> specialise(std::span<const Value> parameters, Values& arguments) {
    const auto compile = [](Specialisation& entry, LiveEnvironment& environment, const auto& objects) {
      entry.kernel = std::make_shared<jit::TunedKernel>(
          compiler::TypedKernel(environment, LiveEnvironment::kKernel, objects, options_from(entry.options),
                                runtime::pass_settings()));
    };
    return specialisations_.find({function_, name_, parameters_.names(), parameters_.marks(),
                                  in_force(explicit_mask_, explicit_bits_), parameters, compile},
                                 arguments);
  }

  runtime::WorkSizes work_sizes(const LaunchKeywords& keywords, std::span<const Value> parameters) const {
    runtime::WorkSizes sizes;
    for (std::size_t which = 0; which < bindings_.size(); ++which) {
      const nb::handle given = keywords.sizes[which];
      runtime::Extents& extents = extents_numbered(sizes, which);
      if (!given.is_valid()) {
        extents = bindings_[which].evaluate(parameters, which, name_);
      } else if (PyUnicode_Check(given.ptr()) || PyFunction_Check(given.ptr())) {
        const Binding binding(bridge().module.attr("make_binding")(function_, kSizeNames[which], given),
                              which, name_);
        extents = binding.evaluate(parameters, which, name_);
      } else {
        extents = read_extents(given, which, name_);
      }
    }
    return sizes;
  }

  nb::object run_on_host(const DeviceChoice& choice, std::span<const Value> parameters,
                         const runtime::WorkSizes& sizes) const {
    record_use_of_host(choice, sizes.global);
    nb::list objects;
    for (const Value& parameter : parameters) objects.append(parameter.object);
    const nb::object result = bridge().module.attr("run_on_host")(
        function_, objects, to_python(sizes.global), to_python(sizes.local), to_python(sizes.offset));
    return is_task() ? result : nb::none();
  }

  nb::object function_;
  nb::object code_;
  std::string name_;
  Parameters parameters_;
  nb::object specialisations_owner_;
  Specialisations& specialisations_;
  std::array<Binding, kSizeNames.size()> bindings_;
  OptionBits explicit_mask_;
  OptionBits explicit_bits_;
};

}  // namespace

nb::object function_of_kernel(nb::handle object) {
  if (!nb::isinstance<Kernel>(object) || !nb::inst_ready(object)) return {};
  return nb::inst_ptr<Kernel>(object)->function();
}

bool is_task(nb::handle kernel) { return nb::inst_ptr<Kernel>(kernel)->is_task(); }

void bind_kernel(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(&Kernel::traverse)},
                                      {0, nullptr}};
  nb::class_<Specialisations>(module, "Specialisations").def(nb::init<>());
  nb::class_<Kernel>(module, "Kernel", nb::type_slots(slots))
      .def(nb::init<nb::object, nb::object, const nb::tuple&, const nb::tuple&, OptionBits, OptionBits>())
      .def("__call__", accepting_foreign_arrays<Kernel, &Kernel::call>)
      .def("_preview", &Kernel::preview);
  module.def("set_in_host_item", [](bool value) { is_in_host_item = value; });
}

}  // namespace pyker::python
