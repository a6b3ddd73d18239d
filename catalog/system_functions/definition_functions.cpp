#include "catalog/relation_functions/relation_names.h"
#include "catalog/system/database_objects.h"
#include "catalog/system_functions/catalog_names.h"
#include "catalog/system_functions/system_functions.h"
#include "functions/strings/quoting.h"

// The pg_get_* functions, which write objects as SQL. An oid that names no such object gives NULL.
namespace asofdb {
namespace {

using SqlText = std::optional<std::string>;

std::string quoted_column(const RelationDefinition& table, AttributeNumber number) {
  return quote_identifier(table.columns[table.position_of(number)].name);
}

std::string column_list(const RelationDefinition& table,
                        const std::vector<AttributeNumber>& numbers) {
  std::string list;
  for (const AttributeNumber number : numbers) {
    list += (list.empty() ? "" : ", ") + quoted_column(table, number);
  }
  return "(" + list + ")";
}

std::string included_columns_clause(const TableDefinition& table, const IndexDefinition& index) {
  return index.included.empty() ? "" : " INCLUDE " + column_list(table, index.included);
}

std::string_view nulls_clause(const IndexDefinition& index) {
  return index.nulls_are_distinct ? "" : " NULLS NOT DISTINCT";
}

std::string index_key_sql(const TableDefinition& table, const IndexKey& key) {
  return key.column == 0 ? "(" + key.expression + ")" : quoted_column(table, key.column);
}

std::string create_index_sql(const FoundIndex& found, std::string_view table_name) {
  const IndexDefinition& index = *found.index;
  std::string keys;
  for (const IndexKey& key : index.keys) {
    keys += (keys.empty() ? "" : ", ") + index_key_sql(*found.table, key);
    if (key.collation) keys += " COLLATE " + quote_identifier(collation_info(*key.collation).name);
    if (!key.operator_class.empty()) keys += " " + key.operator_class;
    if (key.descending) keys += " DESC";
    if (key.nulls_first != key.descending) keys += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  }
  return fmt::format("CREATE {}INDEX {} ON {}{} USING {} ({}){}{}{}",
                     index.is_unique ? "UNIQUE " : "", quote_identifier(index.name),
                     found.table->is_partitioned() ? "ONLY " : "", table_name, index.method, keys,
                     included_columns_clause(*found.table, index), nulls_clause(index),
                     index.predicate.empty() ? "" : " WHERE (" + index.predicate + ")");
}

// All of it for column 0, and otherwise that column.
SqlText index_definition(const ScalarCall& call, int64_t oid, int32_t column, bool is_pretty) {
  if (is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  const CatalogContext& context = *call.context.catalog;
  const std::optional<FoundIndex> found = context.catalog().find_index(oid);
  if (!found) return std::nullopt;
  const TableDefinition& table = *found->table;
  if (column == 0) {
    const RelationName name = context.qualified_name(table);
    return create_index_sql(
        *found, is_pretty ? visible_relation_name(context, table.oid).value()
                          : quote_identifier(name.schema) + "." + quote_identifier(name.name));
  }
  const IndexDefinition& index = *found->index;
  const size_t position = static_cast<size_t>(column) - 1;
  if (position < index.keys.size()) return index_key_sql(table, index.keys[position]);
  const size_t included = position - index.keys.size();
  return included < index.included.size() ? quoted_column(table, index.included[included]) : "";
}

std::string referential_action(std::string_view event, char action) {
  if (action == 'a') return "";
  const char* words = action == 'r'   ? "RESTRICT"
                      : action == 'c' ? "CASCADE"
                      : action == 'n' ? "SET NULL"
                                      : "SET DEFAULT";
  return fmt::format(" ON {} {}", event, words);
}

std::string foreign_key_sql(const CatalogContext& context, const TableDefinition& table,
                            const ForeignKey& key) {
  const TablePtr referenced = context.catalog().find<TableDefinition>(key.referenced_table);
  return fmt::format(
      "FOREIGN KEY {} REFERENCES {}{}{}{}{}{}{}{}{}", column_list(table, key.columns),
      visible_relation_name(context, referenced->oid).value(),
      column_list(*referenced, key.referenced_columns), key.match == 'f' ? " MATCH FULL" : "",
      referential_action("UPDATE", key.on_update), referential_action("DELETE", key.on_delete),
      key.columns_set_on_delete.empty() ? "" : " " + column_list(table, key.columns_set_on_delete),
      key.is_deferrable ? " DEFERRABLE" : "",
      key.is_initially_deferred ? " INITIALLY DEFERRED" : "", key.is_validated ? "" : " NOT VALID");
}

std::string check_sql(const CheckConstraint& check, bool is_pretty) {
  const std::string& sql = check.condition.sql;
  const bool needs_more = !is_pretty && !sql.starts_with('(');
  return fmt::format("CHECK ({}){}", needs_more ? "(" + sql + ")" : sql,
                     check.is_validated ? "" : " NOT VALID");
}

SqlText constraint_definition(const ScalarCall& call, int64_t oid, bool is_pretty) {
  if (const CheckConstraint* check = find_domain_constraint(*call.context.catalog, oid))
    return check_sql(*check, is_pretty);
  const std::optional<TableConstraint> found = find_table_constraint(*call.context.catalog, oid);
  if (!found) return std::nullopt;
  const TableDefinition& table = *found->table;
  if (found->foreign_key) return foreign_key_sql(*call.context.catalog, table, *found->foreign_key);
  if (found->check) return check_sql(*found->check, is_pretty);
  return fmt::format("{}{} {}{}", found->kind == 'p' ? "PRIMARY KEY" : "UNIQUE",
                     nulls_clause(*found->index), column_list(table, found->columns()),
                     included_columns_clause(table, *found->index));
}

SqlText view_definition(const ScalarCall& call, int64_t oid) {
  if (is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  const ObjectPtr view = call.context.catalog->catalog().find(oid);
  const DefiningQuery* query = view ? defining_query(*view) : nullptr;
  return query ? SqlText(" " + query->sql + ";") : std::nullopt;
}

SqlText rule_definition(const ScalarCall& call, int64_t oid) {
  const SqlText query = view_definition(call, oid);
  if (!query) return std::nullopt;
  return fmt::format("CREATE RULE \"_RETURN\" AS ON SELECT TO {} DO INSTEAD{}",
                     visible_relation_name(*call.context.catalog, oid).value(), *query);
}

// Stored text keeps the layout that it was written with, so the second argument changes nothing.
void add_stored_text_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const Signature& signature :
       {Signature{{ObjectId}, Text}, Signature{{ObjectId, Bool}, Text}}) {
    registry.add_scalar("pg_get_viewdef", signature, view_definition).stable();
    registry.add_scalar("pg_get_ruledef", signature, rule_definition).stable();
  }
  registry.add_scalar("pg_get_viewdef", {{ObjectId, Int4}, Text}, view_definition).stable();
  registry.add_scalar("pg_get_viewdef", {{Text, Bool}, Text}, view_definition)
      .stable()
      .with_defaults({Value::boolean(false)})
      .on_bind([](BoundCall& call, ScalarFunction&) {
        call.args[0] = coerce(call.args[0], RegClass, Coercion::Explicit, call.context);
      });
  registry
      .add_scalar("pg_get_expr", {{PgNodeTree, ObjectId, Bool}, Text},
                  [](const ScalarCall& call, std::string_view sql) {
                    return shown_default(*call.context.catalog, sql);
                  })
      .stable()
      .with_defaults({Value::boolean(false)});
}

// For the kinds of object of which there are none.
void add_absent_definitions(FunctionRegistry& registry) {
  using enum TypeId;
  const auto none = [](int64_t) { return SqlText(); };
  for (const char* name :
       {"pg_get_triggerdef", "pg_get_statisticsobjdef", "pg_get_statisticsobjdef_columns"}) {
    registry.add_scalar(name, {{ObjectId}, Text}, none).stable();
  }
  registry.add_scalar("pg_get_triggerdef", {{ObjectId, Bool}, Text}, none).stable();
}

}  // namespace

void add_definition_functions(FunctionRegistry& registry) {
  using enum TypeId;
  const Value not_pretty = Value::boolean(false);
  registry.add_scalar("pg_get_indexdef", {{ObjectId, Int4, Bool}, Text}, index_definition)
      .stable()
      .with_defaults({Value::int4(0), not_pretty});
  registry.add_scalar("pg_get_constraintdef", {{ObjectId, Bool}, Text}, constraint_definition)
      .stable()
      .with_defaults({not_pretty});
  add_stored_text_functions(registry);
  add_absent_definitions(registry);
}

}  // namespace asofdb
