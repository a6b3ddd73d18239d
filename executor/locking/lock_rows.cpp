#include "executor/locking/lock_rows.h"

#include <map>
#include <unordered_map>

#include "catalog/context/partitioned_rows.h"
#include "executor/locking/candidate_rows.h"
#include "executor/pipeline/operator_context.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"
#include "storage/table/row_lookup.h"
#include "storage/table/table_snapshot.h"
#include "transaction/write/partition_locks.h"
#include "transaction/write/row_locks.h"

namespace asofdb {
namespace {

// Null if the address has been renamed on its way up.
const Scan* scan_of(const PlanNode& input, ColumnId row_address) {
  const Scan* found = nullptr;
  for_each_node(input, [&](const PlanNode& node) {
    const auto* scan = node.as<Scan>();
    if (scan && scan->row_address == row_address) found = scan;
  });
  return found;
}

// Whether any of the rows may pass the scan's filters. `leaf` is null unless it read partitions.
Task<bool> may_still_match(const Scan* scan, const PartitionTree::Leaf* leaf,
                           const TableVersion& table, std::span<const RowAddress> rows,
                           const FunctionContext& functions) {
  if (!scan) co_return true;
  ColumnList names;
  std::vector<uint32_t> positions;
  for (const auto* columns : {&scan->columns, &scan->filter_columns}) {
    for (const ScanColumn& column : *columns) {
      names.push_back(column.id);
      positions.push_back(leaf != nullptr ? leaf->positions[column.index] : column.index);
    }
  }
  ExprList tests = scan->filters;
  std::erase_if(tests, [known = ColumnSet(names)](const ExprPtr& test) {
    return is_volatile(*test) || may_raise(*test) || !known.contains_all(columns_of(*test));
  });
  if (tests.empty()) co_return true;
  const Batch latest = co_await fetch_rows({&table, 1}, rows, positions);
  std::vector<uint32_t> passed(latest.size);
  co_return Evaluator(tests, names, functions).select(latest, passed.data()) > 0;
}

// Its batches hold the address in each table, the node's `group` and `rows_in_group` if it has
// them, and then the columns to yield. Each morsel is locked only when it is claimed.
class LockingSource final : public Source {
 public:
  LockingSource(const LockRows& node, InputColumns columns, const OpenContext& context)
      : node_(node), query_(context.query), candidates_(node, std::move(columns), context) {}

  Task<void> compute() { return candidates_.compute(); }
  size_t max_workers() const override { return 1; }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(LockingSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      batch_ = co_await source_.lock_next();
      if (!batch_) co_return std::nullopt;
      co_return next_morsel_++;
    }
    std::optional<Batch> next_batch() override { return std::exchange(batch_, std::nullopt); }

   private:
    LockingSource& source_;
    std::optional<Batch> batch_;
    MorselIndex next_morsel_ = 0;
  };

  // Several tables are locked row by row, so that ORDER BY decides the order of all the locks.
  Task<std::optional<Batch>> lock_next() {
    const size_t table_count = node_.tables.size();
    const bool is_row_by_row = node_.is_limited || table_count > 1;
    std::optional<Batch> batch = co_await candidates_.next(is_row_by_row ? 1 : query_.batch_rows());
    if (!batch) co_return batch;
    int64_t* const yielded =
        node_.group ? &yielded_[batch->columns[table_count].at<int64_t>(0)] : nullptr;
    if (yielded) {
      const Vector& wanted = batch->columns[table_count + 1];
      if (!wanted.is_null(0) && *yielded >= wanted.at<int64_t>(0)) co_return Batch();
    }
    for (size_t i = 0; i < table_count && batch->size > 0; ++i) {
      batch = co_await lock_in(node_.tables[i], batch->columns[i].flattened(), *batch);
    }
    if (yielded) *yielded += batch->size;
    const size_t own_columns = table_count + (node_.group ? 2 : 0);
    batch->columns.erase(batch->columns.begin(), batch->columns.begin() + own_columns);
    co_return batch;
  }

  Task<Batch> lock_in(const LockedTable& table, Vector column, Batch batch) {
    const std::span addresses(column.values<RowAddress>(), batch.size);
    std::vector<uint32_t> kept;
    if (table.table->is_partitioned()) {
      co_await lock_in_leaves(table, addresses, kept);
    } else {
      const LockedRows locked =
          co_await lock_rows(transaction(), *table.table,
                             co_await query_.transaction.rows.of(*table.table)->versions(),
                             addresses, request_for(table));
      if (locked.are_current()) co_return batch;
      co_await keep_locked(table, nullptr, locked, 0, batch.size, kept);
    }
    co_return kept.size() == batch.size ? batch : batch.take(kept);
  }

  // One run of rows after another, since their order is that of the locks.
  Task<void> lock_in_leaves(const LockedTable& table, std::span<const RowAddress> addresses,
                            std::vector<uint32_t>& kept) {
    const auto& rows = query_.transaction.rows.of_partitioned(*table.table);
    LeafLocator& locator = locators_.try_emplace(table.table->oid, rows).first->second;
    for (uint32_t first = 0, end = 0; first < addresses.size(); first = end) {
      const uint32_t member = locator.find(addresses[first]).member;
      std::vector<RowAddress> run;
      for (; end < addresses.size() && locator.find(addresses[end]).member == member; ++end) {
        run.push_back(locator.find(addresses[end]).address);
      }
      const PartitionTree::Leaf& leaf = rows->tree().leaves[member];
      const std::optional<LockedRows> locked =
          co_await lock_rows_in_leaf(transaction(), *leaf.table, run, request_for(table));
      if (locked) co_await keep_locked(table, &leaf, *locked, first, end, kept);
      // A row that has gone from its leaf may have moved to another.
      if (!locked || std::ranges::count(locked->states, RowState::Deleted) > 0) {
        transaction().mark_stale();
      }
    }
  }

  // A row that was deleted, or no longer matches, is just left out. So the workers of a queue, who
  // meet such rows all the time, need not start again.
  Task<void> keep_locked(const LockedTable& table, const PartitionTree::Leaf* leaf,
                         const LockedRows& locked, uint32_t first, uint32_t end,
                         std::vector<uint32_t>& kept) {
    std::vector<RowAddress> updated;
    for (uint32_t row = 0; row < end - first; ++row) {
      if (locked.state(row) == RowState::Updated) updated.push_back(locked.addresses[row]);
    }
    const bool is_stale = !updated.empty() &&
                          co_await may_still_match(scan_of(node_.input(), table.row_address), leaf,
                                                   *locked.latest, updated, query_.functions);
    if (is_stale) transaction().mark_stale();
    for (uint32_t row = first; row < end; ++row) {
      const RowState state = locked.state(row - first);
      if (state == RowState::Current || (state == RowState::Updated && is_stale)) {
        kept.push_back(row);
      }
    }
  }

  Transaction& transaction() const { return *query_.transaction.writer; }
  RowLockRequest request_for(const LockedTable& table) const {
    return {
        table.strength, {&query_.cancellation, query_.settings().lock_timeout_ms}, table.if_locked};
  }

  const LockRows& node_;
  QueryContext& query_;
  CandidateRows candidates_;
  std::map<Oid, LeafLocator> locators_;
  std::unordered_map<int64_t, int64_t> yielded_;  // by group
};

}  // namespace

Task<Stream> open_lock_rows(const LockRows& node, OpenContext context) {
  QueryContext& query = context.query;
  InputColumns columns(query);
  for (const LockedTable& table : node.tables) columns.append(query.columns.ref(table.row_address));
  if (node.group) {
    columns.append(node.group);
    columns.append(node.rows_in_group);
  }
  ColumnList yielded(context.needed.begin(), context.needed.end());
  for (const ColumnId id : yielded) columns.append(query.columns.ref(id));
  const auto source = std::make_shared<LockingSource>(node, std::move(columns), context);
  co_await source->compute();
  co_return Stream::from(source, std::move(yielded), &query.stats.of(node));
}

Task<bool> lock_tables_of(const PlanNode& root, Transaction& transaction, LockWait wait) {
  std::vector<Oid> unlocked;
  for_each_node(root, [&](const PlanNode& node) {
    const auto* locking = node.as<LockRows>();
    for (size_t i = 0; locking && i < locking->tables.size(); ++i) {
      const Oid table = locking->tables[i].table->oid;
      if (!transaction.holds_lock(table, LockMode::RowShare)) unlocked.push_back(table);
    }
  });
  for (const Oid table : unlocked) co_await transaction.lock(table, LockMode::RowShare, wait);
  co_return !unlocked.empty();
}

}  // namespace asofdb
