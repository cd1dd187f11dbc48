// Prints the bodies of a kernel and of its helpers.
#pragma once

#include <set>
#include <string>

#include "codegen/float_rules.h"
#include "codegen/native/interface.h"

namespace pyker::codegen::native {

/// The parameters are called `%a0`, `%a1` and so on. With `polls`, the function has the abi::NativeContext as
/// `%context`, and its loops use fuel. Branches refer to the metadata of `kBranchMetadata`.
std::string print_function(const ir::Module& module, const ir::Function& function, bool polls,
                           FloatRules rules, Interface& interface, std::set<std::string>& declarations);

/// That of a program's kernel, with no `@`.
inline std::string kernel_name(int number) { return "kernel" + std::to_string(number); }

/// !0 marks a branch that is rarely taken, and !3 keeps LLVM from enlarging a loop. !5 keeps it from
/// unrolling one of unknown length, which takes long to build and gains little.
inline constexpr std::string_view kBranchMetadata = R"(!0 = !{!"branch_weights", i32 1, i32 10000}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.vectorize.enable", i1 false}
!3 = distinct !{!3, !1, !2}
!4 = !{!"llvm.loop.unroll.runtime.disable"}
!5 = distinct !{!5, !4}
)";

}  // namespace pyker::codegen::native
