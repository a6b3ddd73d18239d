#pragma once

#include <optional>
#include <string>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/type_definition.h"

// The names of enums and domains. Without a schema, that of a built-in type hides theirs.
namespace asofdb {

// Null if there is none.
TypePtr find_named_type(const CatalogContext& context, const RelationName& name);
// Also knows arrays by their names in pg_type. Throws 42501 without USAGE on the schema.
std::optional<DeclaredType> find_declared_type(const CatalogContext& context,
                                               const RelationName& name);
bool is_type_visible(const CatalogContext& context, const TypeDefinition& type);
// Quoted as needed, and with its schema unless it is visible.
std::string visible_type_name(const CatalogContext& context, const TypeDefinition& type);

}  // namespace asofdb
