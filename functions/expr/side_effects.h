#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "functions/expr/expr.h"

namespace asofdb {

// Whether the node itself, whatever its arguments, is a call of a volatile function.
bool calls_volatile(const Expr& expr);
// A copy whose volatile calls are made again, rather than sharing the original's results.
ExprPtr with_own_calls(const ExprPtr& expr);

// The volatile calls in some expressions that change or read shared state, such as nextval and
// currval. Those that do neither, such as random, may be made in any order and for any rows.
class SideEffects {
 public:
  SideEffects() = default;
  explicit SideEffects(const ExprList& exprs);

  void add(const Expr& expr);
  void add(const SideEffects& other);
  // For calls that are known to be made row by row already.
  void ignore_own_order() { depends_on_order_ = false; }

  bool empty() const { return accesses_.empty(); }
  bool changes_state() const;
  // Whether one call affects another, so that results would differ if each were made for a whole
  // batch in turn. A lone nextval does not, nor do two on different sequences.
  bool depends_on_order() const { return depends_on_order_; }

 private:
  struct Access {
    SharedState state;
    std::optional<int64_t> sequence;  // if it is known to be just this one
    bool changes;
    friend bool operator==(const Access&, const Access&) = default;
  };

  bool conflicts_with(const Access& access) const;
  void note(const Access& access);

  std::vector<Access> accesses_;
  bool depends_on_order_ = false;
};

}  // namespace asofdb
