#include <algorithm>
#include <set>
#include <tuple>

#include "ir/analysis/ranges/demanded_bits.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Place = std::tuple<const SourceFile*, int, std::string>;

/// The assignments of ints that may outgrow 64 bits, and of which only the low bits are used.
std::set<Place> masked_assignments(const Module& module) {
  std::set<Place> places;
  for_each_body(module, [&](const Block& body) {
    for (const auto& [stmt, demand] : demands_on_assignments(body)) {
      const auto may_outgrow = is_false(demand.whole_if) ? is_open_ring_operation : has_open_product;
      if (!is_true(demand.whole_if) && any_node(stmt->values[0], may_outgrow))
        places.emplace(stmt->span.file, stmt->span.line, module.variables[stmt->targets[0]->id].name);
    }
  });
  return places;
}

}  // namespace

bool masks_across_calls(const Module& module) {
  Module flat = module;
  inline_calls(flat);
  return !std::ranges::includes(masked_assignments(module), masked_assignments(flat));
}

}  // namespace pyker::ir
