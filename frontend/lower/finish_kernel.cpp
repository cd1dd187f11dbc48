#include "frontend/lower/finish_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "frontend/lower/barriers.h"
#include "ir/passes/inline_calls.h"

namespace pyker::frontend {
namespace {

/// A helper that is called twice reports its errors twice.
std::vector<Diagnostic> without_repeats(const std::vector<Diagnostic>& errors) {
  std::vector<Diagnostic> distinct;
  for (const Diagnostic& error : errors) {
    const auto key = [](const Diagnostic& each) {
      return std::tie(each.file, each.line, each.column, each.message);
    };
    if (std::ranges::none_of(distinct, [&](const Diagnostic& each) { return key(each) == key(error); })) {
      distinct.push_back(error);
    }
  }
  return distinct;
}

}  // namespace

ir::Module finish_kernel(Session& session, const syntax::Stmt& definition) {
  if (!session.errors.empty()) throw CompileError(without_repeats(session.errors));
  session.module.name = definition.name;
  session.module.span = definition.span;
  constexpr int kMostStatements = 100'000;
  if (ir::size_when_inlined(session.module) > kMostStatements) {
    refuse(
        definition.span,
        fmt::format("with its helpers written out, this kernel has more than {} statements", kMostStatements),
        "turn repeated calls into a loop");
  }
  refuse_divergent_barriers(session.module);
  return std::move(session.module);
}

}  // namespace pyker::frontend
