#include "executor/operators/bucket_evaluator.h"

#include <algorithm>
#include <array>

#include "common/memory/buffer.h"
#include "common/vector/vector_builder.h"
#include "executor/pipeline/operator_context.h"
#include "executor/rows/integer_range.h"
#include "storage/encoding/raw_values.h"

namespace asofdb {
namespace {

constexpr uint32_t rows_per_stretch = 32;
constexpr uint32_t least_bucketed_rows = 2 * rows_per_stretch;
constexpr uint32_t max_pause_batches = 64;

// A dictionary with an entry for each run of equal values. A stretch that is a plateau has its
// value in `found`, and the rows of the others have theirs in `others`.
Vector as_runs(const Plateaus::Found& found, const Vector& others, uint32_t size) {
  const Vector values = concatenate(others.type(), std::array{found.values, others});
  const auto codes = std::make_shared<Buffer>(size * sizeof(uint32_t));
  std::vector<uint32_t> entries;
  encoding::dispatch_raw(values.layout(), [&]<typename T>(T) {
    const auto code_of = [&, slots = values.values<T>()](uint32_t index) {
      if (entries.empty() || slots[entries.back()] != slots[index]) entries.push_back(index);
      return static_cast<uint32_t>(entries.size() - 1);
    };
    uint32_t next_other = found.values.size();
    for (uint32_t stretch = 0, row = 0; row < size; ++stretch, row += rows_per_stretch) {
      const std::span out(codes->as<uint32_t>() + row, std::min(rows_per_stretch, size - row));
      if (found.is_plateau[stretch] != 0) {
        std::ranges::fill(out, code_of(stretch));
      } else {
        for (uint32_t& code : out) code = code_of(next_other++);
      }
    }
  });
  return Vector::dictionary(std::make_shared<const Vector>(values.take(entries)), size,
                            codes->as<uint32_t>(), codes);
}

}  // namespace

BucketEvaluator::BucketEvaluator(ExprPtr expr, ColumnId column, const FunctionContext& context)
    : expr_(std::move(expr)), context_(context), by_row_({expr_}, {&column, 1}, context) {}

Vector BucketEvaluator::evaluate(const Vector& column) {
  if (column.size() < least_bucketed_rows || !column.is_flat() || column.may_have_nulls()) {
    return evaluate_rows(column);
  }
  if (batches_to_skip_ > 0) {
    --batches_to_skip_;
    return evaluate_scattered(column);
  }
  const Plateaus::Found whole = find_plateaus(column, column.size());
  std::optional<Vector> result = whole.is_plateau[0] != 0 ? whole.values.repeated(0, column.size())
                                                          : evaluate_stretches(column);
  pause_batches_ = result ? 0 : std::min(2 * pause_batches_ + 1, max_pause_batches);
  batches_to_skip_ = pause_batches_ / 2;
  return result ? *std::move(result) : evaluate_scattered(column);
}

Vector BucketEvaluator::evaluate_rows(const Vector& column) {
  return by_row_.evaluate({{column}, column.size()})[0];
}

Vector BucketEvaluator::evaluate_scattered(const Vector& column) {
  if (missed_rows_ >= misses_for_next_grid_) {
    misses_for_next_grid_ = 2 * missed_rows_;
    grid_ = PlateauGrid::make(*plateaus_, range_of(column, 0, column.size()));
  }
  const auto evaluate_missed = [this](const Vector& rows) {
    missed_rows_ += rows.size();
    return evaluate_rows(rows);
  };
  return grid_ ? grid_->look_up(column, evaluate_missed) : evaluate_missed(column);
}

Plateaus::Found BucketEvaluator::find_plateaus(const Vector& column, uint32_t stretch_rows) {
  if (!plateaus_) plateaus_.emplace(expr_, context_);
  Plateaus::Ranges ranges;
  ranges.firsts.reserve(divide_up(column.size(), stretch_rows));
  ranges.lasts.reserve(ranges.firsts.capacity());
  for (uint32_t row = 0; row < column.size(); row += stretch_rows) {
    const IntegerRange range = range_of(column, row, std::min(row + stretch_rows, column.size()));
    ranges.firsts.push_back(static_cast<int64_t>(range.min));
    ranges.lasts.push_back(static_cast<int64_t>(range.max));
  }
  return plateaus_->find(std::move(ranges));
}

// Nothing if most stretches lie in several buckets.
std::optional<Vector> BucketEvaluator::evaluate_stretches(const Vector& column) {
  const Plateaus::Found found = find_plateaus(column, rows_per_stretch);
  const size_t plateaus = std::ranges::count(found.is_plateau, 1);
  if (2 * plateaus < found.is_plateau.size()) return std::nullopt;
  std::vector<uint32_t> other_rows;
  for (uint32_t stretch = 0; stretch < found.is_plateau.size(); ++stretch) {
    if (found.is_plateau[stretch] != 0) continue;
    const uint32_t end = std::min((stretch + 1) * rows_per_stretch, column.size());
    for (uint32_t row = stretch * rows_per_stretch; row < end; ++row) other_rows.push_back(row);
  }
  const Vector others = evaluate_rows(column.take(other_rows));
  if (others.may_have_nulls()) return std::nullopt;
  return as_runs(found, others, column.size());
}

}  // namespace asofdb
