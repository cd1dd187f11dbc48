#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/updates.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using Form = abi::ValueForm::Kind;

/// With a shorter side, a tile is mostly empty.
constexpr std::int64_t kShortestSide = 16;
/// The user's loops took no memory. So the product is made by blocks of rows, and factors must be small.
constexpr std::int64_t kBlockElements = 1 << 21;
constexpr std::int64_t kFewestBlockRows = 256;
constexpr double kMostFactorElements = 1 << 24;
constexpr int kLargestTerm = 400;

/// An index, and the number of its values.
struct Axis {
  Expr index;
  Expr length;
};

/// An inner loop that adds up `left * right`. Only `left` follows the rows, and only `right` the columns.
struct Contraction {
  const Stmt* loop = nullptr;
  /// That of the branches around the loop.
  Expr condition;
  Axis row;
  Axis column;
  Axis inner;
  Expr left;
  Expr right;
  bool subtracts = false;
};

class ContractionFinder {
 public:
  ContractionFinder(const Module& module, const Stmt& nest, Definitions& definitions)
      : module_(module),
        nest_(nest),
        definitions_(definitions),
        first_(definitions.position(nest.targets[0])) {}

  std::optional<Contraction> find(const Block& block, const Expr& condition) {
    for (const Stmt& stmt : block) {
      std::optional<Contraction> found;
      if (stmt.kind == Kind::Assign) note(stmt, values_);
      if (stmt.kind == Kind::If && is_fixed(stmt.values[0]))
        found = find(stmt.body, binary(Op::And, condition, definitions_.before(stmt.values[0], first_)));
      if (stmt.kind == Kind::For || stmt.kind == Kind::Parallel) found = match(stmt, condition);
      if (found) return found;
    }
    return std::nullopt;
  }

 private:
  bool is_fixed(const Expr& value) const { return !definitions_.varies_from(value, first_); }

  /// Any variable that is copied may be a running one.
  static void note(const Stmt& assignment, Substitution& values) {
    const Expr value = substitute(assignment.values[0], values);
    if (!is_variable(assignment.values[0]) && value->size <= kLargestTerm)
      values[assignment.targets[0]->id] = value;
  }

  /// Null unless the loop only adds one term to one total in each iteration.
  Expr term_of(const Stmt& loop) const {
    if (loop.body.empty()) return nullptr;
    const int first = definitions_.position(loop.targets[0]);
    Substitution own;
    for (const Stmt& stmt : std::span(loop.body).first(loop.body.size() - 1)) {
      if (stmt.kind != Kind::Assign || definitions_.position(stmt.targets[0]) < first) return nullptr;
      note(stmt, own);
    }
    const Stmt& last = loop.body.back();
    if (last.kind == Kind::Accumulate && static_cast<AtomicOp>(last.id) == AtomicOp::Add)
      return substitute(substitute(last.values[0], own), values_);
    const auto moves = [&](const Expr& place) { return definitions_.varies_from(place, first); };
    if (last.kind != Kind::Store || std::ranges::any_of(last.values[0]->operands, moves) ||
        module_.buffers[last.values[0]->id].element != element_of(last.values[0]))
      return nullptr;
    const auto update = update_of(substitute(last.values[0], own), substitute(last.values[1], own));
    return update && update->op == AtomicOp::Add ? substitute(update->term, values_) : nullptr;
  }

  /// The last of the nest's axes that only `own` follows.
  std::optional<Axis> axis_of(const Expr& own, const Expr& other) const {
    for (std::size_t axis = nest_.targets.size(); axis-- > 0;) {
      if (reads(own, nest_.targets[axis]) && !reads(other, nest_.targets[axis]))
        return Axis{nest_.targets[axis], nest_.values[2 * axis + 1]};
    }
    return std::nullopt;
  }

  std::optional<Contraction> match(const Stmt& loop, const Expr& condition) {
    if (loop.targets.size() != 1 || !std::ranges::all_of(loop.values, [&](auto& x) { return is_fixed(x); }) ||
        (loop.kind == Kind::For && integer_value(loop.values[2]) != 1))
      return std::nullopt;
    Expr term = term_of(loop);
    const bool subtracts = term && is_operation(term, Op::Negate);
    if (subtracts) term = term->operands[0];
    if (!term || !is_operation(term, Op::Multiply) || !abi::is_float(element_of(term))) return std::nullopt;
    const Expr& counter = loop.targets[0];
    const auto is_unknown = [&](const Expr& node) {
      return is_variable(node) && definitions_.position(node) >= first_ && !same(node, counter) &&
             std::ranges::none_of(nest_.targets, std::bind_front(same, node));
    };
    if (any_node(term, is_unknown)) return std::nullopt;
    const Expr start = definitions_.before(loop.values[0], first_);
    term = substitute(term, {{counter->id, plus(start, counter)}});
    Expr left = term->operands[0];
    Expr right = term->operands[1];
    std::optional<Axis> row = axis_of(left, right);
    std::optional<Axis> column = axis_of(right, left);
    if (!row || !column || !reads(left, counter) || !reads(right, counter)) return std::nullopt;
    if (definitions_.position(column->index) < definitions_.position(row->index)) {
      std::swap(left, right);
      std::swap(row, column);
    }
    const Axis inner{counter, minus(definitions_.before(loop.values[1], first_), start)};
    return Contraction{&loop, condition, *row, *column, inner, left, right, subtracts};
  }

  const Module& module_;
  const Stmt& nest_;
  Definitions& definitions_;
  int first_;
  /// Of the variables that the nest has assigned so far. A factor is read by many iterations, so none of them
  /// stores to what it loads.
  Substitution values_;
};

class ProductCaller {
 public:
  ProductCaller(Module& module, double fewest_terms)
      : module_(module), code_(module), definitions_(module.body), fewest_terms_(fewest_terms) {}

  void run() {
    add(std::move(module_.body));
    module_.body = code_.finish();
  }

 private:
  /// An argument of the library's call.
  struct Matrix {
    abi::ValueForm form;
    std::vector<Expr> words;
  };

  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        add_nest(std::move(stmt));
        continue;
      }
      if (!is_loop(stmt) || stmt.id != Stmt::kOneKernel) {
        for (Block* inner : {&stmt.body, &stmt.orelse})
          *inner = code_.capture([&] { add(std::move(*inner)); });
      }
      code_.append(std::move(stmt));
    }
  }

  /// Empty unless the element is one of a matrix that BLAS can take as it lies.
  std::optional<Matrix> view_for(const Expr& element, const Axis& down, const Axis& across) {
    if (element->kind != Node::Kind::Load || module_.buffers[element->id].element != element_of(element))
      return std::nullopt;
    const Axis axes[] = {down, across};
    Matrix view{{.kind = Form::Array, .type = {element_of(element), 2}, .axes = {-1, -1}},
                {handle_of(element)}};
    for (int root = 0; root < rank_of(element); ++root) {
      const Expr& index = index_of(element, root);
      const Expr start = substitute(index, {{down.index->id, integer(0)}, {across.index->id, integer(0)}});
      view.words.push_back(start);
      view.form.order.push_back(static_cast<int>(order_of(element, root)));
      if (contains(index, Node::Kind::Load)) return std::nullopt;
      const Affine moving = definitions_.affine(index) - definitions_.affine(start);
      if (moving == Affine()) continue;
      const int axis = moving == definitions_.affine(down.index) ? 0 : 1;
      if (!(moving == definitions_.affine(axes[axis].index)) || view.form.axes[axis] >= 0)
        return std::nullopt;
      view.form.axes[axis] = root;
    }
    const auto is_fastest = [&](int root) { return view.form.order[root] == 1; };
    if (std::ranges::min(view.form.axes) < 0 || std::ranges::none_of(view.form.axes, is_fastest))
      return std::nullopt;
    view.words.insert(view.words.end(), {down.length, integer(1), across.length, integer(1)});
    return view;
  }

  /// The element of a new matrix at these axes' indices.
  Expr allocate(DType type, const Axis& down, const Axis& across) {
    const Expr handle = module_.add_variable("matrix", DType::Int64);
    const int heap = heap_of(module_, type);
    code_.add(Kind::Allocate, {down.length, integer(2), across.length, integer(1)}, heap).targets = {handle};
    return load(heap, type, {handle, integer(0), down.index, integer(2), across.index, integer(1)});
  }

  Matrix matrix_of(const Expr& factor, const Axis& down, const Axis& across) {
    if (std::optional<Matrix> view = view_for(factor, down, across)) return *view;
    const Expr element = allocate(element_of(factor), down, across);
    Builder nest(module_, code_.span);
    nest.add(Kind::Store, {element, factor}, Stmt::kInitialising);
    nest.parallel({down.index, across.index}, {down.length, across.length}, nest.finish());
    code_.append(copy_with_new_names(module_, nest.finish()));
    return *view_for(element, down, across);  // NOLINT(bugprone-unchecked-optional-access)
  }

  Expr pays(const Contraction& found) {
    Expr holds = found.condition;
    const auto require = [&](Op op, const Expr& left, const Expr& right) {
      holds = binary(Op::And, holds, binary(op, left, right));
    };
    const auto size = [](const Axis& one, const Axis& other) {
      return binary(Op::Multiply, cast(DType::Float64, one.length), cast(DType::Float64, other.length));
    };
    for (const Axis& axis : {found.row, found.column, found.inner})
      require(Op::GreaterEqual, axis.length, integer(kShortestSide));
    require(Op::GreaterEqual,
            binary(Op::Multiply, size(found.row, found.column), cast(DType::Float64, found.inner.length)),
            real(fewest_terms_, DType::Float64));
    for (const auto& [factor, axis] : {std::pair(found.left, found.row), {found.right, found.column}}) {
      if (!view_for(factor, axis, found.inner))
        require(Op::LessEqual, size(axis, found.inner), real(kMostFactorElements, DType::Float64));
    }
    return holds;
  }

  /// The nest's body, in which the loop adds all its terms at once.
  Block with_sum(const Stmt& nest, const Contraction& found, const Expr& sum) {
    Block body = nest.body;
    rewrite_stmts(module_, body, [&](Builder& code, Stmt&& stmt) {
      if (!is_any_loop(stmt) || stmt.targets.empty() || !same(stmt.targets[0], found.inner.index))
        return code.append(std::move(stmt));
      Stmt& last = stmt.body.back();
      const Expr term = found.subtracts ? unary(Op::Negate, sum) : sum;
      if (last.kind == Kind::Accumulate) return code.accumulate(last.targets[0], AtomicOp::Add, term);
      const Expr element = map_operands(last.values[0], [&](const Expr& place) {
        return definitions_.before(place, definitions_.position(found.inner.index));
      });
      code.store(element, binary(Op::Add, element, term));
    });
    return body;
  }

  void add_product(const Stmt& nest, const Contraction& found) {
    const Matrix right = matrix_of(found.right, found.inner, found.column);
    const Expr step = code_.let(
        "rows", binary(Op::Max, binary(Op::FloorDivide, integer(kBlockElements), found.column.length),
                       integer(kFewestBlockRows)));
    const Expr top = module_.add_variable("top", DType::Int64);
    Block block = code_.capture([&] {
      const Axis rows{module_.add_variable("row", DType::Int64),
                      code_.let("rows", binary(Op::Min, step, minus(found.row.length, top)))};
      const Expr row = plus(top, rows.index);
      const Matrix left = matrix_of(substitute(found.left, {{found.row.index->id, row}}), rows, found.inner);
      const Expr sum = allocate(element_of(found.left), rows, found.column);
      abi::HostCall call{.arguments = {{.kind = Form::Library, .text = "pyker.store_product"}},
                         .writes = true};
      std::vector<Expr> words;
      for (const Matrix& matrix : {matrix_of(sum, rows, found.column), left, right}) {
        call.arguments.push_back(matrix.form);
        words.insert(words.end(), matrix.words.begin(), matrix.words.end());
      }
      code_.invoke(std::move(call), std::move(words), 0);
      code_.parallel({rows.index, found.column.index}, {rows.length, found.column.length}, code_.capture([&] {
        code_.assign(found.row.index, row);
        code_.append(with_sum(nest, found, sum));
      }));
    });
    code_.for_loop(top, integer(0), found.row.length, step, std::move(block)).loop = {1, true};
  }

  void add_nest(Stmt nest) {
    // The factors are loaded before any of its statements run.
    const bool may_skip_loads = contains(nest.body, Kind::Check) || contains(nest.body, Kind::Leave);
    const auto has_load = [](const Expr& length) { return contains(length, Node::Kind::Load); };
    const std::optional<Contraction> found =
        may_skip_loads || nest.id == Stmt::kByGroups || std::ranges::any_of(nest.values, has_load)
            ? std::nullopt
            : ContractionFinder(module_, nest, definitions_).find(nest.body, boolean(true));
    if (!found) return code_.append(std::move(nest));
    remark(module_, found->loop->span, "Where they are large, these sums are one product of matrices.");
    Block product = code_.capture([&] { add_product(nest, *found); });
    for (std::size_t axis = nest.targets.size(); axis-- > 0;) {
      const Expr& index = nest.targets[axis];
      if (same(index, found->row.index) || same(index, found->column.index)) continue;
      product = code_.capture([&] {
        code_.for_loop(index, integer(0), nest.values[2 * axis + 1], integer(1), std::move(product)).loop = {
            1, true};
      });
    }
    Substitution kept;
    for (const auto& [total, op] : outer_totals(nest.body)) kept[total->id] = total;
    const Expr condition = pays(*found);
    code_.branch(condition, copy_with_new_names(module_, std::move(product), std::move(kept)),
                 {std::move(nest)});
  }

  Module& module_;
  Builder code_;
  Definitions definitions_;
  double fewest_terms_;
};

}  // namespace

void recognise_products(Module& module, double fewest_terms) { ProductCaller(module, fewest_terms).run(); }

}  // namespace pyker::ir
