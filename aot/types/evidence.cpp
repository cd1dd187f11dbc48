#include "aot/types/evidence.h"

#include <fmt/core.h>

#include <algorithm>

namespace pyker::aot {

Evidence::Evidence(const std::vector<syntax::Parameter>& parameters) {
  for (const syntax::Parameter& parameter : parameters) seen_.push_back({.name = parameter.name});
}

void Evidence::need_integer(const Flow& value) {
  for (const int parameter : value.sources) seen_[parameter].usage.is_integer = true;
  for (const Flow& element : value.elements) need_integer(element);
}

void Evidence::need_axes(const std::set<View>& views, int count) {
  is_measured(views);
  for (const auto& [parameter, depth] : views)
    seen_[parameter].least_rank = std::clamp(depth + count, seen_[parameter].least_rank, kMaxRank);
}

void Evidence::need_array(const Flow& value, int count) {
  need_axes(value.views, count);
  if (!value.operands.empty())
    mixtures_.push_back(
        {.operands = value.operands, .axes = count, .is_satisfied = value.made_axes >= count});
}

void Evidence::set_rank(const std::set<View>& views, int count) {
  for (const auto& [parameter, depth] : views)
    seen_[parameter].usage.rank = std::clamp(depth + count, 0, kMaxRank);
}

void Evidence::doubt_rank(const Flow& value, const std::string& cause) {
  for (const auto* views : {&value.views, &value.operands}) {
    for (const View& view : *views) {
      seen_[view.parameter].usage.is_doubtful = true;
      seen_[view.parameter].usage.cause_of_doubt = cause;
    }
  }
}

void Evidence::is_measured(const std::set<View>& views) {
  for (const View& view : views) seen_[view.parameter].usage.is_array = true;
}

void Evidence::is_launched_over(const std::set<View>& views) {
  for (const View& view : views) seen_[view.parameter].shape_is_the_launch = true;
}

void Evidence::reads_dimension(int dimension) { dimensions_ = std::max(dimensions_, dimension + 1); }

void Evidence::is_tested(const Flow& value) {
  for (const View& view : value.views) seen_[view.parameter].is_tested = true;
}

void Evidence::is_computed_with(const Flow& value) {
  for (const View& view : value.views) seen_[view.parameter].is_computed_with = true;
  for (const Flow& element : value.elements) is_computed_with(element);
}

void Evidence::is_compared(const Flow& left, const Flow& right) {
  const auto is_count = [&](int parameter) { return seen_[parameter].usage.is_integer; };
  if (!left.is_position || !std::ranges::all_of(left.sources, is_count)) return;
  for (const int parameter : right.summands) seen_[parameter].bounds_a_position = true;
}

void Evidence::is_stored(const Flow& target, const Flow& value, bool must_fit) {
  is_computed_with(value);
  if (must_fit) need_axes(target.views, std::max(value.made_axes, value.elements.empty() ? 0 : 1));
  std::set<View> operands = value.operands;
  operands.insert(value.views.begin(), value.views.end());
  if (!target.views.empty() && !operands.empty()) mixtures_.push_back({operands, 1, target.views, must_fit});
}

void Evidence::is_multiplied(const Flow& value) {
  need_array(value);
  for (const View& view : value.views) seen_[view.parameter].is_multiplied = true;
}

void Evidence::is_compared_with_text(const Flow& value) {
  for (const View& view : value.views)
    seen_[view.parameter].usage.obstacle =
        fmt::format("it compares '{}' with a string", seen_[view.parameter].name);
}

void Evidence::is_called(const Flow& value) {
  for (const View& view : value.views)
    seen_[view.parameter].usage.obstacle = fmt::format("it calls '{}'", seen_[view.parameter].name);
}

void Evidence::has_field(const Flow& holder, const std::string& name, bool is_attribute) {
  for (const auto& [parameter, depth] : holder.views) {
    Seen& seen = seen_[parameter];
    const std::string reason = fmt::format("it reads the field '{}' of '{}'", name, seen.name);
    (is_attribute && depth == 0 ? seen.attribute : seen.usage.obstacle) = reason;
  }
}

int Evidence::axes_of(const View& view) const {
  const Seen& seen = seen_[view.parameter];
  const int unless_indexed = seen.usage.is_array ? 1 : 0;
  return seen.usage.rank.value_or(seen.least_rank >= 0 ? seen.least_rank : unless_indexed) - view.depth;
}

void Evidence::make_room(const Mixture& stored) {
  if (!stored.must_fit) return;
  int axes = 0;
  for (const View& view : stored.operands) axes = std::max(axes, axes_of(view));
  for (const View& target : stored.targets) {
    if (axes > axes_of(target)) need_axes({target}, axes);
  }
}

void Evidence::resolve_ranks(const Mixture& mixture) {
  const auto is_array = [&](const View& view) { return axes_of(view) >= mixture.axes; };
  if (!mixture.targets.empty() && std::ranges::none_of(mixture.targets, is_array)) return;
  const bool needs_one =
      mixture.targets.empty() && !mixture.is_satisfied && std::ranges::none_of(mixture.operands, is_array);
  for (const View& view : mixture.operands) {
    Usage& usage = seen_[view.parameter].usage;
    // Two rows in one sum are surely alike; two whole parameters may be an array and a number.
    const bool is_sure = needs_one && (mixture.operands.size() == 1 || view.depth > 0);
    if (is_array(view) || usage.rank || (usage.is_integer && !usage.is_array)) continue;
    usage.is_doubtful = usage.is_doubtful || !is_sure;
    const bool has_rows =
        std::ranges::any_of(mixture.operands, [](const View& each) { return each.depth > 0; });
    if (needs_one && (view.depth > 0 || !has_rows)) need_axes({view}, mixture.axes);
  }
}

std::vector<Usage> Evidence::conclude() && {
  for (Seen& seen : seen_) {
    if (!seen.usage.is_array && seen.bounds_a_position) seen.usage.is_integer = true;
  }
  // What is stored says nothing certain, so it is resolved last.
  std::stable_partition(mixtures_.begin(), mixtures_.end(),
                        [](const Mixture& mixture) { return mixture.targets.empty(); });
  for (const Mixture& mixture : mixtures_) {
    make_room(mixture);
    resolve_ranks(mixture);
  }

  std::vector<Usage> usages;
  for (const Seen& seen : seen_) {
    Usage& usage = usages.emplace_back(seen.usage);
    if (!usage.rank && seen.is_multiplied && seen.least_rank < 2) usage.is_doubtful = true;
    if (!usage.rank && seen.least_rank >= 0) usage.rank = seen.least_rank;
    if (!usage.rank && seen.shape_is_the_launch && dimensions_ > 0) usage.rank = dimensions_;
    usage.is_flag = seen.is_tested && !seen.is_computed_with;
    // On what is otherwise an array, it is more likely a slip, which the frontend will point out.
    if (!usage.is_array && !seen.attribute.empty()) usage.obstacle = seen.attribute;
  }
  return usages;
}

}  // namespace pyker::aot
