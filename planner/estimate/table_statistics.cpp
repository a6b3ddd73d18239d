#include "planner/estimate/table_statistics.h"

#include <algorithm>
#include <cmath>

#include "catalog/access/row_security.h"
#include "catalog/context/catalog_context.h"
#include "common/hash.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/value_range.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

constexpr size_t sample_rows = 1024;
constexpr size_t max_sampled_segments = 8;
// With this many hits the sample is trusted over any formula.
constexpr double decisive_hits = 12;

bool has_parameter(const Expr& expr) {
  return any_part(expr, [](const Expr& part) { return part.is(ExprKind::Parameter); });
}

std::vector<ScanColumn> tested_columns(const Scan& scan) {
  std::vector<ScanColumn> columns = scan.columns;
  columns.insert(columns.end(), scan.filter_columns.begin(), scan.filter_columns.end());
  const ColumnSet tested = columns_read(scan);
  std::erase_if(columns, [&](const ScanColumn& column) { return !tested.contains(column.id); });
  return columns;
}

ColumnTests tests_of(const Scan& scan, const std::vector<ScanColumn>& columns) {
  ColumnTests tests;
  for (const ExprPtr& filter : scan.filters) {
    const ExprPtr tested = tested_expr(*filter);
    if (!tested || !tested->is(ExprKind::Column)) continue;
    const auto column = std::ranges::find(columns, tested->column, &ScanColumn::id);
    ValueRange range = range_of(*filter);
    if (column == columns.end() || (!range.values && !range.lower && !range.upper)) continue;
    ColumnFilter test{.lower = range.lower, .upper = range.upper};
    if (range.values) test = {.kind = ColumnFilter::Kind::In, .values = *std::move(range.values)};
    tests.push_back({column->index, std::make_shared<ColumnFilter>(std::move(test))});
  }
  return tests;
}

// One from each stretch of the segment, at an offset that no period in the data can follow.
std::vector<uint32_t> spread_rows(uint32_t row_count, size_t wanted) {
  const size_t count = std::min<size_t>(row_count, wanted);
  std::vector<uint32_t> rows(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = i * row_count / count;
    rows[i] = begin + hash_integer(i) % ((i + 1) * row_count / count - begin);
  }
  return rows;
}

struct Sample {
  double rows = 0;
  double hits = 0;
  // Weighted by the sizes of the segments sampled.
  double represented_rows = 0;
  double represented_hits = 0;
};

void sample_segment(const Segment& segment, const std::vector<ScanColumn>& columns, size_t wanted,
                    Evaluator& filters, Sample& sample) {
  std::vector<uint32_t> rows = spread_rows(segment.row_count(), wanted);
  Batch batch{.size = static_cast<uint32_t>(rows.size())};
  for (const ScanColumn& column : columns) {
    const std::shared_ptr<const ColumnData> data = segment.cached(column.index);
    if (!data) return;
    batch.columns.push_back(data->gather(rows));
  }
  const double hits = filters.select(batch, rows.data());
  sample.rows += batch.size;
  sample.hits += hits;
  sample.represented_rows += segment.row_count();
  sample.represented_hits += hits * segment.row_count() / batch.size;
}

// A sample would let EXPLAIN tell how many of them pass any filter.
bool has_hidden_rows(const Scan& scan, const FunctionContext& context) {
  return context.catalog &&
         is_row_security_active(context.catalog->catalog(), context.catalog->role(), *scan.table);
}

Sample draw_sample(const Scan& scan, const std::vector<ScanColumn>& columns,
                   const std::vector<Segment>& segments, const FunctionContext& context) {
  ColumnList ids;
  for (const ScanColumn& column : columns) ids.push_back(column.id);
  Sample sample;
  try {
    Evaluator filters(scan.filters, ids, context);
    for (const Segment& segment : segments) {
      sample_segment(segment, columns, sample_rows / segments.size(), filters, sample);
    }
  } catch (const SqlError&) {
    return {};  // the query may never reach that row
  }
  return sample;
}

}  // namespace

ColumnEstimate estimate_stored_column(const TableSnapshot& table, size_t index, bool in_detail) {
  const double rows = std::max<double>(table.live_rows(), 1);
  const double counted = table.estimated_distinct_count(index);
  const double distinct = std::clamp(counted, 1.0, rows);
  ColumnEstimate column{.distinct = distinct, .domain = distinct, .source_rows = rows};
  if (!in_detail) return column;
  const auto [stats, stored] = table.stats(index);
  const std::optional<double> low = position_of(stats.min);
  const std::optional<double> high = position_of(stats.max);
  if (low && high) column.span = {*low, *high};
  if (stored > 0) column.null_share = static_cast<double>(stats.null_count) / stored;
  return column;
}

RowBounds bound_scan_rows(const Scan& scan, const TableSnapshot& table, bool may_sample,
                          const FunctionContext& context) {
  const std::vector<ScanColumn> columns = tested_columns(scan);
  const auto [possible, segments] = table.survey(tests_of(scan, columns), max_sampled_segments);
  const double stored = table.total(&RunTotals::rows);
  const double live = possible > 0 ? possible / stored * table.live_rows() : 0;
  if (!may_sample || segments.empty() || any_expr(scan, has_parameter)) return {0, live};
  if (has_hidden_rows(scan, context)) return {0, live};
  const Sample sample = draw_sample(scan, columns, segments, context);
  if (sample.rows == 0) return {0, live};
  const double expected = live * sample.represented_hits / sample.represented_rows;
  if (sample.hits >= decisive_hits || sample.rows == possible) return {expected, expected};
  const double error = (std::sqrt(sample.hits) + 1) * live / sample.rows;
  return {std::max(expected - error, expected / 4), std::min(expected + error, live)};
}

}  // namespace asofdb
