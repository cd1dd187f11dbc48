#include "ir/analysis/uniformity/simd_profitability.h"

#include "ir/analysis/uniformity/simd_shapes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using Shape = ShapeAnalysis::Shape;

/// Each lane needs a copy.
constexpr std::int64_t kLongestPrivateArray = 256;
/// A driver takes too long to build more.
constexpr int kMostNodes = 4000;

/// A counted loop with no other way out, and no float that depends on the order of its iterations.
bool suits_driver(const Stmt& loop) {
  return loop.kind == Kind::For && !any_stmt(loop.body, [](const Stmt& stmt) {
           if (stmt.kind != Kind::Assign) return stmt.kind != Kind::Store && stmt.kind != Kind::If;
           return abi::is_float(element_of(stmt.targets[0])) && reads(stmt.values[0], stmt.targets[0]);
         });
}

/// Rough times for one iteration, in simple scalar operations.
class CostModel {
 public:
  CostModel(const Module& module, const Stmt& loop, const Target& target)
      : module_(module), target_(target), shapes_(module, loop) {
    add(loop.body, 1, 1);
  }

  double scalar_cost = 0;
  double vector_cost = 0;
  bool defeats_driver = false;
  /// An inner loop that the driver can vectorise as it stands would have to gather instead.
  bool spoils_inner_loop = false;

 private:
  static constexpr double kTripCount = 16;
  static constexpr double kCall = 20;
  static constexpr double kDivision = 6;
  static constexpr double kArithmetic = 0.5;
  // The shares of one iteration in work that is done on vectors, once for all lanes, and lane by lane.
  static constexpr double kVectorShare = 0.25;
  static constexpr double kScalarShare = 0.1;
  static constexpr double kLaneShare = 1.2;
  static constexpr double kGatherShare = 3;
  /// Lanes wait for the one whose loop is longest.
  static constexpr double kDivergence = 1.5;

  void add(const Block& block, double weight, double divergence) {
    for (const Stmt& stmt : block) {
      const double iterations = is_loop(stmt) ? weight * kTripCount : weight;
      const double inner_divergence = is_loop(stmt) && shapes_.diverges(stmt) ? kDivergence : divergence;
      for (const Expr& value : stmt.values) {
        for_each_node(value, [&](const Expr& node) {
          add(node, stmt.kind == Kind::While ? iterations : weight, inner_divergence);
        });
      }
      spoils_inner_loop =
          spoils_inner_loop || (suits_driver(stmt) && any_node(stmt.body, [&](const Expr& node) {
                                  return node->kind == Node::Kind::Load &&
                                         shapes_.shape_of(node) == Shape::Varying && gathers(node);
                                }));
      const bool tests = is_loop(stmt) || stmt.kind == Kind::Check;
      defeats_driver = defeats_driver || tests || stmt.kind == Kind::Contribute;
      if (tests || stmt.kind == Kind::If) {
        scalar_cost += iterations;
        vector_cost += iterations * inner_divergence * kVectorShare;
      }
      add(stmt.body, iterations, inner_divergence);
      add(stmt.orelse, weight, divergence);
    }
  }

  void add(const Expr& node, double weight, double divergence) {
    if (node->uniform || node->operands.empty()) return;
    const bool divides = is_operation(node, {Op::FloorDivide, Op::Modulo});
    const bool is_slow =
        is_inexact(node) || (node->kind == Node::Kind::Call && node->builtin->spelling == "sqrt");
    const double cost = is_inexact(node)                                       ? kCall
                        : is_slow || divides || is_operation(node, Op::Divide) ? kDivision
                        : node->kind == Node::Kind::Load                       ? 1
                                                                               : kArithmetic;
    double share = kScalarShare;
    if (shapes_.shape_of(node) == Shape::Varying) {
      const bool is_scalarised =
          (divides && (!is_constant(node->operands[1]) || abi::is_float(element_of(node)))) ||
          (is_operation(node, Op::Power) &&
           !target_.has_vector_form(builtin(abi::is_float(element_of(node)) ? "pow" : "power"),
                                    element_of(node))) ||
          (node->kind == Node::Kind::Call && !target_.has_vector_form(*node->builtin, element_of(node)));
      share = is_scalarised                                     ? kLaneShare
              : node->kind == Node::Kind::Load && gathers(node) ? gather_share()
                                                                : kVectorShare;
      defeats_driver = defeats_driver || is_inexact(node);
    }
    scalar_cost += weight * cost;
    vector_cost += weight * divergence * cost * share;
  }

  /// The native device loads each lane as a scalar loop would. But no device has a say in the order of a sum.
  double gather_share() const {
    return target_.is_native && module_.reductions.empty() ? kLaneShare : kGatherShare;
  }

  bool gathers(const Expr& load) const {
    const Buffer& buffer = module_.buffers[load->id];
    const Shape wanted = buffer.space == Buffer::Space::Private ? Shape::Uniform : Shape::Consecutive;
    return abi::is_complex(buffer.element) || shapes_.shape_of(address_of(load)) != wanted;
  }

  const Module& module_;
  const Target& target_;
  ShapeAnalysis shapes_;
};

}  // namespace

bool is_inexact(const Expr& node) {
  if (!abi::is_float(element_of(node))) return false;
  return is_operation(node, Op::Power) || (node->kind == Node::Kind::Call && !calls(node, abi::kInstruction));
}

bool can_vectorise(const Module& module, const Stmt& loop) {
  const auto is_obstacle = [](const Stmt& stmt) {
    if (stmt.kind != Kind::For)
      return stmt.kind == Kind::Atomic || stmt.kind == Kind::Call || is_barrier_or_fence(stmt);
    const auto step = integer_value(stmt.values[2]);
    return stmt.loop.direction == 0 || !(stmt.loop.plain || step == 1 || step == -1);
  };
  const auto cannot_load = [&](const Expr& node) {
    if (node->kind != Node::Kind::Load) return false;
    const Buffer& buffer = module.buffers[node->id];
    if (buffer.element == DType::Float16) return true;
    if (buffer.space != Buffer::Space::Private)
      return buffer.space != Buffer::Space::Global && !buffer.exclusive;
    return integer_value(buffer.length).value_or(kLongestPrivateArray + 1) > kLongestPrivateArray;
  };
  int nodes = 0;
  for_each_node(loop.body, [&](const Expr&) { ++nodes; });
  return nodes <= kMostNodes && !any_stmt(loop.body, is_obstacle) && !any_node(loop.body, cannot_load);
}

bool shares_loads(const Module& module, const Stmt& loop) {
  const ShapeAnalysis lanes(module, loop);
  const auto is_shared = [&](const Expr& node) {
    return node->kind == Node::Kind::Load && lanes.shape_of(node) == Shape::Uniform;
  };
  const auto is_private = [&](const Expr& node) {
    return node->kind == Node::Kind::Load && module.buffers[node->id].space == Buffer::Space::Private;
  };
  return !any_stmt(loop.body, [&](const Stmt& stmt) { return lanes.diverges(stmt); }) &&
         !any_node(loop.body, is_private) && any_stmt(loop.body, [&](const Stmt& stmt) {
           return is_loop(stmt) && any_node(stmt.body, is_shared);
         });
}

bool uses_doubles(const Stmt& loop) {
  return any_node(loop.body,
                  [](const Expr& node) { return !node->uniform && element_of(node) == DType::Float64; });
}

bool is_worth_vectorising(const Module& module, const Stmt& loop, const Target& target) {
  const CostModel costs(module, loop, target);
  if (costs.spoils_inner_loop && !any_node(loop.body, is_inexact)) return false;
  return costs.defeats_driver && costs.vector_cost < 0.6 * costs.scalar_cost;
}

}  // namespace pyker::ir
