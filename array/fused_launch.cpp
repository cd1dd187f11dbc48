#include "array/fused_launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "array/host_backend.h"
#include "ir/module.h"
#include "jit/tuned_kernel.h"

namespace pyker::array {
namespace {

using frontend::Object;

std::int64_t product(std::span<const std::int64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), std::int64_t{1}, std::multiplies());
}

/// A launch's arguments, and the key of its kernel. What the frontend needs is made only for a new key.
class Binder {
 public:
  Binder(const Program& program, const Loops& loops, const Array& out, bool describes)
      : describes_(describes) {
    arrays_.reserve(program.inputs.size());
    append(loops.name);
    Object written = array(out, "out");
    if (describes) kernel.arguments.push_back(std::move(written));
    for (const LoopArgument& argument : loops.arguments) {
      Object object = loop_argument(argument);
      if (describes) kernel.arguments.push_back(std::move(object));
    }
    for (const Operand& operand : program.inputs) {
      Object object = input(operand);
      if (describes) kernel.inputs.push_back(std::move(object));
    }
    for (const frontend::FusedStep& step : program.steps) {
      append({static_cast<int>(step.kind), static_cast<int>(step.dtype), step.id,
              static_cast<int>(step.operands.size())});
      for (const int operand : step.operands) append({operand});
      append(step.function);
    }
    if (!describes) return;
    kernel.loops = loops.name;
    kernel.steps = program.steps;
  }

  void append(std::initializer_list<int> numbers) {
    key.append(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(int));
  }

  std::string key;
  std::vector<runtime::LaunchArgument> arguments;
  frontend::FusedKernel kernel;

 private:
  void append(std::string_view text) { key.append(text).push_back('\0'); }

  Object passed(runtime::LaunchArgument argument, abi::ArgumentType type, const char* name) {
    append({static_cast<int>(type.dtype), type.rank});
    const int number = static_cast<int>(arguments.size());
    arguments.push_back(argument);
    if (!describes_) return {};
    return {.kind = Object::Kind::Argument, .type = type, .argument = number, .name = name};
  }

  Object array(const Array& given, const char* name) {
    return passed({.array = &given}, {given.layout.dtype, given.layout.rank()}, name);
  }

  Object scalar(abi::Scalar value, const char* name, bool weak = false) {
    // No kernel takes a float16, and every one is also a float32.
    if (value.type() == DType::Float16) value = value.cast(DType::Float32);
    return passed({value}, {value.type(), abi::ArgumentType::kScalar, weak}, name);
  }

  Object number(const Operand& operand, const char* name) {
    Object real = scalar(operand.real, name);
    if (!abi::is_complex(operand.layout.dtype)) return real;
    return {.kind = Object::Kind::Complex,
            .type = {operand.layout.dtype},
            .elements = {std::move(real), scalar(operand.imaginary, name)}};
  }

  Object loop_argument(const LoopArgument& argument) {
    switch (argument.kind) {
      case LoopArgument::Kind::Size: return scalar(abi::Scalar::integer(argument.size), "count", true);
      case LoopArgument::Kind::Number: return number(*argument.number, "start");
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
  std::vector<Array> arrays_;
};

/// Calls `use` with the kernel and its call.
template <typename Use>
auto with_kernel(Program program, const Shape& shape, const Loops& loops, const Array& out,
                 const Settings& settings, Use&& use) {
  // On so few elements nothing is gained by tuning, and one build serves every layout.
  constexpr std::int64_t kFewElements = 2048;
  constexpr std::size_t kMostKernels = 4096;
  static auto& kernels = *new std::unordered_map<std::string, std::shared_ptr<jit::TunedKernel>>;
  const bool is_small = product(shape) <= kFewElements;
  if (!is_small) join_shifted_views(program);
  Binder binder(program, loops, out, false);
  frontend::Options options{.fastmath = settings.fastmath, .boundscheck = false};
  // Python's floats took the arrays' types before they got here.
  options.fastmath.single = false;
  binder.append({is_small, options.fastmath.contract, options.fastmath.reassociate, options.fastmath.native});
  auto found = kernels.find(binder.key);
  if (found == kernels.end()) {
    compiler::TypedKernel typed(
        frontend::lower_fused_kernel(Binder(program, loops, out, true).kernel, options), options);
    if (kernels.size() == kMostKernels) kernels.clear();
    found =
        kernels.emplace(binder.key, std::make_shared<jit::TunedKernel>(std::move(typed), !is_small)).first;
  }
  const std::shared_ptr<jit::TunedKernel> kernel = found->second;
  return use(*kernel, runtime::Call{binder.arguments, loops.sizes, settings.devices, "an array expression"});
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

bool launch(Program program, const Shape& shape, const Loops& loops, const Array& out,
            const Settings& settings) {
  program.note_use();
  const runtime::Device& device =
      *with_kernel(std::move(program), shape, loops, out, settings,
                   [](jit::TunedKernel& kernel, const runtime::Call& call) { return &kernel.launch(call); });
  host_backend().note_use(device);
  return !device.is_host();
}

std::string describe_launch(Program program, const Shape& shape, const Loops& loops, const Array& out,
                            const Settings& settings) {
  return with_kernel(std::move(program), shape, loops, out, settings,
                     [](jit::TunedKernel& kernel, const runtime::Call& call) {
                       const runtime::Implementation& chosen = *kernel.preview(call).implementation;
                       std::string text;
                       for (const std::string& decision : chosen.decisions) text += decision + "\n";
                       return text + "\n" + *chosen.source;
                     });
}

}  // namespace pyker::array
