#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/binder/scope.h"

namespace asofdb {

struct SelectTarget {
  ExprPtr expr;
  std::string name;
  const pg::Node* syntax = nullptr;  // null if it comes from a star
  SourceOffset offset = no_offset;
  // Where it has a call of each kind, if it does.
  SourceOffset aggregate_call = no_offset;
  SourceOffset window_call = no_offset;
};

// A select list or RETURNING list, in the scope's current clause.
std::vector<SelectTarget> bind_targets(QueryScope& scope, const NodeList& items);

struct GroupingKey {
  ExprPtr expr;
  std::optional<size_t> target;  // the one that it names, numbers or repeats
};

// A query's results, and after them what else it must compute for ORDER BY and DISTINCT ON.
class SelectList {
 public:
  SelectList(QueryScope& scope, std::vector<SelectTarget> results)
      : scope_(scope), targets_(std::move(results)), result_count_(targets_.size()) {}

  size_t result_count() const { return result_count_; }
  std::vector<SelectTarget>& targets() { return targets_; }

  // The target that an item of `construct` names, numbers or repeats; or else a new one.
  size_t find_or_add(const pg::Node& item, std::string_view construct);
  // An item of GROUP BY, where the name of an input column comes before that of a result.
  GroupingKey grouping_key(const pg::Node& item);

 private:
  std::optional<size_t> find_by_name(const std::string& name, std::string_view construct) const;
  std::optional<size_t> find_by_label(const pg::Node& item, std::string_view construct) const;
  std::optional<size_t> find_repeated(const pg::Node& item, const ExprPtr& expr) const;

  QueryScope& scope_;
  std::vector<SelectTarget> targets_;
  size_t result_count_;
};

}  // namespace asofdb
