#include <gtest/gtest.h>

#include <algorithm>

#include "ir/passes/parallel/passes.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"
#include "ir/verify.h"
#include "tests/ir/kernel.h"

namespace pyker::ir {
namespace {

struct Launch {
  Launch(std::int64_t length, std::int64_t items)
      : layout(abi::Layout::contiguous(DType::Float32, {length})) {
    facts.arguments = {{{}, &layout, &layout}};
    facts.global_size[0] = items;
  }

  bool passes(const Assumptions& assumptions) const {
    return std::ranges::all_of(assumptions.granted(), [&](const Expr& guard) {
      return abi::evaluate(to_formula(guard), facts).is_true();
    });
  }

  abi::Layout layout;
  abi::LaunchFacts facts;
};

bool keeps_a_check(TestKernel& kernel, Assumptions& assumptions) {
  simplify_by_ranges(kernel.finish(), assumptions);
  verify(kernel.module, "simplify_by_ranges");
  return contains(kernel.module.body, Stmt::Kind::Check);
}

TEST(Ranges, ACheckStaysIfNothingMayBeAssumed) {
  TestKernel kernel;
  Assumptions none;
  kernel.checked_store(kernel.i);
  EXPECT_TRUE(keeps_a_check(kernel, none));
}

TEST(Ranges, TheUsersOwnTestSettlesACheck) {
  TestKernel kernel;
  Assumptions none;
  kernel.code.branch(binary(Op::Less, kernel.i, TestKernel::length()),
                     kernel.code.capture([&] { kernel.checked_store(kernel.i); }));
  EXPECT_FALSE(keeps_a_check(kernel, none));
}

TEST(Ranges, AHoistedCheckPassesJustTheSafeLaunches) {
  TestKernel kernel;
  const Launch sample(1000, 100);
  Assumptions assumptions(&sample.facts, {&sample.facts});
  kernel.checked_store(binary(Op::Add, binary(Op::Multiply, kernel.i, integer(2)), integer(1)));
  ASSERT_FALSE(keeps_a_check(kernel, assumptions));
  for (std::int64_t length = 0; length < 12; ++length) {
    for (std::int64_t items = 1; items < 8; ++items)
      EXPECT_EQ(Launch(length, items).passes(assumptions), 2 * items <= length) << length << " " << items;
  }
}

TEST(Ranges, AnIndexFromDataKeepsItsCheck) {
  TestKernel kernel;
  const Launch sample(1000, 100);
  Assumptions assumptions(&sample.facts, {&sample.facts});
  kernel.checked_store(kernel.code.let("slot", cast(DType::Int64, TestKernel::element(integer(0)))));
  EXPECT_TRUE(keeps_a_check(kernel, assumptions));
}

TEST(Ranges, TheInteriorNeedsNoCheckThatOnlyABorderFails) {
  TestKernel kernel;
  const Launch typical(1000, 1000);
  Assumptions assumptions(nullptr, {&typical.facts});
  kernel.checked_store(binary(Op::Add, kernel.i, integer(1)));
  raise_to_parallel(kernel.finish(), 1, assumptions);
  peel_interior(kernel.module, assumptions);
  verify(kernel.module, "peel_interior");
  const Stmt& parallel = kernel.module.body.front();
  ASSERT_EQ(parallel.values.size(), 4U);
  EXPECT_TRUE(contains(parallel.body, Stmt::Kind::Check));
  EXPECT_FALSE(contains(parallel.orelse, Stmt::Kind::Check));
  EXPECT_EQ(abi::evaluate(to_formula(parallel.values[3]), typical.facts).as_integer(), 999);
}

}  // namespace
}  // namespace pyker::ir
