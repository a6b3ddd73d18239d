#include <algorithm>
#include <set>

#include "catalog/schema/ctid.h"
#include "catalog/schema/partition_tree.h"
#include "catalog/schema/time_declaration.h"
#include "catalog/schema/type_definition.h"
#include "catalog/system/acl_text.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/partition_text.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"
#include "catalog/system/type_storage.h"
#include "functions/strings/quoting.h"

// The catalogs that describe tables, views, sequences and indexes.
namespace asofdb {
namespace {

constexpr uint64_t page_bytes = 8192;

char relation_kind(const RelationDefinition& relation) {
  switch (relation.kind) {
    case ObjectKind::View: return 'v';
    case ObjectKind::MaterializedView: return 'm';
    case ObjectKind::Sequence: return 'S';
    case ObjectKind::VirtualTable: return relation.oid >= system_oid::first_view ? 'v' : 'r';
    default: return relation.as<TableDefinition>()->is_partitioned() ? 'p' : 'r';
  }
}

// Dropped columns count.
AttributeNumber attribute_count(const RelationDefinition& relation) {
  const auto* table = relation.as<TableDefinition>();
  return table ? table->next_column_number - 1 : relation.columns.size();
}

// An index's keys, then its included columns. An expression is zero.
std::vector<AttributeNumber> indexed_columns(const IndexDefinition& index) {
  std::vector<AttributeNumber> numbers = key_columns(index);
  numbers.insert(numbers.end(), index.included.begin(), index.included.end());
  return numbers;
}

ColumnDefinition indexed_column(const TableDefinition& table, AttributeNumber number) {
  if (number == 0) return {"expr", TypeId::Unknown};
  const ColumnDefinition& column = table.columns[table.position_of(number)];
  return {.name = column.name, .type = column.type, .collation = column.collation};
}

void add_index_class(const TableDefinition& table, const IndexDefinition& index, SystemRows& rows) {
  const auto* method =
      std::ranges::find(system_oid::index_methods, index.method, &system_oid::IndexMethod::name);
  rows.add_named({{"oid", index.oid},
                  {"relname", index.name},
                  {"relnamespace", table.parent},
                  {"relowner", table.owner},
                  {"relam", method == std::end(system_oid::index_methods) ? 0 : method->oid},
                  {"relpersistence", letter_cell(table.is_temporary ? 't' : 'p')},
                  {"relkind", letter_cell(table.is_partitioned() ? 'I' : 'i')},
                  {"relispartition", index.parent_index != 0},
                  {"relnatts", indexed_columns(index).size()}});
}

RowCell options_cell(const Catalog& catalog, const RelationDefinition& relation) {
  const auto* table = relation.as<TableDefinition>();
  if (const ObjectPtr source = table ? catalog.find(table->history_of) : nullptr) {
    const std::string option =
        fmt::format("history_of={}.{}", quote_identifier(catalog.find(source->parent)->name),
                    quote_identifier(source->name));
    return array_cell_of(Type(TypeId::Text).array_of(), std::vector{option});
  }
  if (table && (table->time || table->is_incremental_view())) {
    return array_cell_of(Type(TypeId::Text).array_of(), storage_parameters(*table));
  }
  const auto* view = relation.as<ViewDefinition>();
  if (!view) return {};
  std::vector<std::string> options;
  const auto add = [&](std::string_view name, std::optional<bool> value) {
    if (value) options.push_back(fmt::format("{}={}", name, *value));
  };
  add("security_barrier", view->security_barrier);
  add("security_invoker", view->security_invoker);
  return cell_if(!options.empty(), array_cell_of(Type(TypeId::Text).array_of(), options));
}

// Clients divide a table by ranges of ctid up to this, so it must cover every row's.
uint64_t page_count(const TableSize& size) {
  const uint64_t pages =
      std::max<uint64_t>((size.bytes + page_bytes - 1) / page_bytes,
                         (size.next_row_id + ctid_page_rows - 1) / ctid_page_rows);
  return std::min<uint64_t>(pages, INT32_MAX);
}

// In the row that was added last.
void set_partition_cells(const FunctionContext& context, const TableDefinition& table,
                         SystemRows& rows) {
  if (!partitions_of(context.catalog->catalog(), table).empty()) rows.set("relhassubclass", true);
  if (!table.partition_of) return;
  rows.set("relispartition", true);
  rows.set("relpartbound", partition_bound_sql(*table.partition_of, context.settings));
}

void fill_classes(const FunctionContext& context, SystemRows& rows) {
  // psql looks for foreign keys only on tables with triggers, which is how PostgreSQL checks them.
  std::set<Oid> in_foreign_keys;
  for (const TablePtr& table : tables_in(context)) {
    for (const ForeignKey& key : table->foreign_keys) {
      in_foreign_keys.insert({table->oid, key.referenced_table});
    }
  }
  for (const RelationPtr& relation : relations_in(context)) {
    const auto* table = relation->as<TableDefinition>();
    const TableSize size = table ? context.catalog->table_size(*table) : TableSize();
    const char kind = relation_kind(*relation);
    rows.add_named({{"oid", relation->oid},
                    {"relname", relation->name},
                    {"relnamespace", relation->parent},
                    {"relowner", relation->owner},
                    {"relam", kind == 'r' || kind == 'm' ? system_oid::heap_method : 0},
                    {"relfilenode", table && kind != 'p' ? table->storage_id : 0},
                    {"relpages", page_count(size)},
                    {"reltuples", Value::of<float>(TypeId::Float4, table ? size.live_rows : -1.0F)},
                    {"relhasindex", table && !table->indexes.empty()},
                    {"relpersistence", letter_cell(relation->is_temporary ? 't' : 'p')},
                    {"relkind", letter_cell(kind)},
                    {"relnatts", attribute_count(*relation)},
                    {"relchecks", table ? table->checks.size() : 0},
                    {"relhasrules", defining_query(*relation) != nullptr},
                    {"relhastriggers", in_foreign_keys.contains(relation->oid)},
                    {"relispopulated", kind != 'm' || table->materialized->is_populated},
                    {"relrowsecurity", table && table->row_security.is_enabled},
                    {"relforcerowsecurity", table && table->row_security.is_forced},
                    {"relreplident", letter_cell(table ? 'd' : 'n')},
                    {"relacl", acl_cell(context.catalog->catalog(), relation->acl)},
                    {"reloptions", options_cell(context.catalog->catalog(), *relation)}});
    if (!table) continue;
    set_partition_cells(context, *table, rows);
    for (const IndexDefinition& index : table->indexes) add_index_class(*table, index, rows);
  }
}

void add_attribute(Oid relation, const ColumnDefinition& column, SystemRows& rows) {
  constexpr char identity_letters[] = {'\0', 'a', 'd'};
  const TypeStorage storage(column.type);
  rows.add_named(
      {{"attrelid", relation},
       {"attname", column.name},
       {"atttypid", column.declared_type().oid()},
       {"attlen", storage.length},
       {"attnum", column.number},
       {"attndims", column.domain.oid != 0 ? column.domain.is_array : column.type.is_array},
       {"atttypmod", column.domain.oid != 0 ? no_typmod : column.type.declared_typmod()},
       {"attbyval", storage.is_by_value},
       {"attalign", letter_cell(storage.alignment)},
       {"attstorage", letter_cell(storage.strategy)},
       {"attnotnull", column.not_null},
       {"atthasdef", has_listed_default(column)},
       {"attgenerated", letter_cell(column.is_generated ? 's' : '\0')},
       {"attidentity", letter_cell(identity_letters[static_cast<int>(column.identity)])},
       {"attcollation", system_oid::collation_of(column.type, column.collation)}});
}

void fill_attributes(const FunctionContext& context, SystemRows& rows) {
  for (const RelationPtr& relation : relations_in(context)) {
    auto column = relation->columns.begin();
    for (int number = 1; number <= attribute_count(*relation); ++number) {
      if (column != relation->columns.end() && column->number == number) {
        add_attribute(relation->oid, *column, rows);
        if (const auto* table = relation->as<TableDefinition>(); table && table->partition_of) {
          rows.set("attislocal", false);
          rows.set("attinhcount", 1);
        }
        if (!column->acl.empty())
          rows.set("attacl", acl_cell(context.catalog->catalog(), column->acl));
        ++column;
        continue;
      }
      rows.add_named({{"attrelid", relation->oid},
                      {"attname", fmt::format("........pg.dropped.{}........", number)},
                      {"attnum", number},
                      {"attisdropped", true}});
    }
  }
  for (const TablePtr& table : tables_in(context)) {
    for (const IndexDefinition& index : table->indexes) {
      AttributeNumber position = 0;
      for (const AttributeNumber number : indexed_columns(index)) {
        ColumnDefinition column = indexed_column(*table, number);
        column.number = ++position;
        add_attribute(index.oid, column, rows);
      }
    }
  }
}

void fill_defaults(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    for (const ColumnDefinition& column : table->columns) {
      if (!has_listed_default(column)) continue;
      rows.add({column.default_oid, table->oid, column.number, column.default_value->sql});
    }
  }
}

void add_index(const TableDefinition& table, const IndexDefinition& index, SystemRows& rows) {
  std::vector<RowCell> collations;
  std::vector<RowCell> classes;
  std::vector<RowCell> options;
  std::string expressions;
  for (const IndexKey& key : index.keys) {
    const ColumnDefinition& column = indexed_column(table, key.column);
    const Type type = column.type;
    collations.emplace_back(key.collation ? collation_info(*key.collation).oid
                                          : system_oid::collation_of(type, column.collation));
    classes.emplace_back(
        system_oid::operator_class(type.is_array ? TypeId::Unknown : type.in_microseconds().id));
    options.emplace_back((key.descending ? 1 : 0) | (key.nulls_first ? 2 : 0));
    if (key.column == 0) expressions += (expressions.empty() ? "" : ", ") + key.expression;
  }
  const std::vector<AttributeNumber> columns = indexed_columns(index);
  rows.add_named({{"indexrelid", index.oid},
                  {"indrelid", table.oid},
                  {"indnatts", columns.size()},
                  {"indnkeyatts", index.keys.size()},
                  {"indisunique", index.is_unique},
                  {"indisvalid", index.is_valid},
                  {"indnullsnotdistinct", !index.nulls_are_distinct},
                  {"indisprimary", index.constraint == KeyConstraint::PrimaryKey},
                  {"indkey", array_cell_of(TypeId::Int2Vector, columns)},
                  {"indcollation", array_cell(TypeId::OidVector, collations)},
                  {"indclass", array_cell(TypeId::OidVector, classes)},
                  {"indoption", array_cell(TypeId::Int2Vector, options)},
                  {"indexprs", cell_if(!expressions.empty(), expressions)},
                  {"indpred", cell_if(!index.predicate.empty(), index.predicate)}});
}

void fill_indexes(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    for (const IndexDefinition& index : table->indexes) add_index(*table, index, rows);
  }
}

RowCell column_numbers_cell(const std::vector<AttributeNumber>& numbers) {
  return cell_if(!numbers.empty(), array_cell_of(Type(TypeId::Int2).array_of(), numbers));
}

// Zero for a check, which goes by its name.
Oid parent_constraint_of(const Catalog& catalog, const TableConstraint& constraint) {
  if (constraint.foreign_key) return constraint.foreign_key->parent_key;
  if (constraint.check || constraint.index->parent_index == 0) return 0;
  return catalog.find_index(constraint.index->parent_index)->index->constraint_oid;
}

void add_domain_constraints(const TypeDefinition& domain, SystemRows& rows) {
  for (const CheckConstraint& check : domain.checks) {
    rows.add_named({{"oid", check.oid},
                    {"conname", check.name},
                    {"connamespace", domain.parent},
                    {"contype", letter_cell('c')},
                    {"convalidated", check.is_validated},
                    {"contypid", domain.oid},
                    {"confupdtype", letter_cell(' ')},
                    {"confdeltype", letter_cell(' ')},
                    {"confmatchtype", letter_cell(' ')},
                    {"conbin", check.condition.sql}});
  }
}

void fill_constraints(const FunctionContext& context, SystemRows& rows) {
  for (const TypePtr& type : types_in(context.catalog->catalog(), context.catalog->database())) {
    add_domain_constraints(*type, rows);
  }
  for (const TableConstraint& constraint : constraints_in(*context.catalog)) {
    const CheckConstraint* check = constraint.check;
    const ForeignKey* key = constraint.foreign_key;
    const Catalog& catalog = context.catalog->catalog();
    const Oid parent = parent_constraint_of(catalog, constraint);
    const bool is_local =
        parent == 0 && !(check && is_inherited(catalog, *constraint.table, *check));
    const auto action = [key](char ForeignKey::* letter) {
      return letter_cell(key ? key->*letter : ' ');
    };
    rows.add_named(
        {{"oid", constraint.oid},
         {"conname", constraint.name},
         {"connamespace", constraint.table->parent},
         {"contype", letter_cell(constraint.kind)},
         {"condeferrable", key && key->is_deferrable},
         {"condeferred", key && key->is_initially_deferred},
         {"convalidated", key ? key->is_validated : !check || check->is_validated},
         {"conrelid", constraint.table->oid},
         {"conindid", key     ? key->referenced_index
                      : check ? 0
                              : constraint.index->oid},
         {"confrelid", key ? key->referenced_table : 0},
         {"confupdtype", action(&ForeignKey::on_update)},
         {"confdeltype", action(&ForeignKey::on_delete)},
         {"confmatchtype", action(&ForeignKey::match)},
         {"conparentid", parent},
         {"conislocal", is_local},
         {"coninhcount", is_local ? 0 : 1},
         {"connoinherit", !check && is_local},
         {"conkey", column_numbers_cell(constraint.columns())},
         {"confkey", key ? column_numbers_cell(key->referenced_columns) : RowCell()},
         {"confdelsetcols", key ? column_numbers_cell(key->columns_set_on_delete) : RowCell()},
         {"conbin", check ? check->condition.sql : RowCell()}});
  }
}

void fill_sequences(const FunctionContext& context, SystemRows& rows) {
  for (const RelationPtr& relation : relations_in(context)) {
    if (const auto* sequence = relation->as<SequenceDefinition>()) {
      rows.add({sequence->oid, Type(sequence->type).oid(), sequence->start, sequence->increment,
                sequence->max, sequence->min, sequence->cache, sequence->cycles});
    }
  }
}

// A view's one rule has the view's oid.
void fill_rules(const FunctionContext& context, SystemRows& rows) {
  for (const RelationPtr& relation : relations_in(context)) {
    if (const DefiningQuery* query = defining_query(*relation)) {
      rows.add_named(
          {{"oid", relation->oid}, {"ev_class", relation->oid}, {"ev_action", query->sql}});
    }
  }
}

}  // namespace

void add_relation_catalogs(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {system_oid::pg_class, "pg_class",
       "oid oid, relname name, relnamespace oid, reltype oid, reloftype oid, relowner oid, "
       "relam oid, relfilenode oid, reltablespace oid, relpages int4, reltuples float4, "
       "relallvisible int4, reltoastrelid oid, relhasindex bool, relisshared bool, "
       "relpersistence char, relkind char, relnatts int2, relchecks int2, relhasrules bool, "
       "relhastriggers bool, relhassubclass bool, relrowsecurity bool, relforcerowsecurity bool, "
       "relispopulated bool=t, relreplident char=n, relispartition bool, relrewrite oid, "
       "relfrozenxid xid, relminmxid xid, relacl _aclitem, reloptions _text, "
       "relpartbound pg_node_tree",
       fill_classes},
      {1249, "pg_attribute",
       "attrelid oid, attname name, atttypid oid, attstattarget int4=-1, attlen int2, attnum int2, "
       "attndims int4, attcacheoff int4=-1, atttypmod int4=-1, attbyval bool, attalign char=c, "
       "attstorage char=p, attcompression char, attnotnull bool, atthasdef bool, "
       "atthasmissing bool, attidentity char, attgenerated char, attisdropped bool, "
       "attislocal bool=t, attinhcount int4, attcollation oid, attacl _aclitem, attoptions _text, "
       "attfdwoptions _text, attmissingval _text",
       fill_attributes},
      {system_oid::pg_attrdef, "pg_attrdef", "oid oid, adrelid oid, adnum int2, adbin pg_node_tree",
       fill_defaults},
      {2610, "pg_index",
       "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, "
       "indnullsnotdistinct bool, indisprimary bool, indisexclusion bool, indimmediate bool=t, "
       "indisclustered bool, indisvalid bool=t, indcheckxmin bool, indisready bool=t, "
       "indislive bool=t, indisreplident bool, indkey int2vector, indcollation oidvector, "
       "indclass oidvector, indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree",
       fill_indexes},
      {system_oid::pg_constraint, "pg_constraint",
       "oid oid, conname name, connamespace oid, contype char, condeferrable bool, "
       "condeferred bool, convalidated bool, conrelid oid, contypid oid, conindid oid, "
       "conparentid oid, confrelid oid, confupdtype char, confdeltype char, confmatchtype char, "
       "conislocal bool=t, coninhcount int4, connoinherit bool, conkey _int2, confkey _int2, "
       "conpfeqop _oid, conppeqop _oid, conffeqop _oid, confdelsetcols _int2, conexclop _oid, "
       "conbin pg_node_tree",
       fill_constraints},
      {2224, "pg_sequence",
       "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, "
       "seqcache int8, seqcycle bool",
       fill_sequences},
      {system_oid::pg_rewrite, "pg_rewrite",
       "oid oid, rulename name=_RETURN, ev_class oid, ev_type char=1, ev_enabled char=O, "
       "is_instead bool=t, ev_qual pg_node_tree=<>, ev_action pg_node_tree",
       fill_rules},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
