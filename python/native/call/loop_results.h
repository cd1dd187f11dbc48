// What a loop leaves in its names. Plain totals are read here, and all else by pyker._offload.results.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "jit/region.h"
#include "python/native/bridge.h"

namespace pyker::python {

/// Each carried name, and its value before the loop.
using Starts = SmallVector<std::pair<nb::handle, nb::handle>, 4>;

class ResultReader {
 public:
  explicit ResultReader(std::shared_ptr<jit::Region::Form> read_form);

  nb::dict read(const jit::Region::Totals& totals, nb::handle last, const Starts& starts) const;

  const std::shared_ptr<jit::Region::Form> form;
  /// Then reading may raise OrderMatters.
  bool may_need_order = false;

 private:
  /// As pyker._offload.results.PlainFold.
  struct Fold {
    nb::object name;
    std::size_t row = 0;
    std::size_t flag_row = 0;
    /// Empty for a wide sum of Python's ints.
    std::optional<abi::DType> dtype;
    bool is_weak = false;
    nb::object combine;
  };

  std::optional<std::vector<Fold>> folds_;
};

}  // namespace pyker::python
