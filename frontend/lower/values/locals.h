// A function's local names, and where their values are still needed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/lower/values/local_set.h"
#include "frontend/syntax/scopes.h"

namespace pyker::frontend {

class Locals {
 public:
  /// Only `names`, for an expression on its own.
  explicit Locals(const std::vector<std::string>& names);
  /// The parameters, in order, then the names that it captures, then each that it binds.
  Locals(const syntax::Stmt& function, const std::vector<std::string>& captured);

  std::size_t size() const { return names_.size(); }
  const std::string& name(std::size_t local) const { return names_[local]; }
  const std::vector<std::string>& names() const { return names_; }
  std::optional<std::size_t> find(const std::string& name) const;
  bool is_captured(std::size_t local) const { return local >= captured_.first && local < captured_.second; }

  /// The locals that a statement binds, those inside it included.
  std::vector<std::size_t> bound_by(const syntax::Stmt& stmt) const;

  /// Those that may be read, before they are assigned again, after an If, While or For.
  const LocalSet& live_after(const syntax::Stmt& stmt) const { return after_.at(&stmt); }
  /// The same from the start of each of a loop's iterations.
  const LocalSet& live_in_loop(const syntax::Stmt& loop) const { return in_loop_.at(&loop); }

 private:
  void add(const std::string& name);
  void note_reads(const syntax::Expr& expr, LocalSet& live) const;
  void note_target(const syntax::Expr& target, LocalSet& live) const;
  /// Turns what is live after the block into what is live before it.
  void flow_back(const std::vector<syntax::Stmt>& block, const syntax::Stmt* loop, LocalSet& live);
  void flow_back_loop(const syntax::Stmt& stmt, const syntax::Stmt* outer_loop, LocalSet& live);

  std::vector<std::string> names_;
  std::map<std::string, std::size_t> numbers_;
  std::pair<std::size_t, std::size_t> captured_;
  std::map<const syntax::Stmt*, LocalSet> after_;
  std::map<const syntax::Stmt*, LocalSet> in_loop_;
  bool grew_ = false;
};

}  // namespace pyker::frontend
