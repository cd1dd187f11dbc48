#include "codegen/native/emit.h"

#include "abi/native.h"
#include "codegen/native/expressions.h"
#include "codegen/native/statements.h"
#include "codegen/native/streams.h"
#include "codegen/native/work_groups.h"
#include "ir/passes/parallel/passes.h"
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

/// Stands in a kernel's text for its name.
constexpr std::string_view kName = "@NAME";

/// The abi::NativeKernel, with no linkage yet, and after it the function that has its body.
std::string print_kernel(ir::Module module, FloatRules rules, int launch_rank,
                         std::vector<abi::Parameter>& parameters, std::set<std::string>& declarations) {
  ir::Function kernel;
  for (const char* name : {"first", "end"})
    kernel.parameters.push_back(module.add_variable(name, ir::DType::Int64));
  if (module.is_program) {
    module.body = ir::take_body_as_iteration(module);
  } else {
    loop_over_work_groups(module, launch_rank, kernel.parameters[0], kernel.parameters[1]);
  }
  kernel.body = std::move(module.body);

  Interface interface(module);
  // The body is a function of its own, since only a parameter can be `noalias`.
  const std::string body = print_function(module, kernel, true, rules, interface, declarations);
  Instructions code(declarations);
  code.add("call void {}.body({}ptr %context, i64 %first, i64 %end)", kName, interface.read_slots(code));
  const bool streams = ir::any_stmt(kernel.body, is_streaming);
  // Streaming stores are ordered with no others.
  if (streams) code.add("fence seq_cst");
  code.finish("ret void");
  for (const ir::Function& helper : module.functions) {
    const std::string name = helper_name(helper);
    if (name.empty()) continue;
    declarations.insert(fmt::format("define internal {} @{}({}) nounwind {}\n", type_name(helper.results[0]),
                                    name, parameters_of(helper),
                                    print_function(module, helper, false, {}, interface, declarations)));
  }
  if (ir::contains(kernel.body, ir::Stmt::Kind::Report)) declarations.emplace(kReport);
  if (streams) declarations.emplace(kFlushStrip);
  parameters = interface.parameters();
  return fmt::format(
      "void {0}(ptr %slots, ptr %context, i64 %first, i64 %end) nounwind {1}\n"
      "define internal void {0}.body({2}ptr noalias %context, {3}) noinline nounwind {4}\n",
      kName, code.text(), interface.declarations(), parameters_of(kernel), body);
}

std::string with_name(std::string text, std::string_view name) {
  for (std::size_t place = 0; (place = text.find(kName, place)) != std::string::npos;)
    text.replace(++place, kName.size() - 1, name);
  return text;
}

}  // namespace

int ProgramEmitter::add_kernel(ir::Module kernel, std::vector<abi::Parameter>& parameters) {
  const std::string text = print_kernel(std::move(kernel), rules_, 1, parameters, declarations_);
  const auto [known, is_new] = kernels_.try_emplace(text, static_cast<int>(kernels_.size()));
  if (is_new) text_ += "define internal " + with_name(text, kernel_name(known->second));
  return known->second;
}

std::string ProgramEmitter::finish(ir::Module host, abi::EntryPoint& entry) {
  entry.name = host.name;
  entry.error_sites = host.error_sites;
  for (const ir::Expr& size : host.global_size) entry.global_size.push_back(ir::to_formula(size));
  for (const ir::Expr& size : host.local_size) entry.local_size.push_back(ir::to_formula(size));
  text_ += "define " + with_name(print_kernel(std::move(host), rules_, entry.launch_rank, entry.parameters,
                                              declarations_),
                                 abi::kNativeKernelName);
  text_ += fmt::format("{} = internal constant i64 0\n", kZeros);
  for (const std::string& declaration : declarations_) text_ += declaration;
  return std::move(text_.append(kBranchMetadata));
}

std::string emit(ir::Module module, FloatRules rules, abi::EntryPoint& entry) {
  return ProgramEmitter(rules).finish(std::move(module), entry);
}

}  // namespace pyker::codegen::native
