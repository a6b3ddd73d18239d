#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "functions/domain_use.h"
#include "functions/expr/column_set.h"
#include "functions/expr/expr.h"
#include "functions/resolve/expr_collation.h"

namespace asofdb {

using ColumnList = std::vector<ColumnId>;

struct ColumnInfo {
  Type type;
  std::string name;
  std::string relation;  // the alias that qualifies it in EXPLAIN, if any
  DerivedCollation collation;
};

// Every column of one plan. One node defines each; nodes above pass it on under the same id.
class ColumnTable {
 public:
  ColumnId add(Type type, std::string name, std::string relation = {},
               DerivedCollation collation = {}) {
    columns_.push_back({type, std::move(name), std::move(relation), collation});
    return static_cast<ColumnId>(columns_.size() - 1);
  }
  const ColumnInfo& operator[](ColumnId id) const { return columns_[id]; }
  ExprPtr ref(ColumnId id) const {
    return with_collation(make_column(id, columns_[id].type), columns_[id].collation);
  }
  size_t size() const { return columns_.size(); }

 private:
  std::vector<ColumnInfo> columns_;
};

enum class PlanKind : uint8_t {
  Scan,
  FunctionScan,
  Values,
  Filter,
  Project,
  ExpandSets,
  AssignUniqueId,
  Aggregate,
  Window,
  Sort,
  Limit,
  DistinctOn,
  Join,
  TimeJoin,
  JoinGraph,
  UnionAll,
  WithCte,
  CteScan,
  RecursiveUnion,
  LockRows,
  Modify,
};

struct PlanNode;
using PlanPtr = std::unique_ptr<PlanNode>;

// A relational operator. The same tree serves from the binder to the executor.
struct PlanNode {
  explicit PlanNode(PlanKind plan_kind) : kind(plan_kind) {}
  // A copy has no inputs; see copy_plan.
  PlanNode(const PlanNode& other)
      : kind(other.kind),
        estimated_rows(other.estimated_rows),
        estimated_cost(other.estimated_cost) {}
  PlanNode& operator=(const PlanNode&) = delete;
  virtual ~PlanNode() = default;

  template <typename Node>
  Node* as() {
    return Node::describes(*this) ? static_cast<Node*>(this) : nullptr;
  }
  template <typename Node>
  const Node* as() const {
    return Node::describes(*this) ? static_cast<const Node*>(this) : nullptr;
  }

  PlanPtr& input() { return inputs[0]; }
  PlanPtr& left() { return inputs[0]; }
  PlanPtr& right() { return inputs[1]; }
  const PlanNode& input() const { return *inputs[0]; }
  const PlanNode& left() const { return *inputs[0]; }
  const PlanNode& right() const { return *inputs[1]; }

  PlanKind kind;
  std::vector<PlanPtr> inputs;
  // Set on every node once planning ends.
  double estimated_rows = 0;
  double estimated_cost = 0;
};

template <PlanKind Kind>
struct PlanNodeOf : PlanNode {
  static constexpr PlanKind plan_kind = Kind;
  PlanNodeOf() : PlanNode(Kind) {}

  static bool describes(const PlanNode& node) { return node.kind == Kind; }
};

// A node over the given inputs, with its other fields still to be set.
template <typename Node, typename... Inputs>
std::unique_ptr<Node> make_node(Inputs... inputs) {
  auto node = std::make_unique<Node>();
  (node->inputs.push_back(std::move(inputs)), ...);
  return node;
}

// The columns that a node yields, each once.
ColumnList output_columns(const PlanNode& node);

struct ResultColumn {
  ColumnId column;  // may repeat in a result
  std::string name;
  // Where it comes from, if straight from a table or view.
  Oid table = 0;
  int16_t attribute_number = 0;
  DomainUse domain;
};

struct Plan {
  PlanPtr root;
  ColumnTable columns;
  std::vector<ResultColumn> result;
};

}  // namespace asofdb
