#include "ir/builder.h"

#include <algorithm>
#include <iterator>

namespace pyker::ir {

using Kind = Stmt::Kind;

Stmt& Builder::add(Kind kind, std::vector<Expr> values, int id) {
  Stmt& stmt = block_.emplace_back();
  stmt.kind = kind;
  stmt.span = span;
  stmt.id = id;
  stmt.values = std::move(values);
  return stmt;
}

void Builder::append(Block block) {
  block_.insert(block_.end(), std::make_move_iterator(block.begin()), std::make_move_iterator(block.end()));
}

void Builder::rebuild(Block block, const std::function<void(Stmt&&)>& replace) {
  for (Stmt& stmt : block) {
    for (Block* inner : {&stmt.body, &stmt.orelse}) {
      if (!inner->empty()) *inner = capture([&] { rebuild(std::move(*inner), replace); });
    }
    span = stmt.span;
    replace(std::move(stmt));
  }
}

void Builder::assign(Expr target, Expr value) {
  if (!same(target, value)) add(Kind::Assign, {std::move(value)}).targets = {std::move(target)};
}

Expr Builder::let(std::string name, Expr value) {
  Expr target = module_.add_variable(std::move(name), value->type);
  assign(target, std::move(value));
  return target;
}

void Builder::store(Expr element, Expr value) { add(Kind::Store, {std::move(element), std::move(value)}); }

void Builder::branch(Expr condition, Block if_true, Block if_false) {
  if (is_constant(condition)) return append(std::move(is_true(condition) ? if_true : if_false));
  if (if_true.empty()) {
    if (if_false.empty()) return;
    condition = unary(Op::Not, std::move(condition));
    std::swap(if_true, if_false);
  }
  Stmt& stmt = add(Kind::If, {std::move(condition)});
  stmt.body = std::move(if_true);
  stmt.orelse = std::move(if_false);
}

void Builder::jump_if(Expr condition, Kind kind) {
  branch(std::move(condition), capture([&] { add(kind); }));
}

void Builder::while_loop(Expr condition, Block body) {
  add(Kind::While, {std::move(condition)}).body = std::move(body);
}

Stmt& Builder::for_loop(Expr counter, Expr start, Expr stop, Expr step, Block body) {
  const auto stride = integer_value(step);
  Stmt& stmt = add(Kind::For, {std::move(start), std::move(stop), std::move(step)});
  stmt.targets = {std::move(counter)};
  stmt.body = std::move(body);
  if (stride) stmt.loop = {*stride < 0 ? -1 : 1, *stride == 1 || *stride == -1};
  return stmt;
}

void Builder::scope(int label, Block body) { add(Kind::Scope, {}, label).body = std::move(body); }

void Builder::parallel(std::vector<Expr> indices, const std::vector<Expr>& lengths, Block body) {
  if (indices.empty()) return append(std::move(body));
  Stmt& stmt = add(Kind::Parallel);
  for (const Expr& length : lengths) stmt.values.insert(stmt.values.end(), {integer(0), length});
  stmt.targets = std::move(indices);
  stmt.body = std::move(body);
}

void Builder::accumulate(Expr total, AtomicOp op, Expr value) {
  add(Kind::Accumulate, {std::move(value)}, static_cast<int>(op)).targets = {std::move(total)};
}

std::vector<Expr> Builder::invoke(abi::HostCall call, std::vector<Expr> words, int results) {
  call.site = site_at(span);
  std::vector<Expr> targets(results);
  for (Expr& target : targets) target = module_.add_variable("word", DType::Int64);
  add(Kind::Invoke, std::move(words), module_.add_host_call(std::move(call))).targets = targets;
  return targets;
}

void Builder::check(Expr condition, std::string exception, std::string message, std::vector<Expr> values) {
  if (is_true(condition)) return;
  module_.error_sites.push_back(site_at(span, std::move(exception), std::move(message)));
  values.insert(values.begin(), std::move(condition));
  add(Kind::Check, std::move(values), static_cast<int>(module_.error_sites.size()) - 1);
}

abi::ErrorSite site_at(const SourceSpan& span, std::string exception, std::string message) {
  abi::ErrorSite site{std::move(exception), std::move(message)};
  if (span.file == nullptr) return site;
  std::string_view code = span.file->line(span.line);
  code.remove_prefix(std::min(code.find_first_not_of(" \t"), code.size()));
  site.file = span.file->path;
  site.line = span.line;
  // A long line has many checks, and each would keep all of it.
  constexpr std::size_t kLongestCode = 400;
  std::size_t length = std::min(code.size(), kLongestCode);
  while (length < code.size() && (code[length] & 0xC0) == 0x80) ++length;
  site.code = code.substr(0, length);
  if (length < code.size()) site.code += "...";
  return site;
}

void rewrite_stmts(Module& module, Block& block, const std::function<void(Builder&, Stmt&&)>& replace) {
  Builder code(module);
  code.rebuild(std::move(block), [&](Stmt&& stmt) { replace(code, std::move(stmt)); });
  block = code.finish();
}

void test_inside_loop(Builder& code, Stmt& loop, Block checks) {
  if (checks.empty()) return;
  code.span = loop.span;
  loop.body = code.capture([&] {
    code.append(std::move(checks));
    code.jump_if(unary(Op::Not, std::exchange(loop.values[0], boolean(true))), Kind::Break);
    code.append(std::move(loop.body));
  });
}

Expr item_number() {
  using InputKind = abi::Input::Kind;
  Expr number = integer(0);
  for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
    const Expr place = plain_binary(Op::Subtract, work_item(Query::GlobalId, axis),
                                    input({InputKind::GlobalOffset, 0, axis}));
    number = plain_binary(Op::Add,
                          plain_binary(Op::Multiply, number, input({InputKind::GlobalSize, 0, axis})), place);
  }
  return number;
}

}  // namespace pyker::ir
