#pragma once

#include <atomic>
#include <numeric>

#include "common/vector/vector_builder.h"
#include "executor/pipeline/range_source.h"
#include "executor/query.h"
#include "functions/resolve.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/table_function.h"
#include "planner/plan/window_node.h"

namespace asofdb {

// The int8 values from 0, which knows how many of them have been read.
class CountingTable final : public TableFunction {
 public:
  explicit CountingTable(size_t size) : size_(size) {}

  size_t rows_read() const { return rows_read_; }

  const std::vector<NamedType>& columns() const override { return columns_; }
  double estimated_rows() const override { return size_; }
  std::shared_ptr<Source> open(const FunctionScan&, const ExprList&,
                               QueryContext& query) const override {
    return std::make_shared<Counter>(*this, query);
  }

 private:
  struct Counter final : RangeSource {
    Counter(const CountingTable& owner, QueryContext& query) : RangeSource(query), table(owner) {}
    size_t size() const override { return table.size_; }
    Batch read(size_t begin, uint32_t count) const override {
      table.rows_read_ += count;
      VectorBuilder values(TypeId::Int8, count);
      std::iota(values.values<int64_t>(), values.values<int64_t>() + count, begin);
      return {{values.finish()}, count};
    }
    const CountingTable& table;
  };

  size_t size_;
  std::vector<NamedType> columns_{{"i", TypeId::Int8}};
  mutable std::atomic<size_t> rows_read_ = 0;
};

// Builds a plan from a CountingTable upwards. Each step has one int8 result column.
class CountingPlan {
 public:
  explicit CountingPlan(size_t rows) : table_(std::make_shared<CountingTable>(rows)) {
    plan_->root = scan(table_, column_);
  }

  const CountingTable& table() const { return *table_; }
  std::shared_ptr<const Plan> plan() const {
    plan_->result = {{column_, "i"}};
    return plan_;
  }

  // Replaces each value by `left symbol value`.
  CountingPlan& compute(int64_t left, std::string_view symbol) {
    auto project = make_node<Project>(std::move(plan_->root));
    const ExprPtr expr =
        resolve_operator(symbol, {make_constant(Value::int8(left)), value()}, resolving_);
    project->assignments.push_back({new_column(column_), expr});
    return over(std::move(project));
  }
  CountingPlan& sort_descending() {
    auto sort = make_node<Sort>(std::move(plan_->root));
    sort->keys.push_back({value(), true});
    return over(std::move(sort));
  }
  CountingPlan& distinct() {
    auto aggregate = make_node<Aggregate>(std::move(plan_->root));
    aggregate->keys.push_back({column_, value()});
    return over(std::move(aggregate));
  }
  // Replaces each value by how many are no greater, through a running count.
  CountingPlan& running_count() {
    auto window = make_node<Window>(std::move(plan_->root));
    window->order.push_back({value()});
    window->calls.push_back({new_column(column_),
                             WindowFunction::Aggregate,
                             {},
                             {},
                             resolve_aggregate("count", {}, resolving_).function});
    return over(std::move(window));
  }
  CountingPlan& join(size_t rows, std::optional<CompareOp> op) {
    ColumnId other = 0;
    auto join =
        make_node<Join>(std::move(plan_->root), scan(std::make_shared<CountingTable>(rows), other));
    if (op) join->conjuncts.push_back(make_compare(*op, value(), plan_->columns.ref(other)));
    return over(std::move(join));
  }

 private:
  ExprPtr value() const { return plan_->columns.ref(column_); }
  ColumnId new_column(ColumnId& column) { return column = plan_->columns.add(TypeId::Int8, "i"); }
  PlanPtr scan(std::shared_ptr<CountingTable> table, ColumnId& column) {
    auto node = make_node<FunctionScan>();
    node->function = std::move(table);
    node->columns.push_back({new_column(column), 0});
    return node;
  }
  CountingPlan& over(PlanPtr root) {
    plan_->root = std::move(root);
    return *this;
  }

  Settings settings_;
  FunctionContext functions_{settings_};
  ResolveContext resolving_{builtin_functions(), functions_};
  std::shared_ptr<CountingTable> table_;
  std::shared_ptr<Plan> plan_ = std::make_shared<Plan>();
  ColumnId column_ = 0;
};

}  // namespace asofdb
