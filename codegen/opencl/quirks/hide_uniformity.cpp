#include "codegen/opencl/quirks/table.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"

namespace pyker::codegen {

using namespace ir;

void hide_uniformity(Module& module, const Target& /*target*/) {
  bool may_loop = reaches(module, module.body, is_loop);
  for (const Function& function : module.functions) {
    if (!function.external) continue;
    if (function.external->text.find("barrier") != std::string::npos) return;
    may_loop = true;
  }
  if (has_barrier(module) || !may_loop) return;
  Builder code(module, module.span);
  code.jump_if(binary(Op::Less, work_item(Query::GlobalId, 0), integer(0)), Stmt::Kind::Return);
  code.append(std::move(module.body));
  module.body = code.finish();
}

}  // namespace pyker::codegen
