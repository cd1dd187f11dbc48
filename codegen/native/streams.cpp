#include "codegen/native/streams.h"

namespace pyker::codegen::native {
namespace {

using abi::DType;

/// Short, so that reads and writes overlap. The last strip of a row may be three times as long.
constexpr std::int64_t kStripBytes = 512;
constexpr std::int64_t kLineBytes = 64;

Value count(std::int64_t number) { return whole(number, DType::UInt64); }

}  // namespace

// A part of a line is stored as usual. It is mostly a row's end, so that of a later row is fetched meanwhile.
constexpr std::string_view kFlushStrip =
    R"(define internal void @flush_strip(ptr %end, ptr %strip, i64 %bytes) noinline nounwind {
entry:
  %back = sub i64 0, %bytes
  %start = getelementptr i8, ptr %end, i64 %back
  %address = ptrtoint ptr %start to i64
  %negated = sub i64 0, %address
  %to_line = and i64 %negated, 63
  %head = call i64 @llvm.umin.i64(i64 %to_line, i64 %bytes)
  %has_head = icmp ne i64 %head, 0
  br i1 %has_head, label %first, label %test
first:
  call void @llvm.memcpy.p0.p0.i64(ptr %start, ptr %strip, i64 %head, i1 false)
  br label %test
test:
  %done = phi i64 [0, %entry], [%head, %first], [%next, %line]
  %from = getelementptr i8, ptr %strip, i64 %done
  %to = getelementptr i8, ptr %start, i64 %done
  %left = sub i64 %bytes, %done
  %has_line = icmp uge i64 %left, 64
  br i1 %has_line, label %line, label %rest
line:
  %words = load <8 x i64>, ptr %from, align 1
  store <8 x i64> %words, ptr %to, align 64, !nontemporal !{i32 1}
  %next = add i64 %done, 64
  br label %test, !llvm.loop !3
rest:
  %has_tail = icmp ne i64 %left, 0
  br i1 %has_tail, label %last, label %exit
last:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %left, i1 false)
  %rows = mul i64 %bytes, 4
  %later = getelementptr i8, ptr %end, i64 %rows
  %beyond = getelementptr i8, ptr %later, i64 64
  call void @llvm.prefetch.p0(ptr %later, i32 1, i32 3, i32 1)
  call void @llvm.prefetch.p0(ptr %beyond, i32 1, i32 3, i32 1)
  br label %exit
exit:
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
)";

Stream::Stream(Instructions& code, DType held)
    : element_bytes_(abi::size_of(held)),
      strip_(code.allocate(fmt::format("[{} x i64]", 3 * kStripBytes / 8))),
      end_(code.allocate("ptr")) {
  code.add("store ptr null, ptr {}", end_);
}

Value Stream::next_length(Instructions& code, const Value& left) const {
  const Value address{code.let("ptrtoint ptr {} to i64", code.let("load ptr, ptr {}", end_)), DType::UInt64};
  const Value bytes =
      code.binary("sub", count(kStripBytes), code.binary("and", address, count(kLineBytes - 1)));
  const Value usual = code.binary("udiv", bytes, count(element_bytes_));
  const Value most = count(3 * kStripBytes / element_bytes_);
  return code.intrinsic("umin", {left, code.select(code.compare("icmp ule", left, most), most, usual)});
}

Element Stream::in_strip(Instructions& code, Element element, const Value& iteration) const {
  const Value after = code.binary("add nsw", element.places.front(), whole(1, DType::Int64));
  code.add(
      "store ptr {}, ptr {}",
      code.let("getelementptr inbounds [{} x i8], ptr {}, {}", element_bytes_, element.array, after.typed()),
      end_);
  element.array = strip_;
  element.places = {iteration};
  return element;
}

void Stream::flush(Instructions& code, const Value& length) const {
  const Value bytes = code.binary("mul", length, count(element_bytes_));
  code.add("call void @flush_strip(ptr {}, ptr {}, {})", code.let("load ptr, ptr {}", end_), strip_,
           bytes.typed());
}

}  // namespace pyker::codegen::native
