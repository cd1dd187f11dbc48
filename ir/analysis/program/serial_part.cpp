#include "ir/analysis/program/serial_part.h"

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

bool needs_python(const abi::HostCall& call) {
  using Call = abi::HostCall::Kind;
  return call.kind == Call::Library ? call.arguments[0].text != "builtins.print"
                                    : call.kind == Call::ReadAttribute || call.kind == Call::WriteAttribute;
}

void add_block(const Module& program, const Block& block, SerialPart& part) {
  for (const Stmt& stmt : block) {
    if (stmt.kind == Kind::Parallel) continue;
    part.has_prange |= stmt.kind == Kind::For && stmt.loop.is_prange;
    part.allocates |= stmt.kind == Kind::Allocate;
    part.needs_python |= stmt.kind == Kind::Invoke && needs_python(program.host_calls[stmt.id]);
    add_block(program, stmt.body, part);
    add_block(program, stmt.orelse, part);
  }
}

}  // namespace

SerialPart find_serial_part(const Module& program) {
  SerialPart part;
  add_block(program, program.body, part);
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Check && program.error_sites[stmt.id].exception == "OverflowError")
      part.lines_that_may_overflow.push_back(program.error_sites[stmt.id].line);
  });
  return part;
}

}  // namespace pyker::ir
