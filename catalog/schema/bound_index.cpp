#include "catalog/schema/bound_index.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

ExprPtr key_column_of(const TableDefinition& table, const IndexKey& key) {
  const size_t position = table.position_of(key.column);
  return make_column(position, table.columns[position].type);
}

// Works out the rest from the keys and the predicate.
BoundIndexPtr complete_index(std::shared_ptr<BoundIndex> index, const TableDefinition& table,
                             uint32_t position) {
  index->id = table.indexes[position].oid;
  index->is_unique = table.indexes[position].is_unique;
  index->position = position;
  ColumnSet read;
  for (const ExprPtr& key : index->keys) {
    if (index->is_unique) require_btree_order(key->type);
    if (!key->type.is_orderable()) return nullptr;
    index->key_columns.push_back(key->is(ExprKind::Column) ? std::optional(key->column)
                                                           : std::nullopt);
    add_columns_of(*key, read);
  }
  for (const ExprPtr& conjunct : index->predicate) add_columns_of(*conjunct, read);
  for (const ColumnId column : read) index->columns.push_back(column);
  return index;
}

BoundIndexPtr bind_plain_index(const TableDefinition& table, uint32_t position) {
  auto index = std::make_shared<BoundIndex>();
  for (const IndexKey& key : table.indexes[position].keys) {
    index->keys.push_back(key_column_of(table, key));
  }
  return complete_index(std::move(index), table, position);
}

Ctype ctype_of_table(const Catalog& catalog, const TableDefinition& table) {
  const auto database = catalog.find<DatabaseDefinition>(catalog.find(table.parent)->parent);
  return database->locale().ctype;
}

}  // namespace

IndexedRows BoundIndex::keys_of(const Batch& values, Cancellation* cancellation) const {
  IndexedRows indexed;
  if (predicate.empty() && std::ranges::count(key_columns, std::optional<uint32_t>()) == 0) {
    for (const std::optional<uint32_t> column : key_columns) {
      indexed.keys.push_back(values.columns[std::ranges::find(columns, column) - columns.begin()]);
    }
    return indexed;
  }
  const Settings settings;
  const FunctionContext context{.settings = settings, .cancellation = cancellation, .ctype = ctype};
  if (!predicate.empty()) {
    std::vector<uint32_t>& rows = indexed.rows.emplace(values.size);
    rows.resize(Evaluator(predicate, columns, context).select(values, rows.data()));
    if (rows.empty()) {
      for (const ExprPtr& key : keys) indexed.keys.push_back(vector_of(key->type, {}));
      return indexed;
    }
  }
  indexed.keys = Evaluator(keys, columns, context)
                     .evaluate(indexed.rows ? values.take(*indexed.rows) : values);
  return indexed;
}

IndexedRows BoundIndex::keys_of_rows(const Batch& rows, Cancellation* cancellation) const {
  Batch values{{}, rows.size};
  values.columns.reserve(columns.size());
  for (const uint32_t column : columns) values.columns.push_back(rows.columns[column]);
  return keys_of(values, cancellation);
}

bool BoundIndex::reads_any(std::span<const uint32_t> table_columns) const {
  return std::ranges::find_first_of(columns, table_columns) != columns.end();
}

bool BoundIndex::can_fail() const {
  const auto may_throw = [](const ExprPtr& expr) { return asofdb::can_fail(*expr); };
  return std::ranges::any_of(keys, may_throw) || std::ranges::any_of(predicate, may_throw);
}

BoundIndexPtr IndexBinder::bind(const Catalog& catalog, const TablePtr& table, uint32_t position) {
  const Oid oid = table->indexes[position].oid;
  {
    const std::lock_guard lock(mutex_);
    const auto found = remembered_.find(oid);
    if (found != remembered_.end() && found->second.table.lock() == table) {
      return found->second.index;
    }
  }
  BoundIndexPtr index = bind_anew(catalog, *table, position);
  const std::lock_guard lock(mutex_);
  remembered_[oid] = {table, index};
  if (remembered_.size() > 2 * size_after_pruning_) {
    std::erase_if(remembered_, [](const auto& entry) { return entry.second.table.expired(); });
    size_after_pruning_ = remembered_.size();
  }
  return index;
}

BoundIndexPtr IndexBinder::bind_anew(const Catalog& catalog, const TableDefinition& table,
                                     uint32_t position) const {
  const IndexDefinition& definition = table.indexes[position];
  auto index = std::make_shared<BoundIndex>();
  index->ctype = ctype_of_table(catalog, table);
  try {
    for (const IndexKey& key : definition.keys) {
      index->keys.push_back(key.column != 0
                                ? key_column_of(table, key)
                                : bind_key(key.expression, table, catalog, index->ctype));
    }
    if (!definition.predicate.empty()) {
      index->predicate = bind_predicate(definition.predicate, table, catalog, index->ctype);
    }
  } catch (const SqlError& error) {
    // It is not immutable, or a column's type has changed under it.
    if (definition.is_unique || error.state() == SqlState::OutOfMemory) throw;
    return nullptr;
  }
  return complete_index(std::move(index), table, position);
}

void require_btree_order(Type type) {
  if (type.is_orderable()) return;
  throw SqlError(SqlState::UndefinedObject,
                 "data type {} has no default operator class for access method \"btree\"",
                 type.sql_name());
}

BoundIndexes bound_indexes(const Catalog& catalog, const TablePtr& table) {
  BoundIndexes bound;
  for (uint32_t position = 0; position < table->indexes.size(); ++position) {
    const IndexDefinition& definition = table->indexes[position];
    if (definition.method != "btree" && definition.method != "hash") continue;
    if (!definition.is_valid) continue;
    BoundIndexPtr index = definition.has_expressions()
                              ? catalog.index_binder().bind(catalog, table, position)
                              : bind_plain_index(*table, position);
    if (index) bound.push_back(std::move(index));
  }
  return bound;
}

}  // namespace asofdb
