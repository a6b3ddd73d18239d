#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"
#include "executor/operators/sort/sort.h"
#include "executor/pipeline/transform.h"
#include "executor/rows/key_changes.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

class DistinctOnOperator final : public Operator {
 public:
  DistinctOnOperator(Positions keys, Positions output)
      : runs_(std::move(keys)), output_(std::move(output)) {}

  std::unique_ptr<OperatorState> open() override { return std::make_unique<State>(*this); }
  bool is_serial() const override { return true; }

 private:
  struct State final : TransformState {
    explicit State(DistinctOnOperator& owner) : shared(owner) {}
    Batch transform(Batch batch) override {
      return pick(batch, shared.output_).take(shared.runs_.starts_in(batch));
    }
    DistinctOnOperator& shared;
  };

  RunFinder runs_;
  Positions output_;
};

// Whether the sort's first keys are the distinct keys, in any order.
bool is_led_by(const Sort& sort, const ExprList& keys) {
  if (sort.top || sort.keys.size() < keys.size()) return false;
  ExprList leading;
  for (size_t i = 0; i < keys.size(); ++i) leading.push_back(sort.keys[i].expr);
  return std::ranges::is_permutation(leading, keys, [](const ExprPtr& a, const ExprPtr& b) {
    return same_expr(*a, *b) && !is_volatile(*a);
  });
}

}  // namespace

Task<Stream> open_distinct_on(const DistinctOn& distinct, OpenContext context) {
  OperatorStats& stats = context.query.stats.of(distinct);
  InputColumns columns(context.query);
  ColumnList output(context.needed.begin(), context.needed.end());
  Positions kept = columns.add_all(output);
  Positions keys = columns.add_all_comparable(distinct.keys);
  // A filter on a key drops whole groups.
  OpenContext input = context.for_input(columns.columns_read());
  for (const ExprPtr& key : distinct.keys) {
    if (key->is(ExprKind::Column))
      forward_filters(context.filters, key->column, *key, input.filters);
  }
  Stream stream;
  const auto* sort = distinct.input().as<Sort>();
  if (sort != nullptr && is_led_by(*sort, distinct.keys)) {
    stream = co_await open_sort_for_first_rows(*sort, distinct.keys.size(), std::move(input));
    columns.apply(stream, stats);
  } else {
    stream = co_await columns.open(distinct.input(), std::move(input), stats);
  }
  stream.append(std::make_shared<DistinctOnOperator>(std::move(keys), std::move(kept)),
                std::move(output), &stats);
  co_return stream;
}

}  // namespace asofdb
