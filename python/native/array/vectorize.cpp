// Calls of what `pk.vectorize` made. Their kernels are fused ones, kept among the function's specialisations.
#include <algorithm>
#include <functional>

#include "array/user_function.h"
#include "python/native/array/array.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/message_log.h"
#include "python/native/call/specialisations.h"
#include "runtime/errors.h"
#include "runtime/launch/pass_settings.h"

namespace pyker::python {
namespace {

using runtime::Array;

std::vector<abi::DType> to_dtypes(nb::handle names) {
  std::vector<abi::DType> dtypes;
  for (const nb::handle name : names) dtypes.push_back(to_dtype(name));
  return dtypes;
}

Array array_of(const Value& value) {
  return value.device_array != nullptr ? *value.device_array
                                       : borrow(host_array_of(value.object), runtime::host_device());
}

array::Operand operand_of(const Value& value) {
  if (value.kind == Value::Kind::Array) return array::Operand::of(array_of(value));
  array::Operand number = number_as(value, value.type.dtype).value();
  number.is_weak = value.type.weak;
  return number;
}

/// One call. The types of its results are asked for anew, since a global that has changed may change them.
class VectorizedCall final : array::UserFunction {
 public:
  /// The function is given numbers of the types of the `inputs`, converted to the `casts` if there are any.
  VectorizedCall(nb::handle function, Specialisations& specialisations, const nb::tuple& options,
                 nb::handle inputs, nb::handle casts)
      : function_(nb::borrow(function)),
        name_(to_string(function.attr("__name__"))),
        specialisations_(specialisations),
        options_(in_force(nb::cast<OptionBits>(options[0]), nb::cast<OptionBits>(options[1]))),
        callee_{LiveEnvironment::kKernel, to_dtypes(casts)} {
    std::string key = "types";
    std::vector<abi::ArgumentType> types;
    for (const Value& input : classify_all(inputs)) {
      if (input.kind == Value::Kind::Other)
        refuse_argument(name_, "#" + std::to_string(types.size() + 1), input);
      types.push_back({input.type.dtype, abi::ArgumentType::kScalar, input.type.weak});
      key += {static_cast<char>(input.type.dtype), static_cast<char>(input.type.weak)};
    }
    const auto compile = [&](Specialisation& entry, LiveEnvironment& environment, const auto& /*objects*/) {
      entry.result_types = frontend::infer_result_types(environment, callee_, types, options_from(options_));
    };
    results_ = find(std::move(key), compile, 2 * types.size(), globals_)->result_types;
    if (!results_.problem.empty()) throw runtime::WrongType(results_.problem);
  }

  /// The names of the results' dtypes, and whether they come as a tuple.
  nb::tuple results() const {
    nb::list names;
    for (const abi::DType dtype : results_.dtypes) names.append(to_str(abi::name_of(dtype)));
    return nb::make_tuple(names, results_.is_tuple);
  }

  /// The results are converted to the `dtypes` on their way to the `outputs`.
  bool map(const nb::list& inputs, const nb::list& outputs, nb::handle dtypes, nb::handle device) {
    const Values values = classify_all(inputs + outputs);
    callee_.result_types = to_dtypes(dtypes);
    const int result = results_.is_tuple && outputs.size() == 1 ? 0 : -1;
    array::Expression call{frontend::kUserFunction, result, callee_.result_types.at(0)};
    call.settings = prepare(values, device);
    std::vector<Array> targets;
    for (const Value& input : std::span(values).first(inputs.size()))
      call.operands.push_back(operand_of(input));
    for (const Value& output : std::span(values).last(outputs.size())) targets.push_back(array_of(output));
    call.shape = targets[0].layout.shape;
    return array::store_results(*this, std::move(call), std::move(targets));
  }

  /// `operands` are the source, the result and the initial number or None.
  bool fold(const nb::tuple& operands, nb::handle kept, std::int64_t longest_run, nb::handle device) {
    const Values values = classify_all(operands);
    callee_.result_types = {values[1].type.dtype};
    const auto source = array::Expression::copy_of(array_of(values[0]), prepare(values, device));
    const auto start = operands[2].is_none() ? std::nullopt : std::optional(operand_of(values[2]));
    const runtime::Shape axes = to_shape(kept);
    return array::fold_in_order(*this, source, {axes.begin(), axes.end()}, longest_run,
                                start ? &*start : nullptr, array_of(values[1]));
  }

 private:
  template <typename Compile>
  std::shared_ptr<const Specialisation> find(std::string key, const Compile& compile,
                                             std::size_t own_arguments, Values& arguments) {
    for (const auto* dtypes : {&callee_.input_types, &callee_.result_types}) {
      key += ';';
      for (const abi::DType dtype : *dtypes) key += static_cast<char>(dtype);
    }
    return specialisations_.find({function_, name_, {}, key, options_, {}, std::cref(compile), own_arguments},
                                 arguments);
  }

  array::Settings prepare(Values operands, nb::handle device) {
    const frontend::FastMath fastmath = options_from(options_).fastmath;
    // The function could write an array that a fused operand reads, and `single` is not for array
    // expressions.
    const bool may_fuse = !fastmath.single && std::ranges::none_of(globals_, &Value::device_array);
    for (const Value& operand : operands) {
      if (!may_fuse && operand.device_array != nullptr) operand.device_array->storage->materialise();
    }
    operands.insert(operands.end(), globals_.begin(), globals_.end());
    choice_ = choose_devices(device, operands);
    return {choice_.devices, fastmath};
  }

  bool launch(const std::string& key, const std::function<frontend::FusedKernel()>& describe,
              const runtime::Call& call) override {
    const auto compile = [&](Specialisation& entry, LiveEnvironment& environment, const auto& /*objects*/) {
      const frontend::Options options = options_from(options_);
      entry.kernel = std::make_shared<jit::TunedKernel>(
          compiler::TypedKernel(frontend::lower_fused_kernel(describe(), environment, callee_, options),
                                options, runtime::pass_settings(), true));
    };
    const runtime::Device* device = call.devices.front();
    if (device->runs_compiled_code) {
      Values values;
      const auto entry = find(key, compile, call.arguments.size(), values);
      LaunchArguments passed(values);
      std::ranges::copy(call.arguments, passed.all().begin());
      launch_with_log(entry->kernel->signature(), passed.all(), entry->trace, [&] {
        device = &entry->kernel->launch({passed.all(), call.sizes, call.devices});
      });
    }
    device->runs_compiled_code ? set_last_device(*device) : record_use_of_host(choice_, call.sizes.global);
    return device->runs_compiled_code;
  }

  nb::object function_;
  std::string name_;
  Specialisations& specialisations_;
  OptionBits options_;
  frontend::UserFunction callee_;
  frontend::ResultTypes results_;
  /// The arrays and numbers that the function reaches by itself.
  Values globals_;
  DeviceChoice choice_;
};

}  // namespace

void bind_vectorize(nb::module_& module) {
  nb::class_<VectorizedCall>(module, "VectorizedCall")
      .def(nb::init<nb::handle, Specialisations&, const nb::tuple&, nb::handle, nb::handle>(),
           nb::keep_alive<1, 3>())
      .def("results", &VectorizedCall::results)
      .def("map", &VectorizedCall::map, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("fold", &VectorizedCall::fold, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace pyker::python
