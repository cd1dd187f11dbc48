#include "frontend/program/einsum_labels.h"

#include <algorithm>
#include <cctype>

#include "frontend/lower/numbers/conversions.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

constexpr std::string_view kEllipsis = "...";

/// A label is a letter, or for an axis of the ellipsis its negative distance from the end.
using Labels = std::vector<int>;

int count_letters(std::string_view term) {
  return static_cast<int>(term.size() -
                          (term.find(kEllipsis) == std::string_view::npos ? 0 : kEllipsis.size()));
}

Labels labels_of(const Code& code, std::string_view term, int unnamed) {
  const std::size_t dots = term.find(kEllipsis);
  if (unnamed < 0 || (unnamed > 0 && dots == std::string_view::npos))
    code.refuse("these subscripts do not suit the arrays");
  Labels labels;
  for (std::size_t place = 0; place < term.size(); ++place) {
    if (place == dots) {
      for (int distance = -unnamed; distance < 0; ++distance) labels.push_back(distance);
      place += kEllipsis.size() - 1;
    } else if (std::isalpha(static_cast<unsigned char>(term[place])) != 0) {
      labels.push_back(term[place]);
    } else {
      code.refuse("a subscript must be a letter");
    }
  }
  return labels;
}

}  // namespace

Value einsum_labels(const Code& code, std::string subscripts, const std::vector<int>& ranks) {
  std::erase(subscripts, ' ');
  const std::size_t arrow = subscripts.find("->");
  std::string_view inputs = std::string_view(subscripts).substr(0, arrow);
  if (std::ranges::count(inputs, ',') + 1 != std::ssize(ranks))
    code.refuse("each array needs its subscripts");
  std::vector<Labels> operands;
  Labels all;
  int unnamed = 0;
  for (const int rank : ranks) {
    const std::string_view term = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(term.size() + 1, inputs.size()));
    const Labels& own = operands.emplace_back(labels_of(code, term, rank - count_letters(term)));
    all.insert(all.end(), own.begin(), own.end());
    unnamed = std::max(unnamed, rank - count_letters(term));
  }
  Labels order;
  if (arrow != std::string::npos) {
    order = labels_of(code, std::string_view(subscripts).substr(arrow + 2), unnamed);
  } else {
    for (int label = -unnamed; label <= 'z'; ++label) {
      if (label < 0 || std::ranges::count(all, label) == 1) order.push_back(label);
    }
  }
  const auto kept = std::ssize(order);
  for (const int label : order) {
    if (std::ranges::count(order, label) > 1 || std::ranges::count(all, label) == 0)
      code.refuse("each subscript of the result must come once, and be an operand's");
  }
  const auto number_of = [&](int label) {
    if (std::ranges::count(order, label) == 0) order.push_back(label);
    return Value(python_int(ir::integer(std::ranges::find(order, label) - order.begin())));
  };
  const Value numbers = Value::tuple(ir::transformed(
      operands, [&](const Labels& own) { return Value::tuple(ir::transformed(own, number_of)); }));
  return Value::tuple({numbers, python_int(ir::integer(kept)), python_int(ir::integer(std::ssize(order)))});
}

}  // namespace pyker::frontend
