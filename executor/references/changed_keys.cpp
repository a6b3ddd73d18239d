#include "executor/references/changed_keys.h"

#include "common/types/comparable.h"
#include "executor/rows/spill_budget.h"
#include "planner/plan/nodes.h"

namespace asofdb {
namespace {

// A larger table would cost more than it saves the join that reads the keys.
constexpr uint32_t max_remembered_keys = 1 << 21;
constexpr size_t key_extent_bytes = size_t{256} << 10;

}  // namespace

ChangedKeys::ChangedKeys(std::vector<NamedType> columns, MemoryPool& memory)
    : columns_(std::move(columns)),
      memory_(memory),
      unwritten_(std::make_shared<BatchList>(memory)),
      kept_{.list = unwritten_} {}

Task<void> ChangedKeys::add(Batch keys, QueryContext& query) {
  try {
    Batch unseen = unseen_in(keys);
    const uint32_t count = unseen.size;
    if (count == 0) co_return;
    unwritten_->add(std::move(unseen));
    kept_.rows += count;
  } catch (...) {
    // Forget the keys seen, as some were not stored and the transaction may go on from a savepoint.
    seen_.reset();
    throw;
  }
  if (seen_->table.size() >= max_remembered_keys) seen_.reset();
  if (!must_spill(query)) co_return;
  seen_.reset();
  if (!kept_.file) {
    kept_.file = std::make_shared<SpillFile>(query.scheduler, *query.spill_space, memory_);
    kept_.list = nullptr;
  }
  co_await flush();
}

bool ChangedKeys::must_spill(const QueryContext& query) const {
  const size_t budget = spill_budget(query);
  return size() > 1 && memory_.used() > budget &&
         unwritten_->bytes() >= std::min(budget, key_extent_bytes);
}

Batch ChangedKeys::unseen_in(const Batch& keys) {
  std::vector<Vector> comparable;
  for (const Vector& column : keys.columns) comparable.push_back(to_comparable(column));
  if (!seen_) {
    std::vector<Type> types;
    for (const NamedType& column : columns_) types.push_back(comparable_type(column.type));
    seen_.emplace(types, memory_);
  }
  std::vector<uint32_t> rows;
  const PodArray<uint32_t> ids(nullptr, keys.size);
  seen_->cache.find(comparable, keys.size, ids.data(),
                    [&](std::span<const Vector> asked, uint32_t count, uint32_t* numbers) {
                      seen_->table.add(asked, count, numbers);
                      const Rows missed = seen_->cache.missed_rows();
                      for (const uint32_t row : seen_->table.new_rows()) {
                        rows.push_back(missed.empty() ? row : missed[row]);
                      }
                    });
  return rows.empty() ? Batch() : keys.take(rows);
}

Task<void> ChangedKeys::flush() {
  if (!kept_.file) co_return;
  const std::vector<BatchList::Entry>& entries = unwritten_->entries();
  for (size_t next = 0; next < entries.size();) {
    std::vector<Batch> batches;
    for (size_t bytes = 0; next < entries.size() && bytes < key_extent_bytes;) {
      bytes += batches.emplace_back(entries[next++].batch).byte_size();
    }
    kept_.extents.push_back(co_await kept_.file->write(batches));
  }
  unwritten_->take();
}

std::vector<Value> ChangedKeys::only_key() const {
  std::vector<Value> key;
  if (size() != 1) return key;
  for (const Vector& column : unwritten_->entries()[0].batch.columns) {
    key.push_back(column.value_at(0));
  }
  return key;
}

std::shared_ptr<Source> ChangedKeys::open(const FunctionScan& scan, const ExprList& /*hints*/,
                                          QueryContext& /*query*/) const {
  Positions positions;
  for (const ScanColumn& column : scan.columns) positions.push_back(column.index);
  return kept_.open(std::move(positions));
}

}  // namespace asofdb
