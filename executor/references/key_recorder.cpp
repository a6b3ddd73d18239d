#include "executor/references/key_recorder.h"

#include <algorithm>

#include "catalog/schema/definitions.h"
#include "executor/references/changed_keys.h"
#include "executor/references/key_queue.h"

namespace asofdb {
namespace {

Batch rows_where(Evaluator& test, const Batch& rows) {
  std::vector<uint32_t> passed(rows.size);
  passed.resize(test.select(rows, passed.data()));
  if (passed.empty()) return {};
  return passed.size() == rows.size ? rows : rows.take(passed);
}

}  // namespace

KeyRecorder::KeyRecorder(const Modify& node, QueryContext& query)
    : query_(query), table_(node.table->oid) {
  for (const KeyWatch& watch : node.key_watches) {
    const auto width = static_cast<ColumnId>(watch.columns.size());
    std::vector<NamedType> columns;
    ExprList are_set;
    ExprList differ;
    for (ColumnId i = 0; i < width; ++i) {
      const ColumnDefinition& column = node.table->columns[watch.columns[i]];
      columns.push_back({column.name, column.type});
      are_set.push_back(make_is_not_null(make_column(i, column.type)));
      differ.push_back(make_compare(CompareOp::Distinct, make_column(i, column.type),
                                    make_column(width + i, column.type)));
    }
    for (ColumnId i = 0; watch.keeps_new_key && i < width; ++i) columns.push_back(columns[i]);
    const ExprList is_set = watch.keeps_partial_keys ? ExprList{make_or(are_set)} : are_set;
    watches_.push_back(
        {watch, Evaluator(is_set, first_positions(columns.size()), query.functions),
         Evaluator({make_or(differ)}, first_positions(size_t{2} * width), query.functions),
         query.transaction.key_queue->keys_for(watch, std::move(columns))});
  }
}

Task<void> KeyRecorder::inserted(Batch rows) {
  return record_all(KeyEvent::ChildWritten, std::move(rows));
}

Task<void> KeyRecorder::deleted(Batch old_rows) {
  return record_all(KeyEvent::ParentDeleted, std::move(old_rows));
}

Task<void> KeyRecorder::updated(Batch old_rows, Batch rows) {
  for (Watch& watch : watches_) {
    if (watch.definition.event != KeyEvent::ParentDeleted)
      co_await record_changed(watch, old_rows, rows);
  }
}

Task<void> KeyRecorder::moved_out(Batch old_rows, Batch rows) {
  for (Watch& watch : watches_) {
    const KeyWatch& definition = watch.definition;
    if (definition.parent == table_) {
      if (definition.event != KeyEvent::ParentDeleted) continue;
      co_await record(watch, pick(old_rows, definition.columns));
    } else if (definition.event == KeyEvent::ParentUpdated) {
      co_await record_changed(watch, old_rows, rows);
    }
  }
}

Task<void> KeyRecorder::record_changed(Watch& watch, const Batch& old_rows, const Batch& rows) {
  const KeyWatch& definition = watch.definition;
  const bool is_child = definition.event == KeyEvent::ChildWritten;
  Batch keys = pick(is_child ? rows : old_rows, definition.columns);
  std::ranges::move(pick(is_child ? old_rows : rows, definition.columns).columns,
                    std::back_inserter(keys.columns));
  keys = rows_where(watch.has_changed, keys);
  keys.columns.resize(watch.keys->columns().size());
  return record(watch, std::move(keys));
}

Task<void> KeyRecorder::record_all(KeyEvent event, Batch rows) {
  for (Watch& watch : watches_) {
    if (watch.definition.event != event) continue;
    co_await record(watch, pick(rows, watch.definition.columns));
  }
}

Task<void> KeyRecorder::record(Watch& watch, Batch keys) {
  if (keys.size > 0 && std::ranges::any_of(keys.columns, &Vector::may_have_nulls)) {
    keys = rows_where(watch.is_set, keys);
  }
  if (keys.size > 0) co_await watch.keys->add(std::move(keys), query_);
}

}  // namespace asofdb
