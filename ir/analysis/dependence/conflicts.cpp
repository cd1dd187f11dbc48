#include "ir/analysis/dependence/conflicts.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/analysis/dependence/integer_system.h"
#include "ir/analysis/ranges/wide_math.h"

namespace pyker::ir {
namespace {

/// What it takes to pose a query, in the solver's steps.
constexpr std::int64_t kCostOfQuery = 50;
/// A symbol's range says nothing useful beyond this, and would only make the numbers large.
constexpr Wide kFar = Wide{1} << 50;

/// Conditions on two iterations. A symbol has a column for each, unless they share it.
class ConflictQuery {
 public:
  explicit ConflictQuery(const IndexSpace& space) : space_(space) {}

  bool is_exact() const { return is_exact_; }

  /// The form over columns. Each new symbol brings its range and its definition along.
  Affine in_iteration(const Affine& form, int iteration) {
    Affine renamed = form.constant;
    for (const auto& [number, coefficient] : form.terms) {
      const Symbol& symbol = space_.symbol(number);
      const auto [found, is_new] =
          columns_.try_emplace({number, symbol.is_shared ? 0 : iteration}, static_cast<int>(columns_.size()));
      const Affine column = Affine::of_symbol(found->second);
      renamed = std::move(renamed) + column * coefficient;
      if (!is_new) continue;
      if (symbol.range.low > -kFar) require(at_least(column, symbol.range.low));
      if (symbol.range.high < kFar) require(at_least(symbol.range.high, column));
      require(symbol.definition, iteration);
    }
    return renamed;
  }

  void require(Relation over_columns) { certain_.push_back(std::move(over_columns)); }

  void require(Condition condition, int iteration) {
    for (auto& relations : condition.cases) {
      for (Relation& relation : relations) relation.form = in_iteration(relation.form, iteration);
    }
    require(std::move(condition));
  }

  void require(Condition over_columns) {
    is_exact_ = is_exact_ && over_columns.is_exact;
    if (over_columns.cases.size() != 1) return choices_.push_back(std::move(over_columns));
    for (Relation& relation : over_columns.cases[0]) require(std::move(relation));
  }

  /// That each form of the first iteration equals its fellow of the second.
  Condition all_equal(const std::vector<Affine>& first, const std::vector<Affine>& second) {
    std::vector<Relation> relations;
    relations.reserve(first.size());
    for (std::size_t place = 0; place < first.size(); ++place)
      relations.push_back(equal(in_iteration(first[place], 0), in_iteration(second[place], 1)));
    return Condition::of(std::move(relations));
  }

  /// The opposite.
  Condition any_differs(const std::vector<Affine>& first, const std::vector<Affine>& second) {
    Condition differ = Condition::never();
    for (std::size_t place = 0; place < first.size(); ++place) {
      const Affine one = in_iteration(first[place], 0);
      const Affine other = in_iteration(second[place], 1);
      if (one != other) differ.cases.insert(differ.cases.end(), {{below(one, other)}, {below(other, one)}});
    }
    return differ;
  }

  Solvable answer(std::int64_t& budget) const { return search(with({}, certain_), 0, budget); }

 private:
  std::vector<Constraint> with(std::vector<Constraint> system, const std::vector<Relation>& more) const {
    for (const auto& [form, is_equation] : more) {
      Constraint& row =
          system.emplace_back(Constraint{std::vector<Wide>(columns_.size()), form.constant, is_equation});
      for (const auto& [column, coefficient] : form.terms) row.coefficients[column] = coefficient;
    }
    return system;
  }

  Solvable search(const std::vector<Constraint>& system, std::size_t choice, std::int64_t& budget) const {
    const Solvable so_far = solve(system, budget);
    if (so_far == Solvable::No || choice == choices_.size()) return so_far;
    if (budget <= 0) return Solvable::Unknown;
    Solvable best = Solvable::No;
    for (const auto& relations : choices_[choice].cases) {
      best = std::max(best, search(with(system, relations), choice + 1, budget));
      if (best == Solvable::Yes) break;
    }
    return best;
  }

  const IndexSpace& space_;
  std::map<std::pair<int, int>, int> columns_;
  std::vector<Relation> certain_;
  std::vector<Condition> choices_;
  bool is_exact_ = true;
};

/// A long body has this for most pairs, and it needs no solver: `3 * i` is never `3 * j + 1`.
bool differ_in_remainder(const Access& first, const Access& second) {
  for (std::size_t axis = 0; axis < first.indices.size(); ++axis) {
    Wide divisor = 0;
    for (const Access* access : {&first, &second}) {
      for (const auto& [symbol, coefficient] : access->indices[axis].terms)
        divisor = common_divisor(divisor, coefficient);
    }
    const Wide distance = first.indices[axis].constant - second.indices[axis].constant;
    if ((divisor == 0 ? distance : distance % divisor) != 0) return true;
  }
  return false;
}

/// Barriers order only the work-items of one group.
void require_no_barrier(ConflictQuery& query, const std::vector<Affine>& groups, const Access& first,
                        const Access& second, bool is_local) {
  const Condition in_one_phase = first.phase == second.phase
                                     ? query.all_equal(first.phase_counters, second.phase_counters)
                                     : Condition::never();
  query.require(is_local ? both(query.all_equal(groups, groups), in_one_phase)
                         : either(query.any_differs(groups, groups), in_one_phase));
}

int width_of(const abi::Layout& layout) { return abi::size_of(abi::part_of(layout.dtype)); }

}  // namespace

bool has_distinct_elements(const abi::Layout& layout) {
  if (layout.rank() == 1)
    return layout.shape[0] <= 1 || std::abs(layout.strides[0]) >= abi::size_of(layout.dtype);
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1) axes.emplace_back(std::abs(layout.strides[axis]), layout.shape[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t span = abi::size_of(layout.dtype);
  for (const auto& [stride, length] : axes) {
    if (stride < span) return false;
    span += stride * (length - 1);
  }
  return true;
}

bool indices_fix_the_ids(const IndexValues& values, std::span<const Access* const> accesses) {
  return std::ranges::all_of(values.ids, [&](const Affine& id) {
    if (id.is_constant()) return true;
    for (std::size_t axis = 0; axis < accesses[0]->indices.size(); ++axis) {
      const Affine& index = accesses[0]->indices[axis];
      if (index.terms.size() == 1 && index.terms.begin()->first == id.terms.begin()->first &&
          std::ranges::all_of(accesses, [&](const Access* each) { return each->indices[axis] == index; }))
        return true;
    }
    return false;
  });
}

Conflict find_conflict(const IndexValues& values, const Access& first, const abi::Layout& first_layout,
                       const Access& second, const abi::Layout& second_layout, ConflictSearch& search) {
  if (search.is_local && first.phase != second.phase) return Conflict::Never;
  const bool goes_by_axes =
      first_layout.dtype == second_layout.dtype && first_layout.offset == second_layout.offset &&
      first_layout.shape == second_layout.shape && first_layout.strides == second_layout.strides &&
      has_distinct_elements(first_layout);
  if (goes_by_axes &&
      (first.element->part != second.element->part ||
       indices_fix_the_ids(values, std::array{&first, &second}) || differ_in_remainder(first, second)))
    return Conflict::Never;

  search.budget -= kCostOfQuery;
  if (search.budget <= 0) return Conflict::Possible;
  ConflictQuery query(values.space);
  Condition differ = Condition::never();
  for (const Affine& id : values.ids) {
    if (id.is_constant()) continue;
    const Affine one = query.in_iteration(id, 0);
    const Affine other = query.in_iteration(id, 1);
    differ.cases.push_back({below(one, other)});
    if (&first != &second) differ.cases.push_back({below(other, one)});
  }
  query.require(std::move(differ));
  const auto address_of = [&](const Access& access, const abi::Layout& layout, int iteration) {
    Affine address = Wide{layout.offset} + Wide{access.element->part} * width_of(layout);
    for (int axis = 0; axis < layout.rank(); ++axis) {
      // An index outside the array raises, and touches nothing.
      const Affine index = query.in_iteration(access.indices[axis], iteration);
      query.require(at_least(index, 0));
      if (values.numbers == Numbers::Exact) query.require(below(index, layout.shape[axis]));
      address = std::move(address) + index * layout.strides[axis];
    }
    return address;
  };
  const Affine distance = address_of(first, first_layout, 0) - address_of(second, second_layout, 1);
  if (goes_by_axes) {
    query.require(query.all_equal(first.indices, second.indices));
  } else {
    query.require(below(distance, width_of(second_layout)));
    query.require(below(distance * -1, width_of(first_layout)));
  }
  const bool has_exact_indices = query.is_exact();
  for (const auto& condition : first.path) query.require(*condition, 0);
  for (const auto& condition : second.path) query.require(*condition, 1);
  if (!values.groups.empty()) require_no_barrier(query, values.groups, first, second, search.is_local);
  if (search.compares_sources) query.require(query.any_differs(first.sources, second.sources));
  const Solvable answer = query.answer(search.budget);
  if (answer == Solvable::No) return Conflict::Never;
  if (answer != Solvable::Yes || !has_exact_indices) return Conflict::Possible;
  if (!query.is_exact() || !first.is_unsynchronised || !second.is_unsynchronised) return Conflict::Certain;
  if (first.unsure_counters.empty() && second.unsure_counters.empty()) return Conflict::Proven;
  for (const Affine& counter : first.unsure_counters) query.require(equal(query.in_iteration(counter, 0), 0));
  for (const Affine& counter : second.unsure_counters)
    query.require(equal(query.in_iteration(counter, 1), 0));
  return query.answer(search.budget) == Solvable::Yes ? Conflict::Proven : Conflict::Certain;
}

}  // namespace pyker::ir
