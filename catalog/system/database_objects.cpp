#include "catalog/system/database_objects.h"

#include "catalog/schema/type_definition.h"

#include <algorithm>

namespace asofdb {
namespace {

void add_constraints_of(const TableDefinition& table, std::vector<TableConstraint>& all) {
  for (const CheckConstraint& check : table.checks) {
    all.push_back({&table, check.oid, check.name, 'c', &check.comment, &check});
  }
  for (const IndexDefinition& index : table.indexes) {
    if (index.constraint == KeyConstraint::None) continue;
    const char kind = index.constraint == KeyConstraint::PrimaryKey ? 'p' : 'u';
    all.push_back({&table, index.constraint_oid, index.name, kind, &index.constraint_comment,
                   nullptr, &index});
  }
  for (const ForeignKey& key : table.foreign_keys) {
    all.push_back({&table, key.oid, key.name, 'f', &key.comment, nullptr, nullptr, &key});
  }
}

}  // namespace

std::vector<RelationPtr> relations_in(const FunctionContext& context) {
  return context.catalog->catalog().relations(context.catalog->database());
}

std::vector<TablePtr> tables_in(const FunctionContext& context) {
  std::vector<TablePtr> tables;
  for (const RelationPtr& relation : relations_in(context)) {
    if (TablePtr table = object_cast<TableDefinition>(relation)) tables.push_back(std::move(table));
  }
  return tables;
}

std::vector<AttributeNumber> TableConstraint::columns() const {
  return check ? check->columns : index ? key_columns(*index) : foreign_key->columns;
}

std::vector<TableConstraint> constraints_in(const CatalogContext& context) {
  std::vector<TableConstraint> all;
  for (const RelationPtr& relation : context.catalog().relations(context.database())) {
    if (const auto* table = relation->as<TableDefinition>()) add_constraints_of(*table, all);
  }
  return all;
}

std::optional<TableConstraint> find_table_constraint(const CatalogContext& context, Oid oid) {
  const TablePtr table = context.catalog().find_table_with(oid);
  if (!table || is_in_other_database(context, table->oid)) return std::nullopt;
  std::vector<TableConstraint> candidates;
  add_constraints_of(*table, candidates);
  const auto found = std::ranges::find(candidates, oid, &TableConstraint::oid);
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

const CheckConstraint* find_domain_constraint(const CatalogContext& context, Oid oid) {
  const TypePtr domain = context.catalog().find_domain_with(oid);
  if (!domain || is_in_other_database(context, domain->oid)) return nullptr;
  return &*std::ranges::find(domain->checks, oid, &CheckConstraint::oid);
}

std::vector<AttributeNumber> key_columns(const IndexDefinition& index) {
  std::vector<AttributeNumber> numbers;
  numbers.reserve(index.keys.size());
  for (const IndexKey& key : index.keys) numbers.push_back(key.column);
  return numbers;
}

bool has_listed_default(const ColumnDefinition& column) {
  return column.default_value && column.identity == Identity::None;
}

}  // namespace asofdb
