// A kernel made with the builder alone, with no syntax tree.
#pragma once

#include "ir/builder.h"

namespace pyker::ir {

/// It has one float32 vector, `a`, and `i` holds the global id.
struct TestKernel {
  TestKernel() {
    module.name = "test";
    module.arguments = {{"a", {DType::Float32, 1}}};
    module.buffers = {{"a", DType::Float32, Buffer::Space::Global, 0}};
    i = code.let("i", work_item(Query::GlobalId, 0));
  }

  static Expr length() { return input({abi::Input::Kind::Shape, 0, 0}); }
  static Expr element(const Expr& index) {
    return load(0, DType::Float32, {index, input({abi::Input::Kind::Stride, 0, 0})});
  }

  void checked_store(const Expr& index) {
    code.check(
        binary(Op::And, binary(Op::GreaterEqual, index, integer(0)), binary(Op::Less, index, length())),
        "IndexError", "bad index");
    code.store(element(index), real(1, DType::Float32));
  }

  Module& finish() {
    module.body = code.finish();
    return module;
  }

  Module module;
  Builder code{module};
  Expr i;
};

}  // namespace pyker::ir
