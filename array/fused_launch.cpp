#include "array/fused_launch.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "array/host_evaluator.h"
#include "ir/module.h"
#include "ir/passes/simplify/passes.h"
#include "jit/tuned_kernel.h"
#include "runtime/launch/pass_settings.h"

namespace pyker::array {
namespace {

using frontend::Object;

std::int64_t product(std::span<const std::int64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), std::int64_t{1}, std::multiplies());
}

/// Such a number is compiled in, so that its power becomes a product.
bool is_small_exponent(const Program& program, const Operand& input) {
  const DType type = input.layout.dtype;
  if (input.kind != Operand::Kind::Number || input.is_data ||
      (type != DType::Float32 && type != DType::Float64) || !ir::is_small_exponent(input.real.as_real()))
    return false;
  return std::ranges::any_of(program.steps, [&](const frontend::FusedStep& step) {
    if (step.function != "numpy.power" && step.function != "numpy.float_power") return false;
    const frontend::FusedStep& second = program.steps[step.operands[1]];
    return second.kind == frontend::FusedStep::Kind::Number && &program.inputs[second.id] == &input;
  });
}

/// A launch's arguments, and the key of its kernel. What the frontend needs is made only for a new key.
class Binder {
 public:
  Binder(const Program& program, const Loops& loops, std::span<const Array> outs, bool describes)
      : describes_(describes) {
    arrays_.reserve(program.inputs.size());
    key.reserve(512);
    append(loops.name);
    Object written = outs.size() == 1 ? array(outs[0], "out")
                                      : tuple(outs, [&](const Array& out) { return array(out, "out"); });
    if (describes) kernel.arguments.push_back(std::move(written));
    for (const LoopArgument& argument : loops.arguments) {
      Object object = loop_argument(argument);
      if (describes) kernel.arguments.push_back(std::move(object));
    }
    for (const Operand& operand : program.inputs) {
      Object object = is_small_exponent(program, operand) ? exponent(operand.real) : input(operand);
      if (describes) kernel.inputs.push_back(std::move(object));
    }
    for (const frontend::FusedStep& step : program.steps) {
      append({static_cast<int>(step.kind), static_cast<int>(step.dtype), step.id,
              static_cast<int>(step.operands.size())});
      for (const int operand : step.operands) append({operand});
      append(step.function);
    }
    const std::span<const int> results(program.results.data(), outs.size() > 1 ? program.results.size() : 0);
    for (const int step : results) append({step});
    if (!describes) return;
    kernel.results.assign(results.begin(), results.end());
    kernel.loops = loops.name;
    kernel.steps.assign(program.steps.begin(), program.steps.end());
  }

  void append(std::initializer_list<int> numbers) {
    key.append(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(int));
  }

  std::string key;
  SmallVector<runtime::LaunchArgument, 8> arguments;
  frontend::FusedKernel kernel;

 private:
  void append(std::string_view text) { key.append(text).push_back('\0'); }

  Object passed(runtime::LaunchArgument argument, abi::ArgumentType type, const char* name) {
    append({static_cast<int>(type.dtype), type.rank, type.weak});
    const int number = static_cast<int>(arguments.size());
    arguments.push_back(argument);
    if (!describes_) return {};
    return {.kind = Object::Kind::Argument, .type = type, .argument = number, .name = name};
  }

  Object array(const Array& given, const char* name) {
    return passed({.array = &given}, {given.layout.dtype, given.layout.rank()}, name);
  }

  Object scalar(abi::Scalar value, const char* name, bool weak = false) {
    return passed({value}, {value.type(), abi::ArgumentType::kScalar, weak}, name);
  }

  Object number(const Operand& operand, const char* name) {
    Object real = scalar(operand.real, name, operand.is_weak);
    if (!abi::is_complex(operand.layout.dtype)) return real;
    return {.kind = Object::Kind::Complex,
            .type = {operand.layout.dtype, abi::ArgumentType::kScalar, operand.is_weak},
            .elements = {std::move(real), scalar(operand.imaginary, name, operand.is_weak)}};
  }

  template <typename Items, typename Bind>
  Object tuple(const Items& items, const Bind& bind) {
    append({static_cast<int>(items.size())});
    Object all{.kind = Object::Kind::Tuple};
    for (const auto& item : items) all.elements.push_back(bind(item));
    return all;
  }

  Object loop_argument(const LoopArgument& argument) {
    const auto count = [&](std::int64_t size) { return scalar(abi::Scalar::integer(size), "count", true); };
    append({static_cast<int>(argument.kind)});
    switch (argument.kind) {
      case LoopArgument::Kind::Size: return count(argument.size);
      case LoopArgument::Kind::Shape: return tuple(argument.shape, count);
      case LoopArgument::Kind::Number:
        return argument.number != nullptr ? number(*argument.number, "start") : Object{Object::Kind::None};
      case LoopArgument::Kind::Function:
        append(argument.function);
        return {.kind = Object::Kind::Library, .name = std::string(argument.function)};
      case LoopArgument::Kind::Constant: break;
    }
    append({static_cast<int>(argument.size)});
    return {.kind = Object::Kind::Constant,
            .type = {DType::Int64, abi::ArgumentType::kScalar, true},
            .constant = abi::Scalar::integer(argument.size)};
  }

  Object exponent(abi::Scalar value) {
    append({-1, static_cast<int>(2 * value.as_real())});
    return {.kind = Object::Kind::Constant,
            .type = {value.type(), abi::ArgumentType::kScalar},
            .constant = value};
  }

  Object input(const Operand& operand) {
    append({static_cast<int>(operand.kind)});
    if (operand.kind == Operand::Kind::Number) return number(operand, "number");
    if (operand.storage) return array(arrays_.emplace_back(Array{operand.storage, operand.layout}), "x");
    Object terms{.kind = Object::Kind::Tuple};
    terms.elements.push_back(scalar(abi::Scalar::integer(operand.layout.offset), "first"));
    for (const std::int64_t step : operand.layout.strides)
      terms.elements.push_back(scalar(abi::Scalar::integer(step), "step"));
    return terms;
  }

  bool describes_;
  SmallVector<Array, 8> arrays_;
};

/// On so few elements nothing is gained by tuning, and one build serves every layout.
bool is_small(const Shape& shape) {
  constexpr std::int64_t kFewElements = 2048;
  return product(shape) <= kFewElements;
}

template <typename Describe>
std::shared_ptr<jit::TunedKernel> kernel_for(Binder& binder, const Describe& describe, const Loops& loops,
                                             bool is_small, const Settings& settings) {
  constexpr std::size_t kMostKernels = 4096;
  static auto& kernels = *new std::unordered_map<std::string, std::shared_ptr<jit::TunedKernel>>;
  frontend::Options options{.fastmath = settings.fastmath, .boundscheck = false};
  // Python's floats took the arrays' types before they got here.
  options.fastmath.single = false;
  binder.append({is_small, options.fastmath.contract, options.fastmath.reassociate, options.fastmath.native});
  if (const auto found = kernels.find(binder.key); found != kernels.end()) return found->second;
  abi::PassSettings passes = runtime::pass_settings();
  if (loops.has_long_items) passes.skipped.insert("peel_interior");
  auto made = std::make_shared<jit::TunedKernel>(
      compiler::TypedKernel(frontend::lower_fused_kernel(describe(), options), options, std::move(passes)),
      !is_small);
  if (kernels.size() == kMostKernels) kernels.clear();
  return kernels[binder.key] = std::move(made);
}

}  // namespace

runtime::WorkSizes items_for(const Shape& shape) {
  runtime::WorkSizes sizes;
  const int rank = sizes.global.rank = std::min(static_cast<int>(shape.size()), abi::kMaxLaunchRank);
  std::copy(shape.end() - rank, shape.end(), sizes.global.values.begin());
  sizes.global.values[0] = product({shape.begin(), shape.end() - rank + 1});
  return sizes;
}

runtime::WorkSizes groups_of_items(std::int64_t groups) {
  return {.global = {1, {groups * kGroupItems}}, .local = {1, {kGroupItems}}};
}

bool has_wide_groups(const runtime::Device& device) {
  return runtime::target_for(device) == abi::Target::Gpu && device.max_group_size >= kGroupItems;
}

bool launch(Program program, const Shape& shape, const Loops& loops, std::span<const Array> outs,
            const Settings& settings) {
  program.note_use();
  if (!is_small(shape)) join_shifted_views(program);
  Binder binder(program, loops, outs, false);
  const auto describe = [&] { return Binder(program, loops, outs, true).kernel; };
  const runtime::Call call{binder.arguments, loops.sizes, settings.devices, "an array expression"};
  if (loops.user_function != nullptr) return loops.user_function->launch(binder.key, describe, call);
  const runtime::Device& device =
      kernel_for(binder, describe, loops, is_small(shape), settings)->launch(call);
  note_device(device);
  return device.runs_compiled_code;
}

std::string describe_launch(Program program, const Shape& shape, const Loops& loops, const Array& out,
                            const Settings& settings) {
  if (!is_small(shape)) join_shifted_views(program);
  Binder binder(program, loops, {&out, 1}, true);
  const auto kernel = kernel_for(
      binder, [&] { return binder.kernel; }, loops, is_small(shape), settings);
  const runtime::Implementation& chosen =
      *kernel->preview({binder.arguments, loops.sizes, settings.devices}).implementation;
  std::string text;
  for (const std::string& decision : chosen.decisions) text += decision + "\n";
  return text + "\n" + *chosen.source;
}

}  // namespace pyker::array
