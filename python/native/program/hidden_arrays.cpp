#include "python/native/program/hidden_arrays.h"

#include <fmt/core.h>

#include <utility>

namespace pyker::python {
namespace {

thread_local const RunningProgram* running = nullptr;

bool may_share_memory(const Value& first, const Value& second) {
  if (first.device_array != nullptr && second.device_array != nullptr)
    return first.device_array->storage == second.device_array->storage;
  return first.device_array == second.device_array &&
         runtime::may_share_bytes(host_array_of(first.object), host_array_of(second.object));
}

/// The arrays of the parameters come first among the arguments.
std::size_t count_arrays_in_parameters(const Trace& trace) {
  std::vector<bool> is_in_parameter;
  std::size_t count = 0;
  for (const Step& step : trace) {
    const Route::Kind kind = step.route.kind;
    const bool is_part =
        kind == Route::Kind::Element || kind == Route::Kind::Attribute || kind == Route::Kind::Field;
    is_in_parameter.push_back(kind == Route::Kind::Parameter ||
                              (is_part && is_in_parameter[step.route.from]));
    count += is_in_parameter.back() && step.kind == Value::Kind::Array ? 1 : 0;
  }
  return count;
}

}  // namespace

RunningProgram::RunningProgram(std::span<const Value> arguments, std::span<const abi::Argument> uses)
    : arguments_(arguments), uses_(uses), outer_(std::exchange(running, this)) {}

RunningProgram::~RunningProgram() { running = outer_; }

void RunningProgram::refuse_hidden_arrays(const Trace& trace, std::span<const Value> arguments,
                                          std::span<const abi::Argument> uses) {
  if (running == nullptr) return;
  std::size_t to_skip = count_arrays_in_parameters(trace);
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != Value::Kind::Array) continue;
    if (to_skip > 0) {
      --to_skip;
      continue;
    }
    for (std::size_t other = 0; other < running->arguments_.size(); ++other) {
      const abi::Argument& use = running->uses_[other];
      if (!use.read || !(use.written || uses[index].written) ||
          !may_share_memory(arguments[index], running->arguments_[other]))
        continue;
      throw std::invalid_argument(
          fmt::format("the kernel reaches '{}' from outside, and it changes while a @pk.jit function uses "
                      "it: make it a parameter of the kernel",
                      uses[index].name));
    }
  }
}

}  // namespace pyker::python
