#include "array/interpreter.h"

#include <algorithm>
#include <cstring>
#include <memory_resource>
#include <optional>

#include "array/cast_loops.h"
#include "runtime/host_array.h"
#include "runtime/profiling.h"
#include "support/system.h"

namespace pyker::array {
namespace {

using frontend::FusedStep;

// Beyond this, the steps' results no longer stay in a core's own cache.
constexpr std::int64_t kMostElements = 4096;

/// A value for each index, in C order.
struct Elements {
  std::byte* start = nullptr;
  std::intptr_t step = 0;

  std::byte* at(std::int64_t index) const { return start + index * step; }
  std::int64_t integer_at(std::int64_t index) const { return *reinterpret_cast<std::int64_t*>(at(index)); }
};

void call(const InnerLoop& loop, std::span<const Elements> operands, std::intptr_t count) {
  std::array<char*, 4> starts{};
  std::array<std::intptr_t, 4> steps{};
  for (std::size_t place = 0; place < operands.size(); ++place) {
    starts[place] = reinterpret_cast<char*>(operands[place].start);
    steps[place] = operands[place].step;
  }
  loop.function(starts.data(), &count, steps.data(), loop.data);
}

/// Copies the element at `source(index)` to each index of `target`.
template <typename Source>
void copy_each(Elements target, std::int64_t count, DType dtype, const Source& source) {
  const auto copy = [&](auto bytes) {
    for (std::int64_t index = 0; index < count; ++index)
      std::memmove(target.at(index), source(index), bytes());
  };
  switch (abi::size_of(dtype)) {
    case 1: return copy(std::integral_constant<int, 1>());
    case 2: return copy(std::integral_constant<int, 2>());
    case 4: return copy(std::integral_constant<int, 4>());
    case 8: return copy(std::integral_constant<int, 8>());
    default: return copy(std::integral_constant<int, 16>());
  }
}

/// Unless the values are there already.
void unpack(Elements values, std::byte* memory, const Layout& layout) {
  const Elements target{memory + layout.offset, layout.strides[0]};
  const int bytes = abi::size_of(layout.dtype);
  if (layout.rank() > 1) {
    Layout source = Layout::contiguous(layout.dtype, layout.shape);
    for (std::int64_t& stride : source.strides) stride = stride / bytes * values.step;
    runtime::copy_elements({values.start, source}, {memory, layout});
  } else if (values.step == bytes && target.step == bytes) {
    if (values.start != target.start) std::memmove(target.start, values.start, layout.size() * bytes);
  } else if (values.start != target.start || values.step != target.step) {
    copy_each(target, layout.size(), layout.dtype, [&](std::int64_t at) { return values.at(at); });
  }
}

/// The memory of a program's arrays, once nothing else is working on it.
class Memory {
 public:
  Memory(const Program& program, std::span<const Array> outs) : outs_(outs) {
    for (const Operand& input : program.inputs) {
      if (input.storage) input.storage->materialise();
    }
    for (const Array& out : outs) out.storage->prepare_for_write();
    is_out_shared_ = outs.front().storage->is_shared();
    for (const Operand& input : program.inputs) {
      inputs.push_back(input.storage ? reach(*input.storage, input.layout) : nullptr);
      if (input.storage) errors_.push_back(&input.storage->errors());
    }
    for (const Array& out : outs) outputs.push_back(reach(*out.storage, out.layout));
    if (runtime::is_profiling()) stopwatch_.emplace();
  }

  /// Accounts for the work as for a launch.
  void finish(const Program& program, const std::string& name) {
    program.note_use();
    for (const Array& out : outs_) {
      out.storage->record_write();
      runtime::inherit_errors(errors_, std::array{&out.storage->errors()});
    }
    runtime::count(runtime::stats.launches);
    runtime::Storage& first = *outs_.front().storage;
    if (stopwatch_) stopwatch_->report(runtime::Activity::Kernel, name, first.device(), bytes_);
    if (is_out_shared_) runtime::raise_pending(first.errors(), nullptr);
  }

  bool are_usable = true;
  SmallVector<std::byte*, 8> inputs;
  SmallVector<std::byte*, 2> outputs;

 private:
  std::byte* reach(runtime::Storage& storage, const Layout& layout) {
    const runtime::Device& device = storage.device();
    are_usable = are_usable && device.is_native() && !storage.has_external_users();
    if (!are_usable) return nullptr;
    device.backend->finish();
    std::byte* start = held_.emplace_back(storage.place()).address();
    const int bytes = abi::size_of(layout.dtype);
    are_usable = start != nullptr && reinterpret_cast<std::uintptr_t>(start) % std::min(bytes, 8) == 0;
    bytes_ += layout.size() * bytes;
    return start;
  }

  std::span<const Array> outs_;
  bool is_out_shared_ = false;
  std::int64_t bytes_ = 0;
  SmallVector<runtime::Storage::Place, 8> held_;
  SmallVector<runtime::PendingErrors*, 8> errors_;
  std::optional<runtime::Stopwatch> stopwatch_;
};

class Interpreter {
 public:
  /// `groups` arrange the axes of the `indices`, and of the inputs with them, as in `merge_axes`.
  Interpreter(const Program& program, std::span<std::byte* const> memory, Layouts indices,
              std::span<const runtime::Axes> groups)
      : program_(program), memory_(memory), count_(indices.front()->size()) {
    layouts_.reserve(program.inputs.size());
    for (const Operand& input : program.inputs) {
      layouts_.push_back(input.layout);
      if (input.varies()) indices.push_back(&layouts_.back());
    }
    if (indices.front()->rank() != 1 || groups.size() != 1) runtime::merge_axes(indices, groups);
  }

  /// The last step's values, which may be left in `target`. Empty if NumPy lacks a loop.
  std::optional<Elements> run(std::optional<Elements> target) {
    const int count = static_cast<int>(program_.steps.size());
    SmallVector<int, 32> last_use(count);
    for (int place = 0; place < count; ++place) {
      for (const int operand : program_.steps[place].operands) last_use[operand] = place;
    }
    for (const int result : program_.results) last_use[result] = count;
    for (int place = 0; place < count; ++place) {
      const FusedStep& step = program_.steps[place];
      if (step.dtype == DType::Float16) return std::nullopt;
      const std::optional<Elements> value = evaluate(step, place + 1 == count ? target : std::nullopt);
      if (!value) return std::nullopt;
      values_.push_back(*value);
      for (const int operand : step.operands) {
        // A part is a view of its operand's buffer.
        if (is_part(step)) last_use[operand] = count;
        const FusedStep& used = program_.steps[operand];
        if (last_use[operand] != place || used.kind != FusedStep::Kind::Call || is_part(used)) continue;
        last_use[operand] = count;
        spare_.emplace_back(abi::size_of(used.dtype), values_[operand]);
      }
    }
    return values_.back();
  }

  Elements allocate(DType dtype, std::int64_t count) {
    const int bytes = abi::size_of(dtype);
    return {static_cast<std::byte*>(arena_.allocate(count * bytes, 64)), count == 1 ? 0 : bytes};
  }

  Elements values_of(int step) const { return values_[step]; }

 private:
  std::optional<Elements> evaluate(const FusedStep& step, std::optional<Elements> target) {
    switch (step.kind) {
      case FusedStep::Kind::Number: return number(program_.inputs[step.id]);
      case FusedStep::Kind::Load: return load(memory_[step.id], layouts_[step.id]);
      case FusedStep::Kind::Position: return offsets(step);
      case FusedStep::Kind::Cast: return cast(step);
      case FusedStep::Kind::Gather: {
        const Elements places = offsets(step);
        const Elements result = allocate(step.dtype, count_);
        copy_each(result, count_, step.dtype,
                  [&](std::int64_t at) { return memory_[step.id] + places.integer_at(at); });
        return result;
      }
      case FusedStep::Kind::Call: break;
    }
    if (is_part(step)) {
      const Elements whole = values_[step.operands[0]];
      return Elements{whole.start + (step.function == kRealPart ? 0 : abi::size_of(step.dtype)), whole.step};
    }
    return apply(step, target ? *target : buffer_for(step.dtype));
  }

  static bool is_part(const FusedStep& step) {
    return step.function == kRealPart || step.function == kImaginaryPart;
  }

  /// One that is done with is likely to be in the cache still.
  Elements buffer_for(DType dtype) {
    for (auto spare = spare_.end(); spare != spare_.begin();) {
      if ((--spare)->first != abi::size_of(dtype)) continue;
      const Elements found = spare->second;
      spare_.erase(spare);
      return found;
    }
    return allocate(dtype, count_);
  }

  Elements number(const Operand& operand) {
    const DType dtype = operand.layout.dtype;
    const Elements result = allocate(dtype, 1);
    operand.real.store(result.start);
    if (abi::is_complex(dtype)) operand.imaginary.store(result.start + abi::size_of(dtype) / 2);
    return result;
  }

  Elements load(std::byte* memory, const Layout& layout) {
    if (layout.rank() == 1) return {memory + layout.offset, layout.strides[0]};
    const Layout packed = Layout::contiguous(layout.dtype, layout.shape);
    const int bytes = abi::size_of(layout.dtype);
    if (runtime::same_elements({layout.dtype, 0, layout.shape, layout.strides}, packed))
      return {memory + layout.offset, bytes};
    const Elements result = allocate(layout.dtype, count_);
    runtime::copy_elements({memory, layout}, {result.start, packed});
    return result;
  }

  /// Where the step's operands lead in its input, or with none, the program's own index.
  Elements offsets(const FusedStep& step) {
    const Layout& layout = layouts_[step.id];
    const Elements result = allocate(DType::Int64, count_);
    // Positions wrap, as int64 does.
    const std::span<std::uint64_t> sums(reinterpret_cast<std::uint64_t*>(result.start), count_);
    std::ranges::fill(sums, layout.offset);
    for (std::size_t axis = 0; axis < step.operands.size(); ++axis) {
      const Elements along = values_[step.operands[axis]];
      const std::uint64_t stride = layout.strides[axis];
      for (std::int64_t at = 0; at < count_; ++at) sums[at] += along.integer_at(at) * stride;
    }
    if (!program_.inputs[step.id].varies()) return result;
    for (std::int64_t axis = layout.rank() - 1, done = 1; axis >= 0; done *= layout.shape[axis--]) {
      for (std::int64_t at = done; at < done * layout.shape[axis]; ++at)
        sums[at] = sums[at - done] + layout.strides[axis];
    }
    return result;
  }

  Elements cast(const FusedStep& step) {
    const Elements source = values_[step.operands[0]];
    const std::int64_t count = source.step == 0 ? 1 : count_;
    const Elements result = allocate(step.dtype, count);
    cast_elements(program_.steps[step.operands[0]].dtype, source.start, source.step, step.dtype, result.start,
                  count);
    return result;
  }

  std::optional<Elements> apply(const FusedStep& step, Elements result) {
    SmallVector<Elements, 4> operands;
    SmallVector<DType, 4> types;
    for (const int operand : step.operands) {
      operands.push_back(values_[operand]);
      types.push_back(program_.steps[operand].dtype);
    }
    if (step.function == "numpy.where") {
      copy_each(result, count_, step.dtype, [&](std::int64_t at) {
        return operands[*operands[0].at(at) != std::byte{0} ? 1 : 2].at(at);
      });
      return result;
    }
    const InnerLoop loop = find_inner_loop(step.function, types, step.id, step.dtype);
    if (loop.function == nullptr) return std::nullopt;
    for (int place = 0; place < loop.results; ++place)
      operands.push_back(place == std::max(step.id, 0) ? result : allocate(DType::Complex128, count_));
    call(loop, operands, count_);
    return result;
  }

  /// An Evaluation guards it, and nothing here lets another one start.
  static std::span<std::byte> scratch() {
    static std::vector<std::byte>& bytes = *new std::vector<std::byte>(std::size_t{512} << 10);
    return bytes;
  }

  const Program& program_;
  std::span<std::byte* const> memory_;
  std::int64_t count_;
  SmallVector<Layout, 8> layouts_;
  SmallVector<Elements, 32> values_;
  /// With the bytes of an element.
  SmallVector<std::pair<int, Elements>, 8> spare_;
  std::pmr::monotonic_buffer_resource arena_{scratch().data(), scratch().size()};
};

}  // namespace

bool may_use_numpy(const runtime::Device& device) {
  static const bool is_tuning_forced = !system::environment("PYKER_TUNE").empty();
  return device.is_native() && !is_tuning_forced;
}

bool suits_interpreter(const Settings& settings, const Shape& shape) {
  return may_use_numpy(settings.device()) && Layout{.shape = shape}.size() <= kMostElements;
}

bool interpret(const Program& program, std::span<const Array> outs) {
  Memory memory(program, outs);
  if (!memory.are_usable) return false;
  SmallVector<Layout, 2> layouts;
  for (const Array& out : outs) layouts.push_back(out.layout);
  Layouts arranged;
  for (Layout& layout : layouts) arranged.push_back(&layout);
  const Layout& first = layouts.front();
  Interpreter interpreter(program, memory.inputs, std::move(arranged),
                          std::array{runtime::memory_order(std::array{&first}, first.rank())});
  const bool is_direct = outs.size() == 1 && first.rank() == 1;
  const std::optional<Elements> last = interpreter.run(
      is_direct ? std::optional(Elements{memory.outputs[0] + first.offset, first.strides[0]}) : std::nullopt);
  if (!last) return false;
  for (std::size_t place = outs.size(); place-- > 0;)
    unpack(outs.size() > 1 ? interpreter.values_of(program.results[place]) : *last, memory.outputs[place],
           layouts[place]);
  static const std::string kName = "store_elements";
  memory.finish(program, kName);
  return true;
}

bool interpret_fold(const Program& program, const Layout& spread, const Fold& how, const Array& result,
                    bool folds_fastest_axis) {
  const DType dtype = result.layout.dtype;
  const InnerLoop loop = find_inner_loop(how.function, std::array{dtype, dtype}, -1, dtype);
  Memory memory(program, {&result, 1});
  if (loop.function == nullptr || !memory.are_usable) return false;
  const std::int64_t results = result.layout.size();
  const std::int64_t length = spread.size() / results;
  // As in NumPy, a sum is pairwise only along the fastest axis, where a short one is from left to right too.
  constexpr std::int64_t kShortestPairwise = 8;
  const bool is_by_rows =
      results == 1 || (folds_fastest_axis && length >= std::min(results, kShortestPairwise));
  runtime::Axes kept;
  runtime::Axes folded;
  for (int axis = 0; axis < spread.rank(); ++axis)
    (spread.strides[axis] != 0 && spread.shape[axis] > 1 ? kept : folded).push_back(axis);
  std::ranges::sort(kept, std::greater(), [&](int axis) { return spread.strides[axis]; });
  const std::array groups = is_by_rows ? std::array{kept, folded} : std::array{folded, kept};
  Layout index = spread;
  Interpreter interpreter(program, memory.inputs, {&index}, std::span(groups).last(kept.empty() ? 1 : 2));
  const std::optional<Elements> values = interpreter.run(std::nullopt);
  if (!values) return false;

  const Elements totals{memory.outputs[0], abi::size_of(dtype)};
  how.identity.real.store(totals.start);
  if (abi::is_complex(dtype)) how.identity.imaginary.store(totals.start + totals.step / 2);
  copy_each(totals, results, dtype, [&](std::int64_t /*at*/) { return totals.start; });
  const std::int64_t inner = is_by_rows ? length : results;
  for (std::int64_t outer = 0; outer < spread.size() / inner; ++outer) {
    const Elements running = is_by_rows ? Elements{totals.at(outer), 0} : totals;
    call(loop, std::array{running, Elements{values->at(outer * inner), values->step}, running}, inner);
  }
  static const std::string kName = "fold_serially";
  memory.finish(program, kName);
  return true;
}

std::optional<abi::Scalar> interpret_scalar(const Program& program, const Shape& shape,
                                            std::span<std::byte* const> memory) {
  const DType dtype = program.steps.back().dtype;
  Layout index = Layout::contiguous(dtype, shape);
  Interpreter interpreter(program, memory, {&index}, std::array{runtime::Axes{}});
  const std::optional<Elements> value = interpreter.run(std::nullopt);
  return value ? std::optional(abi::Scalar::load(value->start, dtype)) : std::nullopt;
}

}  // namespace pyker::array
