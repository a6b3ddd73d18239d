#include "executor/ordered/key_ranges.h"

#include "common/memory/buffer.h"
#include "common/vector/bits.h"
#include "executor/pipeline/transform.h"
#include "planner/simplify/rising_expr.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

struct RangeTest {
  uint32_t position;
  std::shared_ptr<const ColumnFilter> test;
  std::shared_ptr<std::atomic<uint64_t>> passed;
};

class RangeTestState final : public TransformState {
 public:
  explicit RangeTestState(const RangeTest& spec) : spec_(spec) {}

 private:
  Batch transform(Batch batch) override {
    mask_.assign(bits::word_count(batch.size) + buffer_padding / sizeof(uint64_t), ~uint64_t{0});
    wrap_vector(batch.columns[spec_.position])->filter(*spec_.test, 0, batch.size, mask_.data());
    rows_.resize(bits::count(mask_.data(), batch.size));
    if (rows_.empty()) return {};
    if (rows_.size() < batch.size) {
      bits::to_indexes(mask_.data(), batch.size, 0, rows_.data());
      batch = batch.take(rows_);
    }
    if (spec_.passed) *spec_.passed += batch.size;
    return batch;
  }

  const RangeTest& spec_;
  std::vector<uint64_t> mask_;
  std::vector<uint32_t> rows_;
};

}  // namespace

RuntimeFilters forward_ranges(const RuntimeFilters& filters, ColumnId column, const ExprPtr& expr,
                              const FunctionContext& functions, RuntimeFilters& forwarded) {
  RuntimeFilters inexact;
  for (const RuntimeFilter& filter : filters) {
    if (filter.column != column || !filter.range_or_list) continue;
    std::optional<ColumnRange> range =
        range_of_rising_column(expr, *filter.range_or_list, functions);
    if (!range) continue;
    forwarded.push_back(
        {range->column->column, std::make_shared<const ColumnFilter>(std::move(range->filter))});
    if (!range->is_exact) inexact.push_back(filter);
  }
  return inexact;
}

void append_range_test(Stream& stream, uint32_t position, std::shared_ptr<const ColumnFilter> test,
                       std::shared_ptr<std::atomic<uint64_t>> passed) {
  stream.append(
      make_operator<RangeTestState>(RangeTest{position, std::move(test), std::move(passed)}),
      stream.columns, nullptr);
}

}  // namespace asofdb
