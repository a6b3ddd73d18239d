#include "executor/write/modify.h"

#include <algorithm>
#include <unordered_set>

#include "catalog/context/catalog_context.h"
#include "executor/operators/input_columns.h"
#include "executor/write/changed_columns.h"
#include "executor/write/checked_writer.h"
#include "executor/write/ordered_sink.h"
#include "executor/write/routing_writer.h"
#include "executor/write/row_generator.h"
#include "executor/write/statement_writers.h"
#include "executor/write/upsert.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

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

// The columns of a Modification's batches: the new row, the input columns that RETURNING reads, the
// old row, MERGE's action and the address of the row to change, whichever of them there are.
ExprList modified_columns(const Modify& node, const ColumnTable& columns) {
  ExprList exprs = node.new_row;
  for (const ColumnId column : returned_input_columns(node)) exprs.push_back(columns.ref(column));
  std::ranges::copy(node.old_row, std::back_inserter(exprs));
  if (node.row_action) exprs.push_back(node.row_action);
  if (node.row_address) exprs.push_back(columns.ref(*node.row_address));
  return exprs;
}

Batch column_range(const Batch& batch, size_t first, size_t count) {
  const auto columns = std::span(batch.columns).subspan(first, count);
  return {{columns.begin(), columns.end()}, batch.size};
}

// Applies a Modify node's input to its table.
class Modification {
 public:
  // `may_repeat_rows` also covers the rows that an earlier node of the statement has changed.
  Modification(const Modify& node, const OpenContext& context, RowWriter& writer,
               bool may_repeat_rows)
      : node_(node),
        writer_(writer),
        returned_(node, context.query),
        generator_(node, context.query.functions),
        first_old_column_(node.new_row.size() + returned_input_columns(node).size()),
        may_repeat_rows_(may_repeat_rows),
        is_row_by_row_(conflict_moves_keys(node, context.query.functions.catalog->catalog()) ||
                       effects_of_writing(node).depends_on_order()) {
    if (node.on_conflict) upsert_.emplace(node, context, writer_, returned_);
  }

  Task<void> apply(Batch batch) {
    return is_row_by_row_ ? apply_row_by_row(std::move(batch))
                          : apply_at_once(node_.action, std::move(batch));
  }

  Task<Stream> finish() { return returned_.finish(); }

 private:
  Task<void> apply_row_by_row(Batch batch) {
    for (uint32_t row = 0; row < batch.size; ++row) {
      co_await apply_at_once(node_.action, batch.slice(row, 1));
    }
  }

  Task<void> apply_at_once(ModifyAction action, Batch batch) {
    if (action == ModifyAction::Insert || action == ModifyAction::Update) generator_.fill(batch);
    if (upsert_) return upsert_->apply(std::move(batch));
    if (action == ModifyAction::Merge) return merge(std::move(batch));
    if (action == ModifyAction::Insert) return insert(std::move(batch));
    return change_existing(action, std::move(batch));
  }

  // In this order, a key that one row gives up is free for another.
  Task<void> merge(Batch batch) {
    const Vector& actions = batch.columns[batch.columns.size() - 2];
    for (const auto action : {ModifyAction::Delete, ModifyAction::Update, ModifyAction::Insert}) {
      std::vector<uint32_t> rows;
      for (uint32_t row = 0; row < batch.size; ++row) {
        if (actions.at<int32_t>(row) == static_cast<int32_t>(action)) rows.push_back(row);
      }
      if (rows.empty()) continue;
      co_await apply_at_once(action, rows.size() == batch.size ? batch : batch.take(rows));
    }
  }

  Task<void> insert(Batch batch) {
    co_await writer_.insert(column_range(batch, 0, node_.new_row.size()));
    co_await returned_.add(std::move(batch));
  }

  Task<void> change_existing(ModifyAction action, Batch batch) {
    std::vector<RowAddress> addresses = take_addresses(batch);
    if (may_repeat_rows_) {
      co_await writer_.recognize_upserted(addresses);
      drop_repeated_rows(batch, addresses);
    }
    if (addresses.empty()) co_return;
    Batch old_rows = column_range(batch, first_old_column_, node_.old_row.size());
    if (action == ModifyAction::Delete) {
      co_await writer_.remove(addresses, std::move(old_rows));
    } else {
      co_await writer_.update(addresses, std::move(old_rows),
                              column_range(batch, 0, node_.new_row.size()));
    }
    co_await returned_.add(std::move(batch));
  }

  static std::vector<RowAddress> take_addresses(Batch& batch) {
    const Vector column = batch.columns.back().flattened();
    batch.columns.pop_back();
    return {column.values<RowAddress>(), column.values<RowAddress>() + batch.size};
  }

  void drop_repeated_rows(Batch& batch, std::vector<RowAddress>& addresses) const {
    std::vector<uint32_t> kept;
    std::unordered_set<RowAddress> seen;
    for (uint32_t row = 0; row < batch.size; ++row) {
      const RowAddress address = addresses[row];
      if (writer_.has_touched(address) || !seen.insert(address).second) {
        if (node_.action == ModifyAction::Merge) throw merged_twice();
        continue;
      }
      addresses[kept.size()] = address;
      kept.push_back(row);
    }
    addresses.resize(kept.size());
    if (kept.size() < batch.size) batch = batch.take(kept);
  }

  static SqlError merged_twice() {
    return SqlError(SqlState::CardinalityViolation, "MERGE command cannot affect row a second time")
        .with_hint("Leave at most one source row for each target row, as DISTINCT ON does.");
  }

  const Modify& node_;
  RowWriter& writer_;
  ReturnedRows returned_;
  RowGenerator generator_;
  std::optional<Upsert> upsert_;
  const size_t first_old_column_;
  const bool may_repeat_rows_;
  const bool is_row_by_row_;
};

Task<Stream> open_modify_input(const Modify& node, const OpenContext& context) {
  QueryContext& query = context.query;
  const ExprList exprs = modified_columns(node, query.columns);
  ColumnSet needed;
  for (const ExprPtr& expr : exprs) add_columns_of(*expr, needed);
  Stream stream = co_await open_stream(node.input(), context.for_input(std::move(needed)));
  append_expressions(stream, exprs, query);
  if (node.inputs.size() == 1) co_return stream;
  // The second input is opened for each batch, which must not happen while the first opens nodes.
  const KeptRows rows = co_await keep_rows(std::move(stream), OperatorContext(query, node));
  co_return Stream::from(rows.open(first_positions(exprs.size())),
                         ColumnList(exprs.size(), no_column), nullptr);
}

std::unique_ptr<RowWriter> open_row_writer(const Modify& node, QueryContext& query) {
  if (node.table->is_partitioned()) return std::make_unique<RoutingWriter>(node, query);
  TableWriter& writer = query.writers->writer_for(node.table);
  writer.limit_updates_to(changed_columns(node));
  return std::make_unique<CheckedWriter>(node, writer, query);
}

void require_right_to_modify(const Modify& node, const Transaction& transaction) {
  ASOFDB_CHECK(transaction.holds_lock(node.table->oid, LockMode::Write));
  if (!node.table->is_temporary) transaction.require_writable(command_name(node.action));
}

}  // namespace

Task<Stream> open_modify(const Modify& node, OpenContext context) {
  QueryContext& query = context.query;
  StatementWriters& writers = *query.writers;
  require_right_to_modify(node, *query.transaction.writer);
  Stream input = co_await open_modify_input(node, context);
  const bool may_repeat_rows = node.may_repeat_rows || writers.has_written(*node.table);
  const std::unique_ptr<RowWriter> writer = open_row_writer(node, query);
  Modification modification(node, context, *writer, may_repeat_rows);
  OrderedSink sink([&](Batch batch) { return modification.apply(std::move(batch)); },
                   effects_of_writing(node), {query, node});
  co_await drain(std::move(input), sink, query);
  co_await writer->finish();
  co_return co_await modification.finish();
}

}  // namespace asofdb
