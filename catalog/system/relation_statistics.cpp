#include <fmt/format.h>

#include "catalog/system/database_objects.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_table.h"

// The pg_stat and pg_statio views of tables, indexes and sequences. What is not counted is NULL.
namespace asofdb {
namespace {

// Adds a row that begins with these cells.
void add_padded(SystemRows& rows, std::vector<RowCell> cells) {
  cells.resize(rows.column_count());
  rows.add_cells(cells);
}

std::string schema_name_of(const FunctionContext& context, const RelationDefinition& relation) {
  return context.catalog->catalog().find(relation.parent)->name;
}

template <typename Definition>
void list_relations(const FunctionContext& context, SystemRows& rows) {
  for (const RelationPtr& relation : relations_in(context)) {
    if (!relation->as<Definition>()) continue;
    add_padded(rows, {relation->oid, schema_name_of(context, *relation), relation->name});
  }
}

void fill_table_statistics(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    const TableSize size = context.catalog->table_size(*table);
    add_padded(rows, {table->oid, schema_name_of(context, *table), table->name});
    rows.set("n_live_tup", size.live_rows);
    rows.set("n_dead_tup", size.deleted_rows);
  }
}

void list_indexes(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    for (const IndexDefinition& index : table->indexes) {
      add_padded(rows,
                 {table->oid, index.oid, schema_name_of(context, *table), table->name, index.name});
    }
  }
}

// Three views, of all objects, the system's and users'. The system's have no storage to describe.
struct ViewFamily {
  Oid all;
  Oid system;
  Oid user;
  std::string_view prefix;
  std::string_view objects;
  std::string_view columns;
  decltype(SystemTableShape::fill) fill;
};

}  // namespace

void add_relation_statistics(VirtualTableRegistry& registry) {
  const auto list_tables = list_relations<TableDefinition>;
  const ViewFamily families[] = {
      {12142, 12152, 12160, "pg_stat", "tables",
       "relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8, idx_scan int8, "
       "idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, "
       "n_live_tup int8, n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8, "
       "last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz, "
       "last_autoanalyze timestamptz, vacuum_count int8, autovacuum_count int8, "
       "analyze_count int8, autoanalyze_count int8",
       fill_table_statistics},
      {12147, 12157, 12166, "pg_stat_xact", "tables",
       "relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8, idx_scan int8, "
       "idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8",
       list_tables},
      {12170, 12175, 12179, "pg_statio", "tables",
       "relid oid, schemaname name, relname name, heap_blks_read int8, heap_blks_hit int8, "
       "idx_blks_read int8, idx_blks_hit int8, toast_blks_read int8, toast_blks_hit int8, "
       "tidx_blks_read int8, tidx_blks_hit int8",
       list_tables},
      {12183, 12188, 12192, "pg_stat", "indexes",
       "relid oid, indexrelid oid, schemaname name, relname name, indexrelname name, "
       "idx_scan int8, idx_tup_read int8, idx_tup_fetch int8",
       list_indexes},
      {12196, 12201, 12205, "pg_statio", "indexes",
       "relid oid, indexrelid oid, schemaname name, relname name, indexrelname name, "
       "idx_blks_read int8, idx_blks_hit int8",
       list_indexes},
      {12209, 12214, 12218, "pg_statio", "sequences",
       "relid oid, schemaname name, relname name, blks_read int8, blks_hit int8",
       list_relations<SequenceDefinition>},
  };
  for (const ViewFamily& family : families) {
    const auto name = [&](std::string_view whose) {
      return fmt::format("{}_{}_{}", family.prefix, whose, family.objects);
    };
    add_system_table(registry, {family.all, name("all"), family.columns, family.fill});
    add_system_table(registry, {family.system, name("sys"), family.columns});
    add_system_table(registry, {family.user, name("user"), family.columns, family.fill});
  }
}

}  // namespace asofdb
