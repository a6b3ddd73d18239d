#include "executor/operators/join/failed_keys.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/hash.h"
#include "executor/rows/batch_step.h"

namespace asofdb {
namespace {

using RowList = std::vector<uint32_t>;
using Side = FallibleKeys::Side;

Evaluator failure_test(const Side& side, const JoinLayout& layout) {
  return {{side.has_failed}, side.ids, layout.query.functions};
}

RowList rows_passing(Evaluator& test, const Batch& batch) {
  RowList rows(batch.size);
  rows.resize(test.select(batch, rows.data()));
  return rows;
}

uint64_t hash_safe_keys(const Side& side, const Batch& batch, uint32_t row) {
  uint64_t hash = 0;
  for (const uint32_t key : side.safe_keys) {
    hash = hash_combine(hash, batch.columns[key].value_at(row).hash());
  }
  return hash;
}

// Some rows of one side, by the keys that cannot fail. Thread-safe; indexed when first needed.
class Partners {
 public:
  enum class Which : uint8_t { All, Failed };

  // The rows must outlive it.
  Partners(const Batch& rows, Which which, const Side& side, const JoinLayout& layout,
           MemoryPool& memory)
      : rows_(rows), which_(which), side_(side), layout_(layout), entries_(&memory) {}

  // Evaluates the join's whole condition, for its errors, on the pairs that these rows are in.
  void test_pairs(const Batch& others, const Side& other_side) {
    if (others.size == 0) return;
    std::call_once(is_indexed_, [this] { index(); });
    if (entries_.size() == 0) return;
    ColumnList ids = side_.ids;
    ids.insert(ids.end(), other_side.ids.begin(), other_side.ids.end());
    Evaluator condition(layout_.fallible_keys->conjuncts, ids, layout_.query.functions);
    RowList own_rows;
    RowList other_rows;
    const auto test = [&] {
      Batch pairs = rows_.take(own_rows);
      for (const Vector& column : others.columns) pairs.columns.push_back(column.take(other_rows));
      rows_passing(condition, pairs);
      own_rows.clear();
      other_rows.clear();
    };
    const std::span<const Entry> entries(entries_.data(), entries_.size());
    for (uint32_t row = 0; row < others.size; ++row) {
      const uint64_t hash = hash_safe_keys(other_side, others, row);
      for (const Entry& entry : std::ranges::equal_range(entries, hash, {}, &Entry::hash)) {
        own_rows.push_back(entry.row);
        other_rows.push_back(row);
        if (own_rows.size() == max_batch_rows) test();
      }
    }
    if (!own_rows.empty()) test();
  }

 private:
  struct Entry {
    uint64_t hash;
    uint32_t row;
  };

  void index() {
    Evaluator has_failed = failure_test(side_, layout_);
    entries_.clear();
    for (uint32_t begin = 0; begin < rows_.size; begin += max_batch_rows) {
      layout_.query.cancellation.check();
      RowList rows(std::min<uint32_t>(max_batch_rows, rows_.size - begin));
      std::iota(rows.begin(), rows.end(), begin);
      if (which_ == Which::Failed) {
        rows = rows_passing(has_failed, rows_.take(rows));
        for (uint32_t& row : rows) row += begin;
      }
      for (const uint32_t row : rows) entries_.push_back({hash_safe_keys(side_, rows_, row), row});
    }
    std::ranges::sort(entries_, {}, &Entry::hash);
  }

  const Batch& rows_;
  Which which_;
  const Side& side_;
  const JoinLayout& layout_;
  std::once_flag is_indexed_;
  PodArray<Entry> entries_;
};

Batch failed_rows(const Batch& batch, const Side& side, const JoinLayout& layout) {
  Evaluator has_failed = failure_test(side, layout);
  const RowList rows = rows_passing(has_failed, batch);
  return rows.empty() ? Batch() : batch.take(rows);
}

Task<BatchList> collect_spilled(std::shared_ptr<const PartitionedSpill> spill, BatchStep step,
                                OperatorContext context) {
  Stream stream = PartitionRun{std::move(spill)}.open();
  append_step(stream, std::move(step));
  return collect(std::move(stream), context);
}

}  // namespace

bool may_have_failed_keys(const JoinLayout& layout) {
  return layout.fallible_keys && *layout.query.functions.postponed_errors > 0;
}

void check_failed_keys(Stream& probe, std::shared_ptr<const JoinTable> table) {
  if (!table->layout->fallible_keys) return;
  const auto partners = [&](Partners::Which which) {
    return std::make_shared<Partners>(table->rows.batch, which, table->layout->fallible_keys->build,
                                      *table->layout, table->context.memory());
  };
  BatchStep step = [table, all = partners(Partners::Which::All),
                    failed = partners(Partners::Which::Failed)](Batch batch) {
    const JoinLayout& layout = *table->layout;
    if (!may_have_failed_keys(layout)) return batch;
    const Side& side = layout.fallible_keys->probe;
    failed->test_pairs(batch, side);
    all->test_pairs(failed_rows(batch, side, layout), side);
    return batch;
  };
  append_step(probe, std::move(step));
}

Task<void> check_failed_keys(std::shared_ptr<const PartitionedSpill> probe,
                             std::shared_ptr<const PartitionedSpill> build,
                             std::shared_ptr<const JoinLayout> layout, OperatorContext context) {
  if (!may_have_failed_keys(*layout)) co_return;
  const FallibleKeys& keys = *layout->fallible_keys;
  for (const bool is_probe : {true, false}) {
    const Side& side = is_probe ? keys.probe : keys.build;
    const Side& other_side = is_probe ? keys.build : keys.probe;
    const BatchStep keep_failed = [&](const Batch& batch) {
      return failed_rows(batch, side, *layout);
    };
    BatchList list = co_await collect_spilled(is_probe ? probe : build, keep_failed, context);
    if (list.rows() == 0) continue;
    const StoredRows failed = co_await store_rows(
        std::move(list), (is_probe ? layout->probe : layout->build).types(), context);
    Partners partners(failed.batch, Partners::Which::All, side, *layout, context.memory());
    const BatchStep test_pairs = [&](const Batch& batch) {
      partners.test_pairs(batch, other_side);
      return Batch();
    };
    co_await collect_spilled(is_probe ? build : probe, test_pairs, context);
  }
}

}  // namespace asofdb
