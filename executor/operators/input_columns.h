#pragma once

#include <limits>
#include <vector>

#include "executor/open_stream.h"
#include "executor/rows/positions.h"

namespace asofdb {

// Stands in a stream's columns for one that the plan does not name.
constexpr ColumnId no_column = std::numeric_limits<ColumnId>::max();

// The columns that an operator wants to be given, as expressions of its input. They are computed in
// the input's pipelines, so the operator itself deals only in positions.
class InputColumns {
 public:
  explicit InputColumns(QueryContext& query) : query_(query) {}

  // Each returns a position, an earlier one if the same thing was asked for before.
  uint32_t add(const ExprPtr& expr) { return add_output({index_of(expr), false}, expr->type); }
  uint32_t add(ColumnId column) { return add(query_.columns.ref(column)); }
  // The value as to_comparable gives it, from the same evaluation as `add(expr)`.
  uint32_t add_comparable(const ExprPtr& expr);
  Positions add_all(const ExprList& exprs);
  Positions add_all(const ColumnList& columns);
  Positions add_all_comparable(const ExprList& exprs);
  // Always at a new position.
  void append(const ExprPtr& expr);

  const std::vector<Type>& types() const { return types_; }
  // The id of each column that is a plain column of the input, and `no_column` for the others.
  ColumnList ids() const;
  ColumnSet columns_read() const;

  // Opens the input for just these columns, whatever `context.needed` is.
  Task<Stream> open(const PlanNode& input, OpenContext context, OperatorStats& stats) const;
  // For an input that is already open.
  void apply(Stream& stream, OperatorStats& stats) const;
  // Makes the stream yield these columns as a node's result. Volatile expressions see the rows in
  // order, as nextval must.
  void apply_in_order(Stream& stream, ColumnList names, OperatorStats* stats) const;

  struct Output {
    uint32_t expr;
    bool is_converted;
    friend bool operator==(Output, Output) = default;
  };

 private:
  uint32_t index_of(const ExprPtr& expr);
  uint32_t add_output(Output output, Type type);
  std::shared_ptr<Operator> make_projection(const ColumnList& input, bool is_serial) const;

  QueryContext& query_;
  ExprList exprs_;
  std::vector<Output> outputs_;
  std::vector<Type> types_;
};

// `expr`, but if it can fail, evaluated only where `guard`, which may be null, is true.
ExprPtr only_where(const ExprPtr& guard, const ExprPtr& expr);

// Makes the stream yield the columns at these positions, under these ids.
void select_columns(Stream& stream, Positions positions, ColumnList names, OperatorStats* stats);

// The run-time filters on `column`, as filters on `input` if that is a plain column.
void forward_filters(const RuntimeFilters& filters, ColumnId column, const Expr& input,
                     RuntimeFilters& forwarded);

}  // namespace asofdb
