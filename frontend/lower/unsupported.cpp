#include "frontend/lower/unsupported.h"

#include <fmt/core.h>

#include "frontend/diagnostic.h"

namespace pyker::frontend {
namespace {

struct Wording {
  const char* what;
  const char* advice = "";
};

Wording wording_for(syntax::Expr::Kind kind) {
  using Kind = syntax::Expr::Kind;
  switch (kind) {
    case Kind::Bytes: return {"use bytes", "use an array of uint8"};
    case Kind::Keyword: return {"unpack with **", "write each keyword out"};
    case Kind::Starred: return {"unpack with * here", "write each value out"};
    case Kind::List: return {"make a list", "use a tuple, or an array: np.array([...])"};
    case Kind::Set: return {"make a set", "use a tuple, or pass an array"};
    case Kind::Dict: return {"make a dict", "pass an array, and index it"};
    case Kind::Await: return {"use 'await'"};
    case Kind::Yield:
    case Kind::YieldFrom: return {"use 'yield'", "store the values in an array"};
    default:
      return {"use a comprehension", "write a for loop, or a generator inside sum, min, max, any or all"};
  }
}

Wording wording_for(syntax::Stmt::Kind kind) {
  using Kind = syntax::Stmt::Kind;
  switch (kind) {
    case Kind::ClassDef: return {"define a class"};
    case Kind::Import:
    case Kind::ImportFrom: return {"import", "move the import to the top of the file"};
    case Kind::Nonlocal:
      return {"change a variable outside it", "return the new value, and assign to it there"};
    case Kind::Global:
      return {"change a variable outside it", "reading one needs no declaration; store results in an array"};
    case Kind::Delete: return {"use 'del'"};
    case Kind::With: return {"use 'with'"};
    case Kind::Try: return {"use 'try'", "test for the case with an if statement"};
    default: return {"use this statement"};
  }
}

[[noreturn]] void refuse_with(const SourceSpan& span, Wording wording) {
  refuse(span, fmt::format("a kernel cannot {}", wording.what), wording.advice);
}

}  // namespace

void refuse_unsupported(const syntax::Expr& expr) { refuse_with(expr.span, wording_for(expr.kind)); }

void refuse_unsupported(const syntax::Stmt& stmt) { refuse_with(stmt.span, wording_for(stmt.kind)); }

void refuse_list_methods(const syntax::Expr& callee) {
  if (callee.kind != syntax::Expr::Kind::Attribute || (callee.text != "append" && callee.text != "extend"))
    return;
  SourceSpan method = callee.span;
  method.line = method.end_line;
  method.column = method.end_column - static_cast<int>(callee.text.size());
  refuse(method, "a list cannot grow inside a kernel", "pass an array and assign to it: out[i] = a[i]");
}

}  // namespace pyker::frontend
