#include "executor/write/modify.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "common/vector/vector_builder.h"
#include "executor/rows/batch_list.h"
#include "executor/write/ordered_sink.h"
#include "executor/write/row_checker.h"
#include "functions/expr/expr_analysis.h"
#include "transaction/write/table_writer.h"

namespace asofdb {
namespace {

Batch first_columns(Batch batch, size_t count) {
  batch.columns.resize(count);
  return batch;
}

// The input columns that RETURNING reads.
ColumnList returned_input_columns(const Modify& node) {
  ColumnSet read;
  for (const Assignment& assignment : node.returning) add_columns_of(*assignment.expr, read);
  read.remove_all(ColumnSet(node.written_columns));
  return {read.begin(), read.end()};
}

// Whether ON CONFLICT DO UPDATE can free or take a key, and so decide a later row's fate.
bool conflict_moves_keys(const Modify& node) {
  if (!node.on_conflict || !node.on_conflict->updates()) return false;
  const OnConflict& conflict = *node.on_conflict;
  const TableDefinition& table = *node.table;
  const auto moves = [&](const IndexKey& key) {
    const size_t position = table.position_of(key.column);
    const Expr& value = *conflict.updated_row[position];
    const auto copies = [&](const ColumnList& row) {
      return value.kind == ExprKind::Column && value.column == row[position];
    };
    const auto is_in_key = [&](uint32_t index) {
      return std::ranges::count(table.indexes[index].keys, key.column, &IndexKey::column) > 0;
    };
    return !copies(conflict.existing_columns) &&
           !(copies(conflict.excluded_columns) && std::ranges::all_of(conflict.keys, is_in_key));
  };
  return std::ranges::any_of(table.indexes, [&](const IndexDefinition& index) {
    return index.is_unique && std::ranges::any_of(index.keys, moves);
  });
}

// Those of what is evaluated once the new row is known.
SideEffects effects_of_writing(const Modify& node) {
  SideEffects effects;
  for (const BoundCheck& check : node.checks) effects.add(*check.test);
  if (const auto& conflict = node.on_conflict) {
    if (conflict->condition) effects.add(*conflict->condition);
    effects.add(SideEffects(conflict->updated_row));
  }
  for (const Assignment& assignment : node.returning) effects.add(*assignment.expr);
  return effects;
}

// Applies a Modify node's input to its table. Its batches hold the new row, the input columns that
// RETURNING reads and last the address of the row to change, whichever of them there are.
class Modification {
 public:
  Modification(const Modify& node, TableWriter& writer, QueryContext& query)
      : node_(node),
        writer_(writer),
        checker_(node, query.functions),
        is_row_by_row_(conflict_moves_keys(node) || effects_of_writing(node).depends_on_order()),
        returned_(std::make_shared<BatchList>(query.memory)) {
    ColumnList names = node.written_columns;
    std::ranges::copy(returned_input_columns(node), std::back_inserter(names));
    ExprList returning;
    for (const Assignment& assignment : node.returning) returning.push_back(assignment.expr);
    if (!returning.empty()) returning_.emplace(returning, names, query.functions);
    if (!node.on_conflict || !node.on_conflict->updates()) return;
    const OnConflict& conflict = *node.on_conflict;
    names = conflict.existing_columns;
    std::ranges::copy(conflict.excluded_columns, std::back_inserter(names));
    updated_row_.emplace(conflict.updated_row, names, query.functions);
    condition_.emplace(ExprList{conflict.condition ? conflict.condition : make_bool(true)}, names,
                       query.functions);
  }

  Task<void> apply(Batch batch) {
    return is_row_by_row_ ? apply_row_by_row(std::move(batch)) : apply_at_once(std::move(batch));
  }

  std::shared_ptr<BatchList> finish() {
    constexpr uint64_t max_counted_rows = uint64_t{1} << 30;
    while (unreturned_rows_ > 0) {
      const auto count = static_cast<uint32_t>(std::min(unreturned_rows_, max_counted_rows));
      returned_->add({{}, count});
      unreturned_rows_ -= count;
    }
    return returned_;
  }

 private:
  Task<void> apply_row_by_row(Batch batch) {
    for (uint32_t row = 0; row < batch.size; ++row) co_await apply_at_once(batch.slice(row, 1));
  }

  Task<void> apply_at_once(Batch batch) {
    if (node_.action != ModifyAction::Insert) return change_existing(std::move(batch));
    checker_.check(batch);
    if (node_.on_conflict) return insert_or_resolve(std::move(batch));
    report(batch);
    return writer_.insert(std::move(batch));
  }

  void report(const Batch& changed) {
    if (!returning_) {
      unreturned_rows_ += changed.size;
    } else if (changed.size > 0) {
      returned_->add({returning_->evaluate(changed), changed.size});
    }
  }

  // Returns the batch's row addresses, having dropped them from it along with any repeated rows.
  std::vector<RowAddress> take_addresses(Batch& batch) const {
    const Vector column = std::move(batch.columns.back());
    batch.columns.pop_back();
    std::vector<RowAddress> addresses;
    std::vector<uint32_t> kept;
    std::unordered_set<RowAddress> seen;
    for (uint32_t row = 0; row < batch.size; ++row) {
      const RowAddress address = column.at<RowAddress>(row);
      if (node_.may_repeat_rows) {
        if (writer_.has_touched(address) || !seen.insert(address).second) continue;
        kept.push_back(row);
      }
      addresses.push_back(address);
    }
    if (addresses.size() < batch.size) batch = batch.take(kept);
    return addresses;
  }

  Task<void> change_existing(Batch batch) {
    const std::vector<RowAddress> addresses = take_addresses(batch);
    if (addresses.empty()) co_return;
    if (node_.action == ModifyAction::Delete) {
      co_await writer_.remove(addresses);
    } else {
      Batch rows = first_columns(batch, node_.new_row.size());
      checker_.check(rows);
      co_await writer_.update(addresses, std::move(rows));
    }
    report(batch);
  }

  Task<void> insert_or_resolve(Batch proposed) {
    const std::vector<RowAddress> holders =
        co_await writer_.insert_unless_taken(proposed, node_.on_conflict->keys);
    std::vector<uint32_t> inserted;
    std::vector<uint32_t> conflicting;
    for (uint32_t row = 0; row < proposed.size; ++row) {
      (holders[row] == no_row_address ? inserted : conflicting).push_back(row);
    }
    if (!updated_row_ || conflicting.empty()) {
      report(proposed.take(inserted));
      co_return;
    }
    const Batch updated = co_await update_holders(proposed, holders, conflicting);
    if (returning_) {
      report(in_proposed_order(proposed, updated, inserted, conflicting));
    } else {
      unreturned_rows_ += inserted.size() + updated.size;
    }
  }

  // Leaves in `conflicting` the proposed rows whose holders were updated, and returns the new rows.
  Task<Batch> update_holders(const Batch& proposed, const std::vector<RowAddress>& holders,
                             std::vector<uint32_t>& conflicting) {
    std::vector<RowAddress> addresses;
    for (const uint32_t row : conflicting) {
      if (writer_.has_touched(holders[row])) throw affected_twice();
      addresses.push_back(holders[row]);
    }
    Batch pairs = co_await writer_.fetch(addresses);
    std::ranges::move(proposed.take(conflicting).columns, std::back_inserter(pairs.columns));
    std::vector<uint32_t> chosen(pairs.size);
    chosen.resize(condition_->select(pairs, chosen.data()));

    std::unordered_set<RowAddress> updated_rows;
    size_t count = 0;
    for (uint32_t i = 0; i < pairs.size; ++i) {
      if (updated_rows.contains(addresses[i])) throw affected_twice();
      if (count == chosen.size() || chosen[count] != i) continue;
      updated_rows.insert(addresses[i]);
      addresses[count] = addresses[i];
      conflicting[count++] = conflicting[i];
    }
    addresses.resize(count);
    conflicting.resize(count);
    if (count == 0) co_return Batch();
    const Batch updated{updated_row_->evaluate(pairs.take(chosen)), static_cast<uint32_t>(count)};
    checker_.check(updated);
    co_await writer_.update(addresses, updated);
    co_return updated;
  }

  static Batch in_proposed_order(const Batch& proposed, const Batch& updated, Rows inserted,
                                 Rows updated_positions) {
    Batch merged = proposed;
    for (size_t i = 0; i < updated.columns.size(); ++i) {
      VectorBuilder builder(proposed.columns[i].type(), proposed.size);
      builder.copy(proposed.columns[i], 0);
      builder.scatter(updated.columns[i], updated_positions);
      merged.columns[i] = builder.finish();
    }
    std::vector<uint32_t> changed;
    std::ranges::merge(inserted, updated_positions, std::back_inserter(changed));
    return merged.take(changed);
  }

  static SqlError affected_twice() {
    return SqlError(SqlState::CardinalityViolation,
                    "ON CONFLICT DO UPDATE command cannot affect row a second time")
        .with_hint("Leave at most one proposed row for each key, as DISTINCT ON does.");
  }

  const Modify& node_;
  TableWriter& writer_;
  RowChecker checker_;
  bool is_row_by_row_;
  std::optional<Evaluator> returning_;
  std::optional<Evaluator> updated_row_;
  std::optional<Evaluator> condition_;
  std::shared_ptr<BatchList> returned_;
  uint64_t unreturned_rows_ = 0;
};

Task<Stream> open_modify_input(const Modify& node, const OpenContext& context) {
  QueryContext& query = context.query;
  ExprList exprs = node.new_row;
  for (const ColumnId column : returned_input_columns(node))
    exprs.push_back(query.columns.ref(column));
  if (node.row_address) exprs.push_back(query.columns.ref(*node.row_address));
  ColumnSet needed;
  for (const ExprPtr& expr : exprs) add_columns_of(*expr, needed);
  Stream stream = co_await open_stream(node.input(), context.for_input(std::move(needed)));
  append_expressions(stream, exprs, query);
  co_return stream;
}

void require_right_to_modify(const Modify& node, const Transaction& transaction) {
  const bool is_insert = node.action == ModifyAction::Insert;
  const bool only_adds = is_insert && !(node.on_conflict && node.on_conflict->updates());
  ASOFDB_CHECK(
      transaction.holds_lock(node.table->oid, only_adds ? LockMode::Insert : LockMode::Update));
  if (node.table->is_temporary) return;
  transaction.require_writable(is_insert                             ? "INSERT"
                               : node.action == ModifyAction::Update ? "UPDATE"
                                                                     : "DELETE");
}

}  // namespace

Task<Stream> open_modify(const Modify& node, OpenContext context) {
  QueryContext& query = context.query;
  require_right_to_modify(node, *query.transaction.writer);
  const LockWait wait{&query.cancellation, query.settings().lock_timeout_ms};
  const std::unique_ptr<TableWriter> writer = co_await TableWriter::open(
      *query.transaction.writer, node.table, query.settings(), wait, query.memory);
  Modification modification(node, *writer, query);
  OrderedSink sink([&](Batch batch) { return modification.apply(std::move(batch)); },
                   effects_of_writing(node), query);
  std::exception_ptr failure;
  try {
    co_await drain(co_await open_modify_input(node, context), sink, query);
    co_await writer->finish();
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) {
    co_await writer->abandon();
    std::rethrow_exception(failure);
  }

  ColumnList columns;
  for (const Assignment& assignment : node.returning) columns.push_back(assignment.column);
  std::vector<uint32_t> positions(columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  co_return Stream::from(make_list_source(modification.finish(), std::move(positions)),
                         std::move(columns), &query.stats.of(node));
}

}  // namespace asofdb
