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
    batch = keep_in_range(std::move(batch), spec_.position, *spec_.test);
    if (spec_.passed) *spec_.passed += batch.size;
    return batch;
  }

  const RangeTest& spec_;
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

Batch keep_in_range(Batch batch, uint32_t position, const ColumnFilter& test) {
  std::vector<uint64_t> mask(bits::word_count(batch.size) + buffer_padding / sizeof(uint64_t),
                             ~uint64_t{0});
  wrap_vector(batch.columns[position])->filter(test, 0, batch.size, mask.data());
  const size_t count = bits::count(mask.data(), batch.size);
  if (count == batch.size) return batch;
  std::vector<uint32_t> rows(count);
  bits::to_indexes(mask.data(), batch.size, 0, rows.data());
  return batch.take(rows);
}

void append_range_test(Stream& stream, uint32_t position, std::shared_ptr<const ColumnFilter> test,
                       std::shared_ptr<std::atomic<uint64_t>> passed) {
  stream.append(
      make_operator<RangeTestState>(RangeTest{position, std::move(test), std::move(passed)}),
      stream.columns, nullptr);
}

}  // namespace asofdb
