// Appends statements to a module. It needs no syntax tree: the frontend and the passes both use it.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "ir/module.h"

namespace pyker::ir {

class Builder {
 public:
  explicit Builder(Module& module, SourceSpan span = {}) : span(span), module_(module) {}

  Module& module() const { return module_; }

  /// The statements that `emit` makes, which are not added to the current block.
  template <typename Emit>
  Block capture(Emit&& emit) {
    struct Restore {
      Block& current;
      Block outer;
      ~Restore() { current = std::move(outer); }
    } restore{block_, std::exchange(block_, {})};
    std::forward<Emit>(emit)();
    return std::move(block_);
  }

  /// Adds `block` again. `replace` adds what stands for each statement, whose inner blocks are done already.
  void rebuild(Block block, const std::function<void(Stmt&&)>& replace);

  /// Hands over all that has been added.
  Block finish() { return std::exchange(block_, {}); }

  /// The result is valid until the next statement is added.
  Stmt& add(Stmt::Kind kind, std::vector<Expr> values = {}, int id = 0);
  void append(Stmt stmt) { block_.push_back(std::move(stmt)); }
  void append(Block block);

  void assign(Expr target, Expr value);
  /// A new variable that holds `value`.
  Expr let(std::string name, Expr value);
  void store(Expr element, Expr value);
  /// Adds only the live side if the condition is a constant, and nothing if both sides are empty.
  void branch(Expr condition, Block if_true, Block if_false = {});
  /// Adds a jump, such as a Break, that is taken where the condition holds.
  void jump_if(Expr condition, Stmt::Kind kind);
  void while_loop(Expr condition, Block body);
  Stmt& for_loop(Expr counter, Expr start, Expr stop, Expr step, Block body);
  /// Each of the `indices` goes from 0 up to its length. With none, it adds the body itself.
  void parallel(std::vector<Expr> indices, const std::vector<Expr>& lengths, Block body);
  void accumulate(Expr total, AtomicOp op, Expr value);
  /// Gives so many `results`, as new variables.
  std::vector<Expr> invoke(abi::HostCall call, std::vector<Expr> words, int results);
  void scope(int label, Block body);
  /// Raises `exception` at the current position unless `condition` holds. See abi::ErrorSite for `message`.
  void check(Expr condition, std::string exception, std::string message, std::vector<Expr> values = {});

  /// The position that new statements get.
  SourceSpan span;

 private:
  Module& module_;
  Block block_;
};

/// An error at that position.
abi::ErrorSite site_at(const SourceSpan& span, std::string exception = {}, std::string message = {});

/// Builder::rebuild, in place, with a builder of its own.
void rewrite_stmts(Module& module, Block& block, const std::function<void(Builder&, Stmt&&)>& replace);

/// Makes `checks` and then the While's test the start of its body, since they must run before each test.
void test_inside_loop(Builder& code, Stmt& loop, Block checks);

/// The place of the work-item among all of its launch, counted in C order.
Expr item_number();

}  // namespace pyker::ir
