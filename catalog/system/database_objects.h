#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/context/catalog_context.h"

// The objects of the current database, as pg_catalog divides them.
namespace asofdb {

std::vector<RelationPtr> relations_in(const FunctionContext& context);
std::vector<TablePtr> tables_in(const FunctionContext& context);

// A row of pg_constraint. It points into the catalog, and one of its last three members is set.
struct TableConstraint {
  const TableDefinition* table;
  Oid oid;
  std::string_view name;
  char kind;  // contype
  const std::optional<std::string>* comment;
  const CheckConstraint* check = nullptr;
  const IndexDefinition* index = nullptr;
  const ForeignKey* foreign_key = nullptr;

  std::vector<AttributeNumber> columns() const;
};

std::vector<TableConstraint> constraints_in(const CatalogContext& context);
std::optional<TableConstraint> find_table_constraint(const CatalogContext& context, Oid oid);

// A domain's check, which points into the catalog. Null if there is none.
const CheckConstraint* find_domain_constraint(const CatalogContext& context, Oid oid);

// Zero for an expression.
std::vector<AttributeNumber> key_columns(const IndexDefinition& index);
// An identity column's default is not in pg_attrdef.
bool has_listed_default(const ColumnDefinition& column);

}  // namespace asofdb
