#include "server/ddl/partition_indexes.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/tree_locks.h"

namespace asofdb {
namespace {

// The parent's index, with the partition's column numbers.
IndexDefinition index_for_partition(const TableDefinition& partition, const FoundIndex& parent) {
  IndexDefinition index = *parent.index;
  for (IndexKey& key : index.keys)
    key.column = same_column_in(partition, *parent.table, key.column);
  for (AttributeNumber& number : index.included) {
    number = same_column_in(partition, *parent.table, number);
  }
  index.name.clear();
  index.comment = index.constraint_comment = std::nullopt;
  return index;
}

// As in PostgreSQL, the direction of a key does not matter.
bool has_same_entries(Ddl& ddl, const TableDefinition& table, const IndexDefinition& a,
                      const IndexDefinition& b) {
  const auto is_same_key = [&](const IndexKey& one, const IndexKey& other) {
    return one.column == other.column &&
           is_same_table_sql(ddl, table, one.expression, other.expression);
  };
  return a.is_unique == b.is_unique && a.nulls_are_distinct == b.nulls_are_distinct &&
         a.method == b.method && a.included == b.included &&
         std::ranges::equal(a.keys, b.keys, is_same_key) &&
         is_same_table_sql(ddl, table, a.predicate, b.predicate);
}

bool lacks_constraint(const IndexDefinition& index, const IndexDefinition& parent) {
  return parent.constraint != KeyConstraint::None && index.constraint == KeyConstraint::None;
}

template <typename Edit>
void edit_index(Ddl& ddl, Oid index, Edit edit) {
  const auto table = ddl.copy_of<TableDefinition>(ddl.catalog().find_index(index)->table->oid);
  edit(*std::ranges::find(table->indexes, index, &IndexDefinition::oid));
  ddl.put(table);
}

void link_index(Ddl& ddl, Oid index, Oid parent_index) {
  edit_index(ddl, index, [&](IndexDefinition& edited) { edited.parent_index = parent_index; });
}

// Also those above it that only waited for this one.
void validate_if_whole(Ddl& ddl, Oid index) {
  while (const std::optional<FoundIndex> found = ddl.catalog().find_index(index)) {
    const auto has_valid_part = [&](const TablePtr& partition) {
      const IndexDefinition* part = index_attached_to(*partition, index);
      return part != nullptr && part->is_valid;
    };
    if (found->index->is_valid ||
        !std::ranges::all_of(partitions_of(ddl.catalog(), *found->table), has_valid_part)) {
      return;
    }
    edit_index(ddl, index, [](IndexDefinition& edited) { edited.is_valid = true; });
    index = found->index->parent_index;
  }
}

Task<FoundIndex> lock_named_index(Ddl& ddl, RelationName name) {
  if (const auto found = ddl.names().find_index(name)) {
    co_await lock_ancestors_of_owned(ddl, found->table);
  }
  if (const std::optional<FoundIndex> found = co_await ddl.find_and_lock_index(name)) {
    co_await lock_ancestors(ddl, found->table->oid);
    co_return *found;
  }
  throw SqlError(SqlState::WrongObjectType, "\"{}\" is not an index",
                 ddl.names().relation(name)->name);
}

void require_attachable(Ddl& ddl, const FoundIndex& parent, const FoundIndex& part) {
  const TableDefinition& table = *part.table;
  const auto refuse = [&](SqlState state, std::string detail) {
    throw SqlError(state, "cannot attach index \"{}\" as a partition of index \"{}\"",
                   part.index->name, parent.index->name)
        .with_detail(std::move(detail));
  };
  if (!table.partition_of || table.partition_of->table != parent.table->oid) {
    refuse(SqlState::ObjectNotInPrerequisiteState,
           fmt::format("Table \"{}\" is no partition of \"{}\".", table.name, parent.table->name));
  }
  if (part.index->parent_index != 0 || index_attached_to(table, parent.index->oid) != nullptr) {
    refuse(SqlState::ObjectNotInPrerequisiteState, "One of them is already attached to another.");
  }
  if (!has_same_entries(ddl, table, *part.index, index_for_partition(table, parent))) {
    refuse(SqlState::InvalidObjectDefinition, "The index definitions do not match.");
  }
  if (lacks_constraint(*part.index, *parent.index)) {
    refuse(SqlState::InvalidObjectDefinition, "Only the parent's index belongs to a constraint.");
  }
}

}  // namespace

bool is_same_table_sql(Ddl& ddl, const TableDefinition& table, const std::string& a,
                       const std::string& b) {
  if (a == b || a.empty() || b.empty()) return a == b;
  const BindContext context = ddl.host().bind_context();
  return same_expr(*bind_stored_expression(a, table, context),
                   *bind_stored_expression(b, table, context));
}

Task<void> inherit_index(Ddl& ddl, Oid oid, Oid parent_index) {
  const TablePtr partition = ddl.table(oid);
  IndexDefinition wanted = index_for_partition(*partition, *ddl.catalog().find_index(parent_index));
  for (const IndexDefinition& own : partition->indexes) {
    if (own.parent_index == 0 && own.is_valid && !lacks_constraint(own, wanted) &&
        has_same_entries(ddl, *partition, own, wanted)) {
      co_return link_index(ddl, own.oid, parent_index);
    }
  }
  co_await add_index(ddl, oid, std::move(wanted));
  const Oid made = ddl.table(oid)->indexes.back().oid;
  if (partition->is_partitioned()) co_await pass_index_down(ddl, made);
  link_index(ddl, made, parent_index);
}

Task<void> pass_index_down(Ddl& ddl, Oid index) {
  const TablePtr table = ddl.catalog().find_index(index)->table;
  for (const TablePtr& partition : partitions_of(ddl.catalog(), *table)) {
    co_await inherit_index(ddl, partition->oid, index);
  }
  validate_if_whole(ddl, index);
}

Task<void> remove_attached_indexes(Ddl& ddl, Oid table, Oid index, bool cascades) {
  for (const TablePtr& listed : partitions_of(ddl.catalog(), *ddl.table(table))) {
    co_await ddl.lock(listed->oid);
    const TablePtr partition = ddl.table(listed->oid);
    if (const IndexDefinition* part = index_attached_to(*partition, index)) {
      co_await remove_index(ddl, partition->oid, *part, cascades);
    }
  }
}

Task<void> attach_index(Ddl& ddl, RelationName parent_name, RelationName name) {
  const FoundIndex parent = co_await lock_named_index(ddl, parent_name);
  if (!parent.table->is_partitioned()) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a partitioned index",
                   parent_name.name);
  }
  const FoundIndex part = co_await lock_named_index(ddl, name);
  if (part.index->parent_index == parent.index->oid) co_return;
  require_attachable(ddl, parent, part);
  link_index(ddl, part.index->oid, parent.index->oid);
  validate_if_whole(ddl, parent.index->oid);
}

}  // namespace asofdb
