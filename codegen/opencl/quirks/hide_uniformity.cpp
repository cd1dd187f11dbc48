#include "codegen/opencl/quirks/hide_uniformity.h"

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {

void hide_uniformity(Module& module) {
  bool may_loop = reaches(module, module.body, is_loop);
  for (const Function& function : module.functions) {
    if (!function.external) continue;
    if (function.external->text.find("barrier") != std::string::npos) return;
    may_loop = true;
  }
  if (has_barrier(module) || !may_loop) return;
  Builder code(module, module.span);
  code.branch(binary(Op::Less, work_item(Query::GlobalId, 0), integer(0)),
              code.capture([&] { code.add(Stmt::Kind::Return); }));
  code.append(std::move(module.body));
  module.body = code.finish();
}

}  // namespace pyker::ir
