// What has been seen of a kernel's parameters, and the conclusions.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "aot/types/flow.h"
#include "aot/types/usage.h"

namespace pyker::aot {

inline constexpr int kMaxRank = 64;

class Evidence {
 public:
  explicit Evidence(const std::vector<syntax::Parameter>& parameters);

  void need_integer(const Flow& value);
  /// Each of `views` has at least `count` axes.
  void need_axes(const std::set<View>& views, int count);
  /// Likewise; and of its operands, at least one has.
  void need_array(const Flow& value, int count = 1);
  void set_rank(const std::set<View>& views, int count);
  void doubt_rank(const Flow& value, const std::string& cause);
  void is_measured(const std::set<View>& views);
  void is_launched_over(const std::set<View>& views);
  void reads_dimension(int dimension);

  void is_tested(const Flow& value);
  void is_computed_with(const Flow& value);
  /// In `i < n`, `n` is a count.
  void is_compared(const Flow& left, const Flow& right);
  /// Unless `must_fit`, the target may be a number, which is replaced.
  void is_stored(const Flow& target, const Flow& value, bool must_fit);
  /// The value could be a vector or a matrix.
  void is_multiplied(const Flow& value);

  void is_compared_with_text(const Flow& value);
  void is_called(const Flow& value);
  void has_field(const Flow& holder, const std::string& name, bool is_attribute);

  std::vector<Usage> conclude() &&;

 private:
  struct Seen {
    std::string name;
    Usage usage;
    int least_rank = -1;
    bool bounds_a_position = false;
    bool shape_is_the_launch = false;
    bool is_tested = false;
    bool is_computed_with = false;
    bool is_multiplied = false;
    /// An attribute that no array or number has.
    std::string attribute;
  };

  /// Arrays and numbers mix in arithmetic, so these can be resolved only when all else is known.
  struct Mixture {
    std::set<View> operands;
    int axes = 1;
    /// If it is stored: where. It then need not be an array.
    std::set<View> targets;
    bool must_fit = false;
    /// An array that the kernel made has the axes already.
    bool is_satisfied = false;
  };

  int axes_of(const View& view) const;
  void make_room(const Mixture& stored);
  void resolve_ranks(const Mixture& mixture);

  std::vector<Seen> seen_;
  std::vector<Mixture> mixtures_;
  int dimensions_ = 0;  // How many the kernel asks about.
};

}  // namespace pyker::aot
