#include "runtime/opencl/libraries/fft.h"

#include <algorithm>
#include <list>
#include <stdexcept>

#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/opencl/libraries/fft_plan.h"
#include "runtime/views.h"

namespace pyker::runtime::opencl {
namespace {

using abi::DType;

constexpr std::size_t kMostPlans = 128;
/// Tables may take this share of a device's memory. The newest plan is kept in any case.
constexpr std::int64_t kMemoryPerTableByte = 16;

struct KeptPlan {
  const Device* device = nullptr;
  FftProblem problem;
  /// Null if VkFFT has no sound way.
  std::shared_ptr<const FftPlan> plan;
};

/// The most recently used is first. The embedder's lock guards it.
std::list<KeptPlan>& kept_plans() {
  static auto& plans = *new std::list<KeptPlan>;
  return plans;
}

/// VkFFT has butterflies for these factors, and Bluestein's algorithm for the rest.
bool has_only_small_factors(std::int64_t length) {
  for (const int prime : {2, 3, 5, 7, 11, 13}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

bool is_real(const FftProblem& problem) {
  return problem.kind == FftKind::FromReal || problem.kind == FftKind::ToReal;
}

std::optional<FftRecipe> sound_recipe(const FftProblem& problem, const Device& device) {
  // VkFFT computes tables for the inner axis too, though it leaves that out.
  constexpr std::int64_t kLongestInnerAxis = 1 << 20;
  if (problem.inner > (is_real(problem) ? 1 : kLongestInnerAxis)) return std::nullopt;
  std::optional<FftRecipe> recipe = ask_vkfft(problem, device);
  if (!recipe) return recipe;
  for (const FftRecipe::Step& step : recipe->steps) {
    if (step.written() == FftRecipe::kSource && problem.kind != FftKind::ToReal) return std::nullopt;
    // It also asks for enough scratch memory to pad that axis.
    if (problem.inner > 1 && step.written() != FftRecipe::kTarget && has_only_small_factors(problem.length)) {
      recipe->buffers[step.written()].bytes =
          problem.outer * problem.length * problem.inner * (problem.is_double ? 16 : 8);
    }
  }
  return recipe;
}

void drop_old_plans(const Device& device) {
  std::list<KeptPlan>& plans = kept_plans();
  if (plans.size() > kMostPlans) plans.pop_back();
  std::int64_t bytes = 0;
  plans.remove_if([&](const KeptPlan& kept) {
    if (kept.device != &device || !kept.plan) return false;
    bytes += kept.plan->table_bytes();
    return bytes > device.memory_bytes / kMemoryPerTableByte && &kept != &plans.front();
  });
}

std::shared_ptr<const FftPlan> plan_for(const Device& device, const FftProblem& problem) {
  std::list<KeptPlan>& plans = kept_plans();
  const auto found = std::ranges::find_if(
      plans, [&](const KeptPlan& kept) { return kept.device == &device && kept.problem == problem; });
  if (found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
    return found->plan;
  }
  std::optional<FftRecipe> recipe;
  {
    const BlockingSection section;
    recipe = sound_recipe(problem, device);
  }
  auto plan = recipe ? std::make_shared<const FftPlan>(device, std::move(*recipe)) : nullptr;
  plans.push_front({&device, problem, plan});
  drop_old_plans(device);
  return plan;
}

bool is_packed(const abi::Layout& layout) {
  return layout.size() > 0 && same_elements(layout, abi::Layout::contiguous(layout.dtype, layout.shape));
}

FftProblem problem_of(const abi::Layout& source, const abi::Layout& target, int axis, bool is_inverse) {
  const abi::Layout& signal = is_inverse ? target : source;
  const abi::Layout& spectrum = is_inverse ? source : target;
  const bool is_double = spectrum.dtype == DType::Complex128;
  const bool has_real_signal = signal.dtype == (is_double ? DType::Float64 : DType::Float32);
  const bool has_axis = axis >= 0 && axis < signal.rank();
  abi::Shape shape = signal.shape;
  if (has_axis && has_real_signal) shape[axis] = shape[axis] / 2 + 1;
  if (!has_axis || !is_packed(source) || !is_packed(target) || spectrum.shape != shape ||
      (!is_double && spectrum.dtype != DType::Complex64) ||
      (!has_real_signal && signal.dtype != spectrum.dtype)) {
    throw std::invalid_argument("an FFT needs contiguous arrays whose shapes and types match");
  }
  FftProblem problem{.is_double = is_double, .length = signal.shape[axis]};
  problem.kind = has_real_signal ? (is_inverse ? FftKind::ToReal : FftKind::FromReal)
                                 : (is_inverse ? FftKind::Inverse : FftKind::Forward);
  for (int other = 0; other < signal.rank(); ++other) {
    if (other != axis) (other < axis ? problem.outer : problem.inner) *= shape[other];
  }
  return problem;
}

}  // namespace

bool transform(const Array& source, const Array& target, int axis, bool is_inverse, bool divides_by_length) {
  FftProblem problem = problem_of(source.layout, target.layout, axis, is_inverse);
  problem.divides_by_length = divides_by_length;
  const Device& device = target.storage->device();
  if (problem.is_double && !device.has_float64) throw DeviceUnable(device.name + " has no float64");
  const auto attempt = [&] {
    const std::shared_ptr<const FftPlan> plan = plan_for(device, problem);
    if (plan) plan->run(source, target);
    return plan != nullptr;
  };
  try {
    return attempt();
  } catch (const OutOfMemory&) {
    // The tables of other plans may be what is in the way.
    const auto dropped = kept_plans().remove_if(
        [&](const KeptPlan& kept) { return kept.device == &device && kept.problem != problem; });
    if (dropped == 0) throw;
  }
  return attempt();
}

}  // namespace pyker::runtime::opencl
