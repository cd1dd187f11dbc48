#include "python/native/call/loop_results.h"

#include <algorithm>
#include <bit>

#include "python/native/array/array.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

nb::module_ results_module() { return nb::module_::import_("pyker._offload.results"); }

abi::Scalar from_word(std::int64_t word, abi::DType dtype) {
  if (dtype == abi::DType::Float64) return abi::Scalar::real(std::bit_cast<double>(word));
  if (dtype != abi::DType::Float32) return abi::Scalar::integer(word, dtype);
  return abi::Scalar::real(std::bit_cast<float>(static_cast<std::int32_t>(word)), dtype);
}

nb::object from_halves(std::int64_t low, std::int64_t high) {
  if (high == (low < 0 ? -1 : 0)) return nb::int_(low);
  return (nb::int_(high) << nb::int_(64)) + nb::int_(static_cast<std::uint64_t>(low));
}

}  // namespace

ResultReader::ResultReader(std::shared_ptr<jit::Region::Form> read_form) : form(std::move(read_form)) {
  const nb::str described = to_str(form->results);
  may_need_order = nb::cast<bool>(results_module().attr("may_need_order")(described));
  const nb::object plain = results_module().attr("plain_folds")(described);
  if (plain.is_none()) return;
  folds_.emplace();
  for (const nb::handle fold : plain) {
    folds_->push_back({interned(to_string(fold[0])), nb::cast<std::size_t>(fold[1]),
                       nb::cast<std::size_t>(fold[2]),
                       fold[3].is_none() ? std::nullopt : std::optional(to_dtype(fold[3])),
                       nb::cast<bool>(fold[4]), fold[5]});
  }
}

nb::dict ResultReader::read(const jit::Region::Totals& totals, nb::handle last, const Starts& starts) const {
  nb::dict values;
  if (!folds_) {
    for (const auto& [name, start] : starts) values[name] = start;
    return nb::cast<nb::dict>(results_module().attr("read_results")(
        to_str(form->results), nb::bytes(totals.data(), 8 * totals.size()), last, values));
  }
  for (const Fold& fold : *folds_) {
    if (fold.flag_row != 0 && totals[fold.flag_row] == 0) continue;
    const auto* start =
        std::ranges::find_if(starts, [&](const auto& each) { return each.first.is(fold.name); });
    const nb::object total = fold.dtype ? to_number(from_word(totals[fold.row], *fold.dtype), fold.is_weak)
                                        : from_halves(totals[fold.row], totals[fold.row + 1]);
    values[fold.name] = fold.combine(start->second, total);
  }
  return values;
}

}  // namespace pyker::python
