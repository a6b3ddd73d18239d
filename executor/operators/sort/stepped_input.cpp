#include "executor/operators/sort/stepped_input.h"

#include <algorithm>
#include <atomic>

#include "common/types/comparable.h"
#include "executor/ordered/key_ranges.h"
#include "executor/ordered/rank_cursor.h"
#include "executor/scan/scan_filters.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/scanned_key.h"
#include "planner/simplify/rising_expr.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// Any ranges that cover the key give the right rows. The blocks' bounds only make them good ones.
class SortSteps : public std::enable_shared_from_this<SortSteps> {
 public:
  SortSteps(const Sort& sort, ScannedKey scanned, InputColumns columns, uint32_t key_position,
            OpenContext context)
      : sort_(sort),
        key_(sort.keys[0]),
        scanned_(std::move(scanned)),
        column_(*rising_column(*scanned_.key, context.query.settings())),
        columns_(std::move(columns)),
        key_position_(key_position),
        context_(std::move(context)),
        table_(context_.query.transaction.rows.of(*scanned_.scan)),
        filters_(*scanned_.scan, {}, {}, context_.query.functions),
        ranking_(column_.type, key_.descending, false),
        has_nulls_(table_->stats(scanned_.position).stats.null_count > 0) {}

  Task<Stream> open_next() {
    Stream stream{{}, columns_.ids()};
    if (*rows_ >= *sort_.top) co_return stream;
    std::optional<ColumnFilter> range;
    if (has_nulls_ && (key_.nulls_first || has_read_values_)) {
      has_nulls_ = false;
      range = {ColumnFilter::Kind::IsNull};
    } else if (!has_read_values_) {
      range = co_await next_range();
    }
    if (!range) co_return stream;
    stream = co_await open_range(std::make_shared<const ColumnFilter>(*std::move(range)));
    stream.append_rows_of(
        Stream::opened_later([self = shared_from_this()] { return self->open_next(); }, {}));
    co_return stream;
  }

 private:
  Task<Stream> open_range(std::shared_ptr<const ColumnFilter> range) {
    constexpr ColumnId key_column = no_column;
    OpenContext input = context_;
    forward_filters({{key_column, range}}, key_column, *key_.expr, input.filters);
    forward_ranges({{key_column, range}}, key_column, key_.expr, input.query.functions,
                   input.filters);
    Stream stream =
        co_await columns_.open(sort_.input(), std::move(input), context_.query.stats.of(sort_));
    append_range_test(stream, key_position_, std::move(range), rows_);
    co_return stream;
  }

  Task<ColumnFilter> next_range() {
    ColumnFilter range;
    auto& start = key_.descending ? range.upper : range.lower;
    auto& end = key_.descending ? range.lower : range.upper;
    if (last_key_) start = {*last_key_, false};
    if (std::optional<Value> key = co_await next_last_key()) end = {*key, true};
    if (end && !skips_most_blocks(range)) end.reset();
    if (!start && !end) range.kind = ColumnFilter::Kind::IsNotNull;
    has_read_values_ = !end;
    if (end) last_key_ = end->value;
    co_return range;
  }

  // The key at which the next step ends. Nothing if it had better take all the rest.
  Task<std::optional<Value>> next_last_key() {
    // Each step builds the joins' tables again.
    const uint64_t growth = scanned_.passes_join ? 8 : 2;
    const uint64_t wanted = std::max(*sort_.top, passed_rows_ * growth);
    if (!cursor_) {
      cursor_.emplace(co_await table_->versions(), filters_.stored, scanned_.position, ranking_,
                      ranks_of_values);
    }
    while (const std::optional<RankedRows> next = cursor_->next(all_ranks.last)) {
      if (!next->block) {
        co_await cursor_->add_blocks(*next);
        continue;
      }
      const uint64_t rows_before = passed_rows_;
      passed_rows_ += next->segment().row_count();
      if (rows_before > table_->live_rows() / 2) break;
      if (rows_before < wanted) continue;
      std::optional<Value> key = key_at(next->ranks.first);
      if (key && (!last_key_ || is_after_last_key(*key))) co_return key;
    }
    co_return std::nullopt;
  }

  std::optional<Value> key_at(Rank rank) const {
    const std::optional<Value> value = ranking_.value_of(rank);
    if (!value) return std::nullopt;
    const FunctionContext& functions = context_.query.functions;
    const ExprPtr key = substitute(scanned_.key, {{column_.column, make_constant(*value)}});
    Value result = evaluate_constant(make_or_null(key), functions);
    return result.is_null() ? std::nullopt : std::optional(std::move(result));
  }

  bool is_after_last_key(const Value& key) const {
    const std::weak_ordering order = compare_values(key, *last_key_);
    return key_.descending ? order < 0 : order > 0;
  }

  // In a table that is in no order, every step would read every block.
  bool skips_most_blocks(const ColumnFilter& range) const {
    ColumnTests tests{{scanned_.position, std::make_shared<const ColumnFilter>(range)}};
    if (!scanned_.key->is(ExprKind::Column)) {
      auto inner = range_of_rising_column(scanned_.key, range, context_.query.functions);
      if (!inner) return false;
      tests[0].filter = std::make_shared<const ColumnFilter>(std::move(inner->filter));
    }
    return table_->survey(tests, 0).possible_rows <= table_->live_rows() / 4 * 3;
  }

  const Sort& sort_;
  const SortKey& key_;
  const ScannedKey scanned_;
  const Expr& column_;
  const InputColumns columns_;
  const uint32_t key_position_;
  const OpenContext context_;
  const std::shared_ptr<const TableSnapshot> table_;
  const ScanFilters filters_;
  const Ranking ranking_;
  std::optional<RankCursor> cursor_;

  bool has_nulls_;  // that are yet to be read
  bool has_read_values_ = false;
  uint64_t passed_rows_ = 0;  // of the blocks that the cursor has yielded
  std::optional<Value> last_key_;
  std::shared_ptr<std::atomic<uint64_t>> rows_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace

Task<Stream> open_in_steps(const Sort& sort, InputColumns columns, uint32_t key_position,
                           OpenContext context) {
  auto scanned = trace_to_scan(sort.input(), sort.keys[0].expr, context.query.settings());
  // Parameters may have emptied the input since it was planned.
  if (!scanned) {
    OperatorStats& stats = context.query.stats.of(sort);
    co_return co_await columns.open(sort.input(), std::move(context), stats);
  }
  const auto steps = std::make_shared<SortSteps>(sort, *std::move(scanned), std::move(columns),
                                                 key_position, std::move(context));
  co_return co_await steps->open_next();
}

}  // namespace asofdb
