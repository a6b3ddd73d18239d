#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

// One node as EXPLAIN shows it, in either format.
struct NodeDescription {
  struct Property {
    std::string_view json_key;  // PostgreSQL's, where it has one; empty for text only
    std::string_view label;     // what precedes the value in text; may be empty
    std::vector<std::string> values;
    bool is_list = false;  // an array in JSON
    bool is_in_text = true;
  };

  std::string title;  // as text starts the line
  std::string_view node_type;
  std::vector<Property> properties;
};

// Names columns for one EXPLAIN. Those that have no name are numbered as they are first asked for.
class ColumnNames {
 public:
  explicit ColumnNames(const ColumnTable& columns) : columns_(columns) {}

  const ColumnTable& columns() const { return columns_; }
  std::string qualified(ColumnId id);

 private:
  const ColumnTable& columns_;
  std::map<ColumnId, size_t> numbers_;
};

NodeDescription describe_node(const PlanNode& node, ColumnNames& names, const Settings& settings);

// The bytes of one of the node's rows in a batch. A string counts as its view.
size_t row_width(const PlanNode& node, const ColumnTable& columns);

}  // namespace asofdb
