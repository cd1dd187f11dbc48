#include "tests/compiler/parse_ir.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using InputKind = abi::Input::Kind;
using Kind = Stmt::Kind;

struct Line {
  std::size_t indent = 0;
  std::string text;
  std::vector<std::string> tokens;
};

std::vector<Line> lines_of(const std::string& text) {
  static const std::regex token(R"(\w+(\.\d\w*)?|\*\*|//|<<|>>|[<>=!]=|-\d[\w.]*|\S)");
  std::vector<Line> lines;
  std::istringstream stream(text);
  for (std::string each; std::getline(stream, each);) {
    if (each.empty()) continue;
    lines.push_back({each.find_first_not_of(' '),
                     each,
                     {std::sregex_token_iterator(each.begin(), each.end(), token), {}}});
  }
  return lines;
}

Expr typed_as(DType type, const Expr& value) { return is_constant(value) ? cast(type, value) : value; }

/// Gives the constants among the operands, from `first` on, the type of the others.
void match_types(std::vector<Expr>& operands, std::size_t first = 0) {
  const auto begin = operands.begin() + static_cast<std::ptrdiff_t>(first);
  const auto model = std::find_if_not(begin, operands.end(), is_constant);
  if (model == operands.end()) return;
  const DType type = element_of(*model);
  for (auto each = begin; each != operands.end(); ++each) *each = typed_as(type, *each);
}

template <typename Named>
int place_of(const std::vector<Named>& things, const std::string& name) {
  const auto found = std::ranges::find(things, name, &Named::name);
  return found == things.end() ? -1 : static_cast<int>(found - things.begin());
}

class Parser {
 public:
  explicit Parser(const std::string& text) : lines_(lines_of(text)) {}

  Module run() {
    // Functions come first, but see the kernel's arguments.
    const auto kernel = std::ranges::find_if(
        lines_, [](const Line& line) { return line.tokens[0] == "kernel" || line.tokens[0] == "loop"; });
    if (kernel == lines_.end()) throw std::invalid_argument("there is no kernel");
    const std::size_t kernel_line = line_ = kernel - lines_.begin();
    kernel_heading();
    for (go_to(0); line_ < kernel_line;) function();
    go_to(kernel_line + 1);
    module_.body = block();
    return std::move(module_);
  }

 private:
  [[noreturn]] void fail(const std::string& what) const {
    throw std::invalid_argument(fmt::format("{} in: {}", what, lines_[line_].text));
  }

  void go_to(std::size_t line) {
    line_ = line;
    token_ = 0;
  }

  std::string peek(std::size_t ahead = 0) const {
    const bool is_there = line_ < lines_.size() && token_ + ahead < lines_[line_].tokens.size();
    return is_there ? lines_[line_].tokens[token_ + ahead] : "";
  }

  std::string next() {
    std::string token = peek();
    if (token.empty()) fail("too few words");
    ++token_;
    return token;
  }

  bool accept(const std::string& token) { return peek() == token && (++token_, true); }

  void expect(const std::string& token) {
    if (!accept(token)) fail("no " + token);
  }

  void end_line() {
    if (!peek().empty()) fail("a stray " + peek());
    go_to(line_ + 1);
  }

  int number() { return std::stoi(next()); }

  int subscript() {
    expect("[");
    const int axis = number();
    expect("]");
    return axis;
  }

  DType dtype() {
    const auto type = abi::dtype_named(next());
    if (!type) fail("no type");
    return *type;
  }

  AtomicOp atomic_op() {
    return static_cast<AtomicOp>(std::ranges::find(kAtomicNames, next()) - kAtomicNames.begin());
  }

  void kernel_heading() {
    module_.is_loop = next() == "loop";
    module_.name = next();
    for (expect("("); !accept(")"); accept(",")) {
      const std::string name = next();
      expect(":");
      const DType type = dtype();
      int rank = 0;
      for (bool goes_on = accept("["); goes_on; goes_on = next() == ",", ++rank) expect(":");
      if (name == "parts") module_.partials = static_cast<int>(module_.arguments.size());
      if (rank > 0) {
        module_.add_array(name, type, rank);
      } else {
        module_.arguments.push_back({name, {type}});
      }
    }
  }

  void function() {
    Function made;
    made.is_inline = next() == "inline";
    made.name = next();
    expect("(");
    made.parameters = declarations();
    expect(")");
    made.body = suite();
    for_each_stmt(made.body, [&](const Stmt& stmt) {
      if (stmt.kind != Kind::Return) return;
      made.results.clear();
      for (const Expr& value : stmt.values) made.results.push_back(value->type);
    });
    module_.functions.push_back(std::move(made));
    variables_.clear();
  }

  std::vector<Expr> declarations() {
    std::vector<Expr> targets;
    for (; peek(1) == ":" && peek() != ")"; accept(",")) {
      const std::string name = next();
      expect(":");
      const DType type = dtype();
      Expr& known = variables_[name];
      if (!known) known = module_.add_variable(name, type);
      targets.push_back(known);
    }
    return targets;
  }

  Block suite() {
    expect(":");
    end_line();
    return block();
  }

  Block block() {
    Builder code(module_);
    const std::size_t indent = lines_.at(line_).indent;
    while (line_ < lines_.size() && lines_[line_].indent == indent) {
      if (header_line()) {
        end_line();
      } else if (!compound_statement(code)) {
        simple_statement(code);
        end_line();
      }
    }
    return code.finish();
  }

  bool header_line() {
    static const std::map<std::string, Buffer::Space> spaces{{"local", Buffer::Space::Local},
                                                             {"private", Buffer::Space::Private},
                                                             {"scratch", Buffer::Space::Scratch}};
    if (accept("exclusive")) {
      module_.buffers.at(place_of(module_.buffers, next())).exclusive = true;
    } else if (accept("launch")) {
      module_.global_size = arguments();
      for (const char* word : {"in", "groups", "of"}) expect(word);
      module_.local_size = arguments();
    } else if (accept("reduction")) {
      Reduction& reduction = module_.reductions.emplace_back();
      reduction.name = next();
      expect(":");
      reduction.op = atomic_op();
      while (!peek().empty()) reduction.types.push_back(dtype());
    } else if (spaces.contains(peek())) {
      const Buffer::Space space = spaces.at(next());
      const std::string name = next();
      expect(":");
      const DType element = dtype();
      expect("[");
      module_.add_buffer(name, element, space, expression());
      expect("]");
    } else {
      return false;
    }
    return true;
  }

  bool compound_statement(Builder& code) {
    const std::size_t indent = lines_[line_].indent;
    Stmt stmt;
    if (peek() == "if" || peek() == "while") {
      stmt.kind = next() == "if" ? Kind::If : Kind::While;
      stmt.values = {expression()};
    } else if (accept("scope")) {
      stmt.kind = Kind::Scope;
      stmt.id = number();
      module_.label_count = std::max(module_.label_count, stmt.id + 1);
    } else if (accept("parallel")) {
      stmt.kind = Kind::Parallel;
      stmt.targets = declarations();
      expect("in");
      stmt.values = arguments();
    } else if (accept("for")) {
      for_heading(stmt);
    } else {
      return false;
    }
    stmt.body = suite();
    if (line_ < lines_.size() && lines_[line_].indent == indent && (accept("else") || accept("interior")))
      stmt.orelse = suite();
    code.append(std::move(stmt));
    return true;
  }

  void for_heading(Stmt& stmt) {
    stmt.kind = Kind::For;
    stmt.targets = declarations();
    expect("in");
    expect("range");
    stmt.loop.plain = accept("!");
    for (const Expr& value : arguments()) stmt.values.push_back(typed_as(element_of(stmt.targets[0]), value));
    if (const auto step = integer_value(stmt.values.at(2))) stmt.loop.direction = *step > 0 ? 1 : -1;
    stmt.loop.unroll = accept("unrolled");
    if (accept("simd")) stmt.loop.lanes = number();
  }

  void simple_statement(Builder& code) {
    static const std::map<std::string, Kind> with_id{{"leave", Kind::Leave}, {"barrier", Kind::Barrier}};
    if (peek() == "break" || peek() == "continue") {
      code.add(next() == "break" ? Kind::Break : Kind::Continue);
    } else if (with_id.contains(peek())) {
      const Kind kind = with_id.at(next());
      code.add(kind, {}, number());
      module_.observes_group = module_.observes_group || kind == Kind::Barrier;
    } else if (accept("return")) {
      code.add(Kind::Return, peek().empty() ? std::vector<Expr>() : list());
    } else if (accept("check")) {
      const Expr condition = expression();
      expect("else");
      code.check(condition, next(), "failed");
    } else if (accept("contribute")) {
      const int id = place_of(module_.reductions, next());
      code.add(Kind::Contribute, arguments(), id);
    } else if (peek(1) == "[") {
      const Expr element = operand();
      expect("=");
      code.store(element, typed_as(element_of(element), expression()));
    } else {
      assignment_or_call(code);
    }
  }

  void assignment_or_call(Builder& code) {
    const std::vector<Expr> targets = declarations();
    if (!targets.empty()) expect("=");
    if (accept("atomic")) {
      const AtomicOp op = atomic_op();
      std::vector<Expr> values = arguments();
      match_types(values);
      code.add(Kind::Atomic, std::move(values), static_cast<int>(op)).targets = targets;
    } else if (const int function = place_of(module_.functions, peek()); function >= 0) {
      next();
      code.add(Kind::Call, arguments(), function).targets = targets;
    } else {
      code.assign(targets.at(0), typed_as(element_of(targets.at(0)), expression()));
    }
  }

  std::vector<Expr> list() {
    std::vector<Expr> values{expression()};
    while (accept(",")) values.push_back(expression());
    return values;
  }

  std::vector<Expr> arguments() {
    expect("(");
    if (accept(")")) return {};
    std::vector<Expr> values = list();
    expect(")");
    return values;
  }

  std::string mark() { return peek() == "!" || peek() == "?" ? next() : ""; }

  static Expr operation(Op op, const std::string& mark, std::vector<Expr> operands) {
    match_types(operands);
    if (mark == "?") return unbounded(op, std::move(operands));
    const Expr made = operands.size() == 1 ? unary(op, operands[0]) : binary(op, operands[0], operands[1]);
    return mark == "!" ? as_plain(made) : made;
  }

  /// No operator has a precedence: nested ones are in brackets.
  Expr expression() {
    Expr left = operand();
    const auto op = abi::op_named(peek());
    if (!op) return left;
    next();
    const std::string marked = mark();
    return operation(*op, marked, {left, operand()});
  }

  Expr operand() {
    if (accept("(")) {
      Expr inner = expression();
      expect(")");
      return inner;
    }
    const std::string word = next();
    if (word == "True" || word == "False") return boolean(word == "True");
    if (word.find_first_of("-0123456789") == 0) {
      if (word.find('.') == std::string::npos) return integer(std::stoll(word));
      return real(std::stod(word), word.ends_with('f') ? DType::Float32 : DType::Float64);
    }
    if (variables_.contains(word)) return variables_[word];
    if (peek() == "[" && place_of(module_.buffers, word) >= 0)
      return element(place_of(module_.buffers, word));
    if (const int argument = place_of(module_.arguments, word); argument >= 0) return of_argument(argument);
    static const std::map<std::string, InputKind> sizes{{"global_size", InputKind::GlobalSize},
                                                        {"global_offset", InputKind::GlobalOffset},
                                                        {"local_size", InputKind::LocalSize}};
    return sizes.contains(word) ? input({sizes.at(word), 0, subscript()}) : applied(word);
  }

  Expr element(int buffer) {
    std::vector<Expr> operands;
    for (expect("["); !accept("]"); accept("+")) {
      operands.push_back(operand());
      expect("*");
      operands.push_back(operand());
    }
    match_types(operands);
    return load(buffer, module_.buffers[buffer].element, std::move(operands));
  }

  Expr of_argument(int argument) {
    if (!accept(".")) return input({InputKind::Scalar, argument}, module_.arguments[argument].type.dtype);
    const std::string name = next();
    if (name == "size") return input({InputKind::Size, argument});
    return input({name == "shape" ? InputKind::Shape : InputKind::Stride, argument, subscript()});
  }

  Expr applied(const std::string& name) {
    static const std::map<std::string, Query> queries{
        {"global_id", Query::GlobalId}, {"local_id", Query::LocalId}, {"group_id", Query::GroupId}};
    const std::string marked = mark();
    std::vector<Expr> operands = arguments();
    if (queries.contains(name))
      return work_item(queries.at(name), static_cast<int>(operands.at(0)->constant.as_integer()));
    if (name == "host") return on_host(operands.at(0));
    if (const auto type = abi::dtype_named(name))
      return marked == "?" ? unbounded_cast(*type, operands.at(0)) : cast(*type, operands.at(0));
    if (const auto op = abi::op_named(name)) return operation(*op, marked, std::move(operands));
    match_types(operands, name == "select" ? 1 : 0);
    if (name == "select") return select(operands.at(0), operands.at(1), operands.at(2));
    return call(builtin(name), std::move(operands));
  }

  std::vector<Line> lines_;
  std::size_t line_ = 0;
  std::size_t token_ = 0;
  Module module_;
  std::map<std::string, Expr> variables_;
};

}  // namespace

Module parse_module(const std::string& text) { return Parser(text).run(); }

}  // namespace pyker::ir
