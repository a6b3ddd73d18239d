#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "planner/binder/binding.h"
#include "planner/plan/window_node.h"

// time_bucket_gapfill, locf and interpolate are bound as ordinary functions. Where the first is a
// key of GROUP BY, the groups go through three more nodes:
//
//   Project      the operands of locf and interpolate, for each group
//   Window       over each series in order of bucket: the next group's bucket and values
//   ExpandSets   repeats a group for its own bucket and the gaps after it; see filled_buckets
//
// Expressions above then choose by the bucket between the group's values and a gap's.
namespace asofdb {

// Which key, if any, is a call of time_bucket_gapfill. Throws 0A000 for several, and for one inside
// a key.
std::optional<uint32_t> find_filled_key(const ExprList& keys);
// The call of time_bucket that groups rows as that key does.
ExprPtr plain_bucket_of(const Binding& binding, const Expr& key);
// Whether it calls locf or interpolate.
bool is_fill_call(const Expr& expr);

// Fills the gaps of one query. The plan that holds its nodes must outlive this object.
class GapFilling {
 public:
  // Restates an expression of the query in terms of its groups.
  using Regroup = std::function<ExprPtr(const ExprPtr&)>;

  struct Grouping {
    const Aggregate& aggregate;
    uint32_t filled_key;
    ExprPtr call;  // that key, as written
    Regroup regroup;
  };

  // Puts the nodes on top of `groups`, which are the aggregate's rows that pass HAVING.
  GapFilling(Binding& binding, PlanPtr& groups, Grouping grouping);

  // Must come first. Throws 22023 if neither the call nor `where` bounds the grid.
  void set_grid(const ExprList& where);
  // What stands for a call of locf or interpolate.
  ExprPtr value_of_call(const ExprPtr& call);
  // What stands for a column of the aggregate. The operands of those calls read it as it is.
  ExprPtr value_of_column(ColumnId column) const;
  // For a column that the other keys determine, which has become a key since.
  void add_series_value(ColumnId column);

 private:
  struct Point {
    ExprPtr time;
    ExprPtr value;
  };

  ExprPtr grid_bound(const ExprPtr& given, ExprPtr implied, std::string_view name);
  ExprPtr carried_value(const Expr& call);
  ExprPtr interpolated_value(const Expr& call);
  Point bind_point(const ExprPtr& record, Type value, std::string_view name);

  // Regrouped and coerced, with the subqueries that it needs attached below the nodes.
  ExprPtr operand(const ExprPtr& expr, Type type);
  // Computes it once for each group, and gives what the nodes above may read.
  ExprPtr for_each_group(const ExprPtr& expr);
  ExprPtr add_window_call(WindowCall call, Type type, std::string name);
  ExprPtr in_next_group(const ExprPtr& value);
  // Compares a row's bucket with that of the group that it repeats.
  ExprPtr is_bucket(CompareOp op) const;

  Binding& binding_;
  const Grouping grouping_;
  Project* operands_ = nullptr;
  Window* series_ = nullptr;
  ExpandSets* expansion_ = nullptr;
  ExprPtr bucket_;
  ExprPtr group_bucket_;
  ExprPtr next_bucket_;
  ExprPtr is_present_;  // null if every row is a group
  std::vector<std::pair<ExprPtr, ExprPtr>> known_calls_;
  bool is_in_operand_ = false;
};

}  // namespace asofdb
