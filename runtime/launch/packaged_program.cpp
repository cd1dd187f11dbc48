#include "runtime/launch/packaged_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "runtime/errors.h"
#include "runtime/launch/placed_arguments.h"
#include "runtime/views.h"

namespace pyker::runtime {
namespace {

using abi::Step;
using Words = std::span<const std::int64_t>;

void require(bool condition) {
  if (!condition)
    throw abi::ManifestError(fmt::format("{} does not suit the package's kernels", abi::kProgramsFile));
}

class Run {
 public:
  Run(const abi::ProgramSpecialisation& program, std::span<const LaunchArgument> arguments,
      abi::LaunchFacts facts, const Device& device, const KernelFinder& find_kernel)
      : program_(program), facts_(std::move(facts)), device_(&device), find_kernel_(find_kernel) {
    for (const LaunchArgument& argument : arguments)
      arrays_[++last_handle_] = argument.array != nullptr ? *argument.array : Array{};
    const Array words = Array::allocate(device, abi::DType::Int64, {std::max(program.words, 1)});
    words.clear_storage();
    arrays_[++last_handle_] = words;
    for (const abi::Argument& variable : std::span(program.values).subspan(arguments.size()))
      facts_.arguments.push_back({abi::Scalar::integer(0).cast(variable.type.dtype)});
  }

  std::vector<ProgramValue> to_end() {
    std::vector<std::int64_t> words;
    for (std::size_t place = 0; place < program_.steps.size();) {
      const Step& step = program_.steps[place++];
      if (step.kind == Step::Kind::Set) {
        facts_.arguments[step.target].scalar = abi::evaluate(step.values[0], facts_);
        continue;
      }
      words.assign(std::max<std::size_t>(step.values.size(), 2), 0);
      for (std::size_t index = 0; index < step.values.size(); ++index)
        abi::evaluate(step.values[index], facts_).store(&words[index]);
      const Words given = Words(words).first(step.values.size());
      switch (step.kind) {
        case Step::Kind::Jump: place = words[0] == 0 ? step.next : place; break;
        case Step::Kind::Launch: launch(step, given); break;
        case Step::Kind::Allocate: set(step.target, allocate(step, given)); break;
        case Step::Kind::Fetch: set(step.target, fetch(words[0], words[1])); break;
        case Step::Kind::Return: return results(step, given);
        case Step::Kind::Raise:
          // A kernel's error came before any of the host's.
          raise_errors_of_this_thread();
          throw KernelError(step.site.exception, abi::describe(step.site, {.values = {words[0], words[1]}}));
        default: set(step.target, words[0]);
      }
    }
    return {};
  }

 private:
  void set(int variable, std::int64_t bits) {
    facts_.arguments[variable].scalar = abi::Scalar::load(&bits, program_.values[variable].type.dtype);
  }

  /// Null for a handle that is stale, or that was never set.
  const Array* find(std::int64_t handle, int rank) const {
    const auto found = arrays_.find(handle);
    const bool fits = found != arrays_.end() && found->second.storage && found->second.layout.rank() == rank;
    return fits ? &found->second : nullptr;
  }

  std::int64_t allocate(const Step& step, Words words) {
    const Words live = words.subspan(step.axes.size());
    std::erase_if(arrays_, [&](const auto& entry) {
      return entry.first > program_.argument_count + 1 && std::ranges::count(live, entry.first) == 0;
    });
    const Words lengths = words.first(step.axes.size());
    Array array = Array::allocate(*device_, step.dtype, {lengths.begin(), lengths.end()});
    array.layout = dense_layout(step.dtype, array.layout.shape, {step.axes.begin(), step.axes.end()});
    arrays_[++last_handle_] = std::move(array);
    return last_handle_;
  }

  std::int64_t fetch(std::int64_t handle, std::int64_t index) const {
    const Array* vector = find(handle, 1);
    require(vector != nullptr && vector->layout.dtype == abi::DType::Int64 && index >= 0 &&
            index < vector->layout.shape[0]);
    std::int64_t word = 0;
    const abi::Layout one{abi::DType::Int64};
    Array element{vector->storage, one};
    element.layout.offset = vector->layout.offset + index * vector->layout.strides[0];
    element.copy_to({.data = reinterpret_cast<std::byte*>(&word), .layout = one});
    return word;
  }

  void launch(const Step& step, Words words) {
    PackagedKernel& kernel = find_kernel_(step.kernel);
    const std::vector<abi::Argument>& wanted = kernel.signature_of(0).arguments;
    require(step.rank > 0 && words.size() == step.rank + 1 + wanted.size());
    WorkSizes sizes;
    sizes.global.rank = step.rank;
    std::copy_n(words.begin(), step.rank, sizes.global.values.begin());
    if (const std::int64_t local_size = words[step.rank]) sizes.local = {1, {local_size}};
    if (sizes.global.has_zero()) return;
    const std::int64_t* word = &words[step.rank];
    std::vector<LaunchArgument> arguments;
    std::deque<Array> stand_ins;
    for (const auto& [name, type, read, written] : wanted) {
      if (++word; !type.is_array()) {
        arguments.push_back({abi::Scalar::load(word, type.dtype)});
        continue;
      }
      const Array* array = find(*word, type.rank);
      // The kernel takes a branch that does not touch it.
      if (array == nullptr || array->layout.dtype != type.dtype)
        array = &stand_ins.emplace_back(Array::allocate(*device_, type.dtype, abi::Shape(type.rank, 1)));
      arguments.push_back({.array = array});
    }
    kernel.launch(0, arguments, sizes, {&device_, 1});
  }

  Array view(const abi::ProgramResult& result, const std::int64_t* words) const {
    const Array* whole = find(*words++, result.whole_rank);
    require(whole != nullptr);
    Array part{whole->storage, {result.type.dtype, whole->layout.offset}, whole->is_read_only};
    abi::Layout& layout = part.layout;
    for (const std::int64_t stride : whole->layout.strides) layout.offset += *words++ * stride;
    for (const int axis : result.axes) {
      layout.shape.push_back(words[0]);
      layout.strides.push_back(axis < 0 ? 0 : whole->layout.strides[axis] * (words[0] > 1 ? words[1] : 1));
      words += 2;
    }
    if (layout.size() == 0) layout.offset = whole->layout.offset;
    check_view(layout, part.storage->bytes(), false);
    return part;
  }

  std::vector<ProgramValue> results(const Step& step, Words words) const {
    std::vector<ProgramValue> values;
    for (const abi::ProgramResult& result : step.results) {
      ProgramValue& value = values.emplace_back(ProgramValue{result.type});
      if (result.type.is_array()) {
        value.array = view(result, words.data());
      } else {
        value.number = abi::Scalar::load(words.data(), result.type.dtype);
      }
      words = words.subspan(result.count_values());
    }
    return values;
  }

  const abi::ProgramSpecialisation& program_;
  abi::LaunchFacts facts_;
  const Device* device_;
  const KernelFinder& find_kernel_;
  std::map<std::int64_t, Array> arrays_;
  std::int64_t last_handle_ = 0;
};

}  // namespace

const abi::ProgramSpecialisation& match(const abi::PackagedProgram& program,
                                        std::span<const abi::ArgumentType> types) {
  std::string compiled;
  for (const abi::ProgramSpecialisation& each : program.specialisations) {
    const abi::Signature signature = each.signature();
    if (std::ranges::equal(types, signature.arguments, {}, {}, &abi::Argument::type)) return each;
    compiled += "\n  " + describe_call(program.name, signature);
  }
  throw WrongType(fmt::format("{}() was compiled only for:{}", program.name, compiled));
}

std::optional<std::vector<ProgramValue>> run_program(const abi::ProgramSpecialisation& program,
                                                     std::span<const LaunchArgument> arguments,
                                                     const Device& device, const KernelFinder& find_kernel) {
  const PlacedArguments placed(arguments);
  if (!all_hold(program.guards, placed.facts)) return std::nullopt;
  std::vector<ProgramValue> results = Run(program, arguments, placed.facts, device, find_kernel).to_end();
  raise_errors_of_this_thread();
  return results;
}

}  // namespace pyker::runtime
