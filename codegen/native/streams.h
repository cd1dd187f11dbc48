// A streaming store goes to a strip on the stack, which is then written past the cache in whole lines. So
// LLVM vectorises the loop as it would any, whatever the array's alignment.
#pragma once

#include <string>
#include <string_view>

#include "codegen/native/memory.h"

namespace pyker::codegen::native {

inline bool is_streaming(const ir::Stmt& stmt) {
  return stmt.kind == ir::Stmt::Kind::Store && stmt.id == ir::Stmt::kStreaming;
}

class Stream {
 public:
  /// Where its loop starts.
  Stream(Instructions& code, abi::DType held);

  /// The iterations of the next strip, of those that are `left`. It ends at the end of a line where it can.
  Value next_length(Instructions& code, const Value& left) const;
  /// What stands for the array's element in that iteration of a strip.
  Element in_strip(Instructions& code, Element element, const Value& iteration) const;
  void flush(Instructions& code, const Value& length) const;

 private:
  std::int64_t element_bytes_;
  std::string strip_;
  /// A variable with the address after the last element that was stored.
  std::string end_;
};

/// The function that `flush` calls.
extern const std::string_view kFlushStrip;

}  // namespace pyker::codegen::native
