#include "ir/passes/schedule/parallel_nest.h"
#include "ir/passes/schedule/schedule.h"

namespace pyker::ir {

Schedule schedule_plainly(Module& module, Assumptions& assumptions, const ScheduleOptions& /*options*/) {
  const ParallelNest nest(module, assumptions);
  Builder code(module, module.span);
  Expr rest = nest.narrow(work_item(Query::GlobalId, 0));
  std::vector<Expr> indices;
  for (const ParallelNest::Axis& axis : nest.axes) {
    const Expr count = nest.narrow(axis.count);
    const Expr offset = &axis == &nest.axes.back() ? rest : modulo(rest, count);
    indices.push_back(code.let(nest.name_of(axis), plus(nest.narrow(axis.begin), offset)));
    rest = over(rest, count);
  }
  nest.add_body(code, indices);
  module.body = code.finish();
  module.global_size = {nest.total};
  module.local_size = {integer(1)};
  return {"Each iteration is a step of its own."};
}

}  // namespace pyker::ir
