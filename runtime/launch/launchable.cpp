#include "runtime/launch/launchable.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/launch/tuner.h"
#include "runtime/stats.h"
#include "support/system.h"

namespace pyker::runtime {
namespace {

void gather_inputs(const std::vector<abi::Formula>& formulas, std::vector<abi::Formula>& inputs) {
  for (const abi::Formula& formula : formulas) {
    if (formula.kind == abi::Formula::Kind::Input && std::ranges::count(inputs, formula) == 0) {
      inputs.push_back(formula);
    }
    gather_inputs(formula.operands, inputs);
  }
}

/// Why the device cannot run the entry point; empty if it can.
std::string obstacle(const Device& device, const Implementation& implementation,
                     const abi::LaunchFacts& facts) {
  const abi::EntryPoint& entry_point = *implementation.entry_point;
  std::int64_t local_bytes = entry_point.local_bytes;
  for (const abi::Parameter& parameter : entry_point.parameters) {
    if (parameter.kind == abi::Parameter::Kind::Local)
      local_bytes += abi::evaluate(parameter.value, facts).as_integer();
  }
  if (local_bytes > device.local_memory_bytes && device.runs_compiled_code) {
    return fmt::format("its local arrays take {} bytes, and {} has {}", local_bytes, device.name,
                       device.local_memory_bytes);
  }
  for (int axis = 0; axis < facts.rank && device.quirks.truncates_offsets && entry_point.global_size.empty();
       ++axis) {
    const std::int64_t offset = facts.global_offset[axis];
    if (offset > 0 && offset + facts.global_size[axis] > std::numeric_limits<std::int32_t>::max()) {
      return fmt::format(
          "{} cannot offset ids beyond 2**31 when the work sizes are kept (add the offset in the kernel)",
          device.name);
    }
  }
  if (entry_point.needs_64_bit_atomics && !device.has_64_bit_atomics)
    return fmt::format("{} has no 64-bit atomics", device.name);
  if (entry_point.needs_float64 && !device.has_float64) {
    return fmt::format("{} has no float64 (use float32 arrays, and fastmath={{'single'}} for Python floats)",
                       device.name);
  }
  if (entry_point.needs_exact_division && !device.has_exact_division) {
    return fmt::format("{} cannot round float32 division correctly (fastmath={{'native'}} accepts that)",
                       device.name);
  }
  return "";
}

bool needs_opencl(const Device& device, const Implementation& implementation) {
  return device.is_native() && !implementation.llvm_ir;
}

void load(const Device& device, Implementation& implementation) {
  const std::string& source = device.runs_opencl ? *implementation.source : *implementation.llvm_ir;
  auto loaded = load_kernel(device, source, *implementation.entry_point, implementation.file);
  // Threads that load at once all get the same function.
  if (implementation.function.exchange(loaded.get()) == nullptr) implementation.owner = std::move(loaded);
}

/// Whether the device can run a tuner's variant.
bool load_variant(const Device& device, Implementation& variant) {
  if (variant.function != nullptr) return true;
  try {
    load(device, variant);
  } catch (const DeviceUnable&) {
    return false;
  }
  return true;
}

Tuner::Selection select_variant(Implementation& baseline, const Device& device,
                                const abi::LaunchFacts& facts) {
  if (!baseline.tuner) return {&baseline};
  // A wait would spoil the overlap that the user's own queues are for.
  const Tuner::Selection selection = baseline.tuner->next(device, facts, !device.backend->is_in_stream());
  Implementation& wanted = *selection.implementation;
  if (&wanted == &baseline || (obstacle(device, wanted, facts).empty() && load_variant(device, wanted)))
    return selection;
  baseline.tuner->withdraw(wanted);
  return {&baseline};
}

}  // namespace

abi::Target target_for(const Device& device) {
  static const std::string& forced = *new std::string(system::environment("PYKER_TUNE"));
  if (!device.runs_opencl) return device.runs_compiled_code ? abi::Target::Cpu : abi::Target::Any;
  if (forced == "plain") return abi::Target::Any;
  if (forced.empty()) return device.has_parallel_groups ? abi::Target::Gpu : abi::Target::Cpu;
  if (forced == "cpu") return abi::Target::Cpu;
  if (forced == "gpu") return abi::Target::Gpu;
  throw std::invalid_argument(fmt::format("PYKER_TUNE must be plain, cpu or gpu, not '{}'", forced));
}

bool all_hold(const std::vector<abi::Formula>& conditions, const abi::LaunchFacts& facts) {
  return std::ranges::all_of(conditions,
                             [&](const abi::Formula& one) { return abi::evaluate(one, facts).is_true(); });
}

Implementation& Launchable::implementation_for(const Device& device, const abi::LaunchFacts& facts) {
  const std::lock_guard lock(mutex_);
  Choices& choices = choices_[{&device, facts.rank}];
  Implementation* last = std::exchange(choices.last, nullptr);
  for (std::size_t index = 0; last != nullptr && index < choices.inputs.size(); ++index) {
    if (abi::evaluate(choices.inputs[index], facts) != choices.last_values[index]) last = nullptr;
  }
  if (last == nullptr) {
    const std::size_t count = choices.known.size();
    last = &choose(choices.known, device, facts);
    for (const auto& added : std::span(choices.known).subspan(count)) {
      gather_inputs(added->entry_point->guards, choices.inputs);
      gather_inputs(added->missed, choices.inputs);
    }
    choices.last_values.clear();
    for (const abi::Formula& input : choices.inputs)
      choices.last_values.push_back(abi::evaluate(input, facts));
  }
  choices.last = last;
  return *last;
}

const Device& Launchable::launch_on(const Device& device, const Call& call, Fallback& fallback) {
  const abi::Signature& types = signature();
  if (device.runs_opencl) refuse_forked_child();
  Launch launch(device, types, call.arguments, call.sizes);
  if (call.sizes.global.has_zero()) return device;
  Implementation& chosen = form_for(launch.facts()).implementation_for(device, launch.facts());
  if (needs_opencl(device, chosen)) {
    if (const Device* other = opencl_device_for(device)) return launch_on(*other, call, fallback);
    throw DeviceUnable(
        fmt::format("{} needs an OpenCL device. {}", chosen.file,
                    has_opencl() ? "Name one with device= or pk.use." : installation_advice()));
  }
  if (const std::string reason = obstacle(device, chosen, launch.facts()); !reason.empty())
    throw DeviceUnable(reason);
  if (types.keeps_work_sizes) check_group_fits(call.sizes.local, device, name());
  if (chosen.function == nullptr) {
    if (device.has_slow_float64 && !chosen.needless_doubles.empty() &&
        !has_warned_of_doubles_.exchange(true)) {
      embedder().warn(Warning::Performance,
                      fmt::format("{}() on {}: {}", name(), device.name, chosen.needless_doubles));
    }
    load(device, chosen);
  }
  const Tuner::Selection selection = select_variant(chosen, device, launch.facts());
  const Implementation& running = *selection.implementation;
  if (selection.is_timed) launch.time_kernel();
  launch.run(*running.function, running.entry_point, [&] { fallback.commit(device); });
  if (selection.is_timed) chosen.tuner->record(device, launch.facts(), running, launch.kernel_seconds());
  return device;
}

const Device& Launchable::launch(const Call& call) {
  check_work_sizes(call.sizes, signature().keeps_work_sizes, name());
  const std::string called = call.subject.empty() ? name() + "()" : std::string();
  Fallback fallback(call.subject.empty() ? called : call.subject);
  return *fallback.run(call.devices, [&](const Device& device) {
    if (device.runs_compiled_code) return &launch_on(device, call, fallback);
    fallback.commit(device);
    return &device;
  });
}

Preview Launchable::preview_on(const Device& device, const Call& call, const Fallback& fallback) {
  Launch launch(device, signature(), call.arguments, call.sizes);
  const Implementation& baseline = form_for(launch.facts()).implementation_for(device, launch.facts());
  if (const Device* other = needs_opencl(device, baseline) ? opencl_device_for(device) : nullptr)
    return preview_on(*other, call, fallback);
  const Implementation& chosen =
      baseline.tuner ? *baseline.tuner->next(device, launch.facts(), false).implementation : baseline;
  if (const std::string reason = obstacle(device, chosen, launch.facts()); !reason.empty())
    throw DeviceUnable(reason);
  const KernelFunction* built = chosen.function;
  return {
      &device, fallback.obstacles(), &chosen,
      launch.range(*chosen.entry_point, built != nullptr ? built->max_group_size : device.max_group_size)};
}

Preview Launchable::preview(const Call& call) {
  check_work_sizes(call.sizes, signature().keeps_work_sizes, name());
  const std::string called = name() + "()";
  Fallback fallback(called);
  return fallback.run(call.devices, [&](const Device& device) { return preview_on(device, call, fallback); });
}

}  // namespace pyker::runtime
