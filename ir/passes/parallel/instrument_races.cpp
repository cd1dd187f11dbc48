#include <fmt/core.h>

#include <limits>
#include <map>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"

namespace pyker::ir {
namespace {

/// An element's mark is 0 while it is untouched. Then it is the claim of the iteration that stored to it, or
/// the negated claim of the only one that has read it, or this.
constexpr std::int32_t kReadBySeveral = std::numeric_limits<std::int32_t>::min();

Expr mark(std::int32_t value) { return integer(value, DType::Int32); }
Expr equal(const Expr& first, const Expr& second) { return binary(Op::Equal, first, second); }
Expr iteration(const Expr& claim) { return binary(Op::Subtract, cast(DType::Int64, claim), integer(1)); }

class Instrumenter {
 public:
  Instrumenter(Module& module, const std::set<int>& buffers) : module_(module), code_(module, module.span) {
    for (const int id : buffers) {
      const abi::Argument array = module.arguments[module.buffers[id].argument];
      owners_[id] = module.add_array("owners_of_" + array.name, DType::Int32, array.type.rank);
    }
  }

  Block run(Block body) {
    const Expr number = binary(Op::Modulo, item_number(), integer(std::numeric_limits<std::int32_t>::max()));
    claim_ = code_.let("claim", cast(DType::Int32, binary(Op::Add, number, integer(1))));
    add(std::move(body));
    return code_.finish();
  }

 private:
  bool is_instrumented(const Expr& node) const {
    return node->kind == Node::Kind::Load && owners_.contains(node->id);
  }

  /// Gives the old mark.
  Expr change_mark(const Expr& element, AtomicOp op, std::vector<Expr> values) {
    const int owners = owners_.at(element->id);
    std::vector<Expr> address = element->operands;
    for (int axis = 0; axis < std::ssize(address) / 2; ++axis)
      address[2 * axis + 1] = input({abi::Input::Kind::Stride, module_.buffers[owners].argument, axis});
    values.insert(values.begin(), load(owners, DType::Int32, std::move(address)));
    Expr old = module_.add_variable("owner", DType::Int32);
    code_.add(Stmt::Kind::Atomic, std::move(values), static_cast<int>(op)).targets = {old};
    return old;
  }

  void refuse_other_store(const Expr& element, const Expr& old, const char* what) {
    code_.check(binary(Op::Or, binary(Op::LessEqual, old, mark(0)), equal(old, claim_)), "RuntimeError",
                fmt::format("a race: the iterations numbered {{0}} and {{1}} {} the same element of '{}'",
                            what, module_.buffers[element->id].name),
                {iteration(old), iteration(claim_)});
  }

  /// Whether the mark says that another iteration has read the element.
  Expr has_other_reader(const Expr& old) const {
    return binary(Op::And, binary(Op::Less, old, mark(0)),
                  binary(Op::NotEqual, old, unary(Op::Negate, claim_)));
  }

  void note_store(const Expr& element) {
    const Expr old = change_mark(element, AtomicOp::Exchange, {claim_});
    refuse_other_store(element, old, "store to");
    code_.check(
        unary(Op::Not, has_other_reader(old)), "RuntimeError",
        fmt::format("a race: the iteration numbered {{0}} stores to an element of '{}' that another reads",
                    module_.buffers[element->id].name),
        {iteration(claim_)});
  }

  void note_read(const Expr& element) {
    const Expr old = change_mark(element, AtomicOp::CompareExchange, {unary(Op::Negate, claim_), mark(0)});
    refuse_other_store(element, old, "store to and read");
    code_.branch(has_other_reader(old), code_.capture([&] {
      refuse_other_store(element, change_mark(element, AtomicOp::Exchange, {mark(kReadBySeveral)}),
                         "store to and read");
    }));
  }

  void note_reads(const Expr& expr) {
    const auto& operands = expr->operands;
    if (is_lazy(expr)) {
      note_reads(operands[0]);
      const auto side = [&](std::size_t place) {
        return code_.capture([&] { place < operands.size() ? note_reads(operands[place]) : void(); });
      };
      Block second = side(1);
      return code_.branch(is_operation(expr, Op::Or) ? unary(Op::Not, operands[0]) : operands[0],
                          std::move(second), side(2));
    }
    for (const Expr& operand : operands) note_reads(operand);
    if (is_instrumented(expr)) note_read(expr);
  }

  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      const bool writes = is_write(stmt);
      // The values of a check are computed only if it fails.
      const std::size_t count = stmt.kind == Stmt::Kind::Check ? 1 : stmt.values.size();
      for (std::size_t place = writes ? 1 : 0; place < count; ++place) note_reads(stmt.values[place]);
      for (const Expr& index : writes ? stmt.values[0]->operands : std::vector<Expr>()) note_reads(index);
      if (stmt.kind == Stmt::Kind::Store && is_instrumented(stmt.values[0])) note_store(stmt.values[0]);
      stmt.body = code_.capture([&] { add(std::move(stmt.body)); });
      stmt.orelse = code_.capture([&] { add(std::move(stmt.orelse)); });
      if (stmt.kind == Stmt::Kind::While) {
        code_.span = stmt.span;
        test_inside_loop(code_, stmt, code_.capture([&] { note_reads(stmt.values[0]); }));
      }
      code_.append(std::move(stmt));
    }
  }

  Module& module_;
  Builder code_;
  std::map<int, int> owners_;
  Expr claim_;
};

}  // namespace

void instrument_races(Module& module, const std::set<int>& buffers) {
  if (!buffers.empty()) module.body = Instrumenter(module, buffers).run(std::move(module.body));
}

}  // namespace pyker::ir
