#include "python/native/array/expressions.h"

#include <set>

#include "array/assign.h"
#include "array/lazy_graph.h"
#include "array/scalar_reads.h"
#include "python/native/array/array.h"
#include "python/native/array/immediates.h"
#include "python/native/array/numpy_calls.h"
#include "python/native/array/tiny_steps.h"
#include "python/native/bindings.h"
#include "python/native/call/device_choice.h"
#include "python/native/call/library_call.h"
#include "python/native/call/specialisations.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

using abi::DType;
using array::Expression;
using array::Operand;
using runtime::Array;

/// False if a number needs converting first.
bool fill(Expression& expression, const Loop& loop, std::span<const Value> values) {
  if (values.size() != loop.inputs.size()) throw runtime::WrongType("the wrong number of operands");
  expression.function = loop.function;
  expression.result = loop.result;
  expression.dtype = loop.output;
  for (const Value& value : values) {
    const DType dtype = loop.inputs[expression.operands.size()];
    std::optional<Operand> operand =
        value.device_array != nullptr ? Operand::of(*value.device_array) : number_as(value, dtype);
    if (!operand) return false;
    operand->taken_as = dtype;
    expression.operands.push_back(std::move(*operand));
  }
  return true;
}

/// `order` is None, or the axes from the slowest to the fastest.
Array defer(Expression&& expression, nb::handle order) {
  expression.broadcast_operands();
  const runtime::Shape axes = order.is_none() ? runtime::Shape{} : to_shape(order);
  abi::Layout layout = order.is_none() ? expression.natural_layout()
                                       : runtime::dense_layout(expression.dtype, expression.shape,
                                                               runtime::Axes(axes.begin(), axes.end()));
  TinySteps::note(expression.settings.device(), layout.size());
  return array::defer(std::move(expression), std::move(layout));
}

/// None if a number needs converting first.
nb::object apply_as(const Loop& loop, const nb::tuple& operands, const nb::tuple& shape, nb::handle order,
                    nb::handle device) {
  const Values values = classify_all(operands);
  Expression expression;
  if (!fill(expression, loop, values)) return nb::none();
  expression.settings = settings_for(values, device);
  expression.shape = to_shape(shape);
  return to_python(defer(std::move(expression), order));
}

nb::object positions(const nb::tuple& shape, const nb::tuple& steps, std::int64_t start, nb::handle device) {
  const Operand counter{Operand::Kind::Position,
                        DType::Int64,
                        nullptr,
                        {DType::Int64, start, to_shape(shape), to_shape(steps)}};
  return to_python(defer({.dtype = DType::Int64, .operands = {counter}, .settings = settings_for({}, device)},
                         nb::none()));
}

/// None if the host must do it.
nb::object fold(const nb::str& function, nb::handle source, nb::handle identity, const nb::tuple& axes) {
  const Values values{classify_operand(nb::borrow(source)), classify_operand(nb::borrow(identity))};
  const auto& folded = nb::cast<const Array&>(source);
  array::Fold how{lasting(to_string(function)), number_as(values[1], values[1].type.dtype).value(),
                  array::Fold::Flags(folded.layout.rank())};
  for (const std::int64_t axis : to_shape(axes)) how.is_folded[axis] = true;
  std::optional<Array> result = array::fold(how, folded, settings_for(values));
  return result ? to_python(std::move(*result)) : nb::none();
}

}  // namespace

std::string_view lasting(std::string text) {
  static auto& texts = *new std::set<std::string>;
  return *texts.insert(std::move(text)).first;
}

array::Settings settings_for(std::span<const Value> operands, nb::handle device) {
  const nb::object configured = value_of(bridge().configured_options);
  static const frontend::FastMath kByDefault = options_from(0).fastmath;
  return {choose_devices(device, operands).devices,
          configured.is_valid() ? options_from(nb::cast<OptionBits>(configured)).fastmath : kByDefault};
}

nb::object apply(const Loop& loop, std::span<const Value> operands) {
  Expression expression;
  if (!fill(expression, loop, operands)) return {};
  expression.settings = settings_for(operands);
  Array result = defer(std::move(expression), nb::none());
  result.is_scalar = result.layout.rank() == 0;
  return to_python(std::move(result));
}

nb::object apply_into(const Loop& loop, std::span<const Value> operands, const Value& target) {
  const Array out = *target.device_array;
  Expression expression;
  if (!fill(expression, loop, operands)) return {};
  if (out.is_read_only) throw std::invalid_argument("assignment destination is read-only");
  // The target goes first, so that it wins among devices of one kind.
  Values values{target};
  values.insert(values.end(), operands.begin(), operands.end());
  expression.settings = settings_for(values);
  expression.broadcast_operands();
  const runtime::Shape given = std::exchange(expression.shape, out.layout.shape);
  if (!runtime::broadcast_shape(expression.shape, given) || expression.shape != out.layout.shape) {
    throw std::invalid_argument("could not broadcast from shape " + runtime::to_string(given) +
                                " into shape " + runtime::to_string(out.layout.shape));
  }
  expression.broadcast_operands();
  TinySteps::note(expression.settings.device(), out.layout.size());
  if (!array::assign_known_element(out, expression)) array::assign(out, expression);
  return target.object;
}

nb::object gather(std::span<const Value> operands) {
  Expression expression{.dtype = operands.front().type.dtype, .settings = settings_for(operands)};
  for (const Value& value : operands) {
    expression.operands.push_back(value.device_array != nullptr ? Operand::of(*value.device_array)
                                                                : number_as(value, DType::Int64).value());
    expression.operands.back().taken_as = DType::Int64;
  }
  expression.operands.front().kind = Operand::Kind::Table;
  return to_python(defer(std::move(expression), nb::none()));
}

Values classify_all(nb::handle operands) {
  Values values;
  values.reserve(nb::len(operands));
  for (const nb::handle operand : operands) values.push_back(classify_operand(nb::borrow(operand)));
  return values;
}

std::optional<Operand> number_as(const Value& value, DType dtype) {
  const std::optional<std::array<abi::Scalar, 2>> parts = parts_as(value, dtype);
  if (!parts) return std::nullopt;
  return Operand{Operand::Kind::Number, dtype, nullptr, {dtype}, (*parts)[0], (*parts)[1]};
}

void bind_expressions(nb::module_& module) {
  install_host_evaluator();
  install_inner_loops();
  nb::class_<Loop>(module, "Loop")
      .def("__init__",
           [](Loop* self, const nb::str& name, int result, const nb::tuple& inputs, const nb::str& output) {
             Loop loop{lasting(to_string(name)), result, {}, to_dtype(output)};
             for (const nb::handle each : inputs) loop.inputs.push_back(to_dtype(each));
             new (self) Loop(std::move(loop));
           });
  module.def("apply", [](const Loop& loop, const nb::tuple& operands) {
    return or_none(python::apply(loop, classify_all(operands)));
  });
  module.def("apply_as", apply_as, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("apply_into", [](const Loop& loop, const nb::tuple& operands, nb::object target) {
    const Value out = classify_operand(std::move(target));
    if (out.device_array == nullptr) throw runtime::WrongType("the target must be a device array");
    return or_none(apply_into(loop, classify_all(operands), out));
  });
  module.def("as_launch", [](const nb::str& name, const runtime::Device& device, const nb::callable& work) {
    return device.is_native() ? as_launch(to_string(name), device, work) : work();
  });
  module.attr("FEW_ELEMENTS") = kFewElements;
  module.def("read_by_numpy", [](const nb::str& name, nb::handle function, const nb::tuple& args,
                                 const nb::dict& keywords, std::int64_t most_elements) {
    return or_none(read_by_numpy(to_string(name), function, args, keywords, most_elements));
  });
  module.def("positions", positions, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("gather", [](const nb::tuple& operands) { return gather(classify_all(operands)); });
  module.def("fold", fold);
  module.def(
      "devices_for",
      [](const nb::tuple& operands, nb::handle device) {
        return to_list(choose_devices(device, classify_all(operands)).devices);
      },
      nb::arg(), nb::arg().none() = nb::none());
  module.def("move_to", [](const Array& moved, const runtime::Device& device) {
    moved.storage->materialise();
    if (!moved.storage->is_shared()) moved.storage->move_to(device);
  });
}

}  // namespace pyker::python
