#include "ir/analysis/dependence/value_sources.h"

#include <algorithm>

#include "ir/analysis/usage.h"

namespace pyker::ir {
namespace {

/// Each is a choice for the solver.
constexpr std::size_t kMostSources = 8;

void add_source(const Affine& form, std::vector<Affine>& sources) {
  if (!form.is_constant() && sources.size() < kMostSources && std::ranges::count(sources, form) == 0)
    sources.push_back(form);
}

}  // namespace

std::vector<Affine> ValueSources::of(const Expr& value) {
  std::vector<Affine> sources;
  gather(value, sources);
  return sources;
}

void ValueSources::gather(const Expr& value, std::vector<Affine>& sources) {
  if (value->uniform || value->kind == Node::Kind::Host) return;
  if (abi::is_integer(element_of(value))) {
    const Affine form = values_.number(value);
    const auto is_exact = [&](const auto& term) {
      return values_.space.symbol(term.first).definition.is_exact;
    };
    if (std::ranges::all_of(form.terms, is_exact)) return add_source(form, sources);
  }
  if (value->kind == Node::Kind::Variable) {
    for (const Affine& form : variables[value->id]) add_source(form, sources);
    return;
  }
  // All work-items may agree on `i < n`, and on what they find in an array that they have filled.
  const bool compares_integers = value->kind == Node::Kind::Operation && abi::is_comparison(value->op) &&
                                 !abi::is_float(element_of(value->operands[0]));
  if (compares_integers ||
      (value->kind == Node::Kind::Load && module_.buffers[value->id].space != Buffer::Space::Global))
    return;
  if (is_lazy(value)) return gather(value->operands[0], sources);
  for (const Expr& operand : value->operands) gather(operand, sources);
}

void ValueSources::keep_common(Variables& kept, const Variables& other) {
  for (auto& [id, sources] : kept) {
    const auto found = other.find(id);
    std::erase_if(sources, [&](const Affine& form) {
      return found == other.end() || std::ranges::count(found->second, form) == 0;
    });
  }
}

ValueSources::Variables ValueSources::without_symbols_from(int first) const {
  Variables outside;
  for (const auto& [id, sources] : variables) {
    for (Affine form : sources) {
      form.terms.erase(form.terms.lower_bound(first), form.terms.end());
      add_source(form, outside[id]);
    }
  }
  return outside;
}

}  // namespace pyker::ir
