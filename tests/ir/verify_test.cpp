#include "ir/verify.h"

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "ir/internal_error.h"
#include "tests/ir/kernel.h"

namespace pyker::ir {
namespace {

std::string complaint_about(const std::function<void(TestKernel&)>& build) {
  TestKernel kernel;
  build(kernel);
  try {
    verify(kernel.finish(), "a pass");
  } catch (const InternalError& error) {
    return error.what();
  }
  return "";
}

#define EXPECT_COMPLAINT(text, ...) \
  EXPECT_NE(complaint_about([](TestKernel& k) { __VA_ARGS__; }).find(text), std::string::npos)

TEST(Verify, AcceptsASoundKernel) {
  EXPECT_EQ(complaint_about([](TestKernel& kernel) { kernel.checked_store(kernel.i); }), "");
}

TEST(Verify, NamesThePassAndTheRule) {
  EXPECT_COMPLAINT("after a pass", k.code.add(Stmt::Kind::Break));
  EXPECT_COMPLAINT("outside any loop", k.code.add(Stmt::Kind::Continue));
  EXPECT_COMPLAINT("outside its scope", k.code.add(Stmt::Kind::Leave, {}, 3));
  EXPECT_COMPLAINT("a store changes type", k.code.store(k.element(k.i), k.i));
  EXPECT_COMPLAINT("an assignment changes type", k.code.assign(k.i, boolean(true)));
  EXPECT_COMPLAINT("not a bool", k.code.while_loop(k.i, {}));
  EXPECT_COMPLAINT("before any assignment", k.code.assign(k.i, k.module.add_variable("x", DType::Int64)));
  EXPECT_COMPLAINT("counter is assigned",
                   k.code.for_loop(k.i, integer(0), integer(2), integer(1),
                                   k.code.capture([&] { k.code.assign(k.i, integer(0)); })));
}

}  // namespace
}  // namespace pyker::ir
