#include "codegen/native/emit.h"

#include "abi/native.h"
#include "codegen/native/expressions.h"
#include "codegen/native/statements.h"
#include "codegen/native/streams.h"
#include "codegen/native/work_groups.h"
#include "ir/traverse.h"

namespace pyker::codegen::native {
namespace {

/// The first work-item to fail claims the abi::ErrorRecord.
constexpr std::string_view kReport =
    R"(define internal void @report(ptr %error, i32 %site, i64 %first, i64 %second) cold noinline nounwind {
  %found = cmpxchg ptr %error, i32 0, i32 %site monotonic monotonic
  %is_first = extractvalue {i32, i1} %found, 1
  br i1 %is_first, label %write, label %done
write:
  %values = getelementptr i64, ptr %error, i64 1
  store i64 %first, ptr %values
  %next = getelementptr i64, ptr %error, i64 2
  store i64 %second, ptr %next
  br label %done
done:
  ret void
}
)";

std::string parameters_of(const ir::Function& function) {
  std::string text;
  for (std::size_t place = 0; place < function.parameters.size(); ++place)
    text +=
        fmt::format("{}{} %a{}", place > 0 ? ", " : "", type_name(function.parameters[place]->type), place);
  return text;
}

}  // namespace

std::string emit(ir::Module module, FloatRules rules, abi::EntryPoint& entry) {
  ir::Function kernel;
  for (const char* name : {"first", "end"})
    kernel.parameters.push_back(module.add_variable(name, ir::DType::Int64));
  loop_over_work_groups(module, entry.launch_rank, kernel.parameters[0], kernel.parameters[1]);
  kernel.body = std::move(module.body);

  Interface interface(module);
  std::set<std::string> declarations;
  // The body is a function of its own, since only a parameter can be `noalias`.
  const std::string body = print_function(module, kernel, true, rules, interface, declarations);
  std::string text =
      fmt::format("define internal void @body({}ptr noalias %context, {}) noinline nounwind {}\n",
                  interface.declarations(), parameters_of(kernel), body);
  Instructions code(declarations);
  code.add("call void @body({}ptr %context, i64 %first, i64 %end)", interface.read_slots(code));
  const bool streams = ir::any_stmt(kernel.body, is_streaming);
  // Streaming stores are ordered with no others.
  if (streams) code.add("fence seq_cst");
  code.finish("ret void");
  text += fmt::format("define void @{}(ptr %slots, ptr %context, i64 %first, i64 %end) nounwind {}\n",
                      abi::kNativeKernelName, code.text());
  for (const ir::Function& helper : module.functions) {
    const std::string name = helper_name(helper);
    if (name.empty()) continue;
    text += fmt::format("define internal {} @{}({}) nounwind {}\n", type_name(helper.results[0]), name,
                        parameters_of(helper),
                        print_function(module, helper, false, {}, interface, declarations));
  }
  if (!module.error_sites.empty()) text += kReport;
  if (streams) text += kFlushStrip;
  text += fmt::format("{} = internal constant i64 0\n", kZeros);
  for (const std::string& declaration : declarations) text += declaration;

  entry.name = module.name;
  entry.parameters = interface.parameters();
  entry.error_sites = module.error_sites;
  for (const ir::Expr& size : module.global_size) entry.global_size.push_back(ir::to_formula(size));
  for (const ir::Expr& size : module.local_size) entry.local_size.push_back(ir::to_formula(size));
  return text.append(kBranchMetadata);
}

}  // namespace pyker::codegen::native
