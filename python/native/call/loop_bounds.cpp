#include "python/native/call/loop_bounds.h"

#include "python/native/array/array.h"

namespace pyker::python {
namespace {

/// False unless it is a tuple of one to three ints, none of them near overflowing.
bool read_numbers(nb::handle tuple, abi::Shape& numbers) {
  if (!PyTuple_CheckExact(tuple.ptr())) return false;
  for (const nb::handle item : nb::borrow<nb::tuple>(tuple)) {
    if (!PyLong_CheckExact(item.ptr())) return false;
    int overflow = 0;
    const std::int64_t number = numbers.emplace_back(PyLong_AsLongLongAndOverflow(item.ptr(), &overflow));
    if (overflow != 0 || number <= -abi::kSizeLimit || number >= abi::kSizeLimit) return false;
  }
  return !numbers.empty() && numbers.size() <= abi::kMaxLaunchRank;
}

std::optional<LoopBounds> read_range(nb::handle arguments, std::string_view marks) {
  abi::Shape given;
  if (!read_numbers(arguments, given)) return std::nullopt;
  const std::int64_t start = given.size() > 1 ? given[0] : 0;
  const std::int64_t step = given.size() > 2 ? given[2] : 1;
  const std::int64_t distance = (given[given.size() > 1 ? 1 : 0] - start) * (step < 0 ? -1 : 1);
  if (step == 0 || distance <= 0) return std::nullopt;
  const std::int64_t count = (distance - 1) / std::abs(step) + 1;
  return LoopBounds{{1, {count}}, {start, step}, marks, nb::int_(start + (count - 1) * step)};
}

std::optional<LoopBounds> read_shape(nb::handle arguments) {
  const bool is_nested = nb::len(arguments) == 1 && PyTuple_CheckExact(PyTuple_GET_ITEM(arguments.ptr(), 0));
  abi::Shape lengths;
  if (!read_numbers(is_nested ? PyTuple_GET_ITEM(arguments.ptr(), 0) : arguments, lengths))
    return std::nullopt;
  LoopBounds bounds{.marks = std::string_view("nnn", lengths.size())};
  for (std::int64_t& length : lengths) {
    if (length <= 0) return std::nullopt;
    bounds.numbers.push_back(bounds.counts.values[bounds.counts.rank++] = length--);
  }
  bounds.last = to_tuple(lengths);
  return bounds;
}

}  // namespace

std::optional<LoopBounds> read_bounds(nb::handle callee, nb::handle arguments, std::string_view marks) {
  const auto found = bridge().library.find(callee.ptr());
  if (found == bridge().library.end()) return std::nullopt;
  const std::string& name = found->second.name;
  std::optional<LoopBounds> bounds = name == "pyker.prange"     ? read_range(arguments, marks)
                                     : name == "pyker.pndrange" ? read_shape(arguments)
                                                                : std::nullopt;
  if (bounds) runtime::check_work_sizes({bounds->counts}, false, "the loop");
  return bounds;
}

}  // namespace pyker::python
