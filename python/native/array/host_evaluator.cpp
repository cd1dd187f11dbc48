// Hands the array core's programs to pyker._host.array_expressions.
#include "array/host_evaluator.h"

#include "python/native/array/array.h"
#include "python/native/call/device_choice.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

void evaluate_with_numpy(const array::Program& program, const runtime::Array& out) {
  std::vector<runtime::HostArray> held;
  const auto describe = [&](const array::StoragePtr& storage, const abi::Layout& layout) {
    const runtime::HostArray& host = held.emplace_back(runtime::Array{storage, layout}.on_host());
    const nb::object memory =
        nb::steal(PyMemoryView_FromMemory(reinterpret_cast<char*>(host.data), storage->bytes(), PyBUF_WRITE));
    if (!memory.is_valid()) throw nb::python_error();
    return nb::make_tuple(to_tuple(layout.shape), static_cast<int>(layout.dtype), memory, layout.offset,
                          to_tuple(layout.strides));
  };
  nb::list inputs;
  for (const array::Operand& input : program.inputs) {
    if (input.storage) {
      inputs.append(describe(input.storage, input.layout));
    } else if (input.kind != array::Operand::Kind::Number) {
      inputs.append(nb::make_tuple(input.layout.offset, to_tuple(input.layout.strides)));
    } else {
      inputs.append(nb::make_tuple(to_number(input.real, true), to_number(input.imaginary, true)));
    }
  }
  nb::list steps;
  for (const frontend::FusedStep& step : program.steps) {
    steps.append(nb::make_tuple(static_cast<int>(step.kind), static_cast<int>(step.dtype), step.id,
                                to_str(step.function),
                                to_tuple({step.operands.begin(), step.operands.end()})));
  }
  bridge().module.attr("store_on_host")(steps, inputs, describe(out.storage, out.layout));
}

}  // namespace

void install_host_evaluator() {
  array::evaluate_on_host = evaluate_with_numpy;
  array::note_device = set_last_device;
}

}  // namespace pyker::python
