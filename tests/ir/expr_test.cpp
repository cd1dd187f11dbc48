#include "ir/expr.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ir/internal_error.h"

namespace pyker::ir {
namespace {

TEST(Expr, ConstantsFoldAsInNumPy) {
  EXPECT_EQ(integer_value(binary(Op::FloorDivide, integer(-7), integer(2))), -4);
  EXPECT_EQ(integer_value(binary(Op::Modulo, integer(-7), integer(2))), 1);
  EXPECT_EQ(integer_value(binary(Op::Modulo, integer(7), integer(0))), 0);
  EXPECT_EQ(integer_value(binary(Op::Add, integer(127, DType::Int8), integer(1, DType::Int8))), -128);
  EXPECT_EQ(integer_value(binary(Op::ShiftLeft, integer(1), integer(64))), 0);
  EXPECT_EQ(call(builtin("sqrt"), {real(9, DType::Float64)})->constant.as_real(), 3);
}

TEST(Expr, FloatIdentitiesThatNanOrNegativeZeroBreakAreNotUsed) {
  const Expr x = variable(0, DType::Float32);
  const Expr zero = real(0, DType::Float32);
  EXPECT_TRUE(is_operation(binary(Op::Add, x, zero), Op::Add));
  EXPECT_TRUE(is_operation(binary(Op::Multiply, x, zero), Op::Multiply));
  EXPECT_TRUE(is_operation(unary(Op::Not, binary(Op::Less, x, zero)), Op::Not));
}

TEST(Expr, ACastThatRoundsIsNotUndone) {
  const Expr wide = variable(0, DType::Float64);
  const Expr narrow = variable(1, DType::Float32);
  EXPECT_FALSE(same(cast(DType::Float64, cast(DType::Float32, wide)), wide));
  EXPECT_TRUE(same(cast(DType::Float32, cast(DType::Float64, narrow)), narrow));
}

TEST(Expr, IllTypedNodesAreRefused) {
  const Expr x = variable(0, DType::Float32);
  EXPECT_THROW(binary(Op::Add, x, integer(1)), InternalError);
  EXPECT_THROW(binary(Op::BitAnd, x, x), InternalError);
  EXPECT_THROW(binary(Op::Add, x, variable(1, Type(DType::Float32, 4))), InternalError);
  EXPECT_THROW(select(x, x, x), InternalError);
  EXPECT_THROW(on_host(x), InternalError);
}

TEST(Expr, AComparisonKeepsItsLanes) {
  const Expr x = variable(0, Type(DType::Float32, 4));
  EXPECT_EQ(binary(Op::Less, x, x)->type, Type(DType::Bool, 4));
}

TEST(Expr, TheHostCanWorkOutAUniformExpression) {
  const Expr half = binary(Op::FloorDivide, input({abi::Input::Kind::GlobalSize}), integer(2));
  abi::LaunchFacts facts;
  facts.global_size[0] = 9;
  ASSERT_TRUE(half->uniform);
  EXPECT_EQ(abi::evaluate(to_formula(half), facts).as_integer(), 4);
  EXPECT_FALSE(binary(Op::Add, half, work_item(Query::GlobalId, 0))->uniform);
}

}  // namespace
}  // namespace pyker::ir
