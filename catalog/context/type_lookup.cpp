#include "catalog/context/type_lookup.h"

#include "catalog/access/privileges.h"
#include "functions/strings/quoting.h"

namespace asofdb {

TypePtr find_named_type(const CatalogContext& context, const RelationName& name) {
  if (!name.schema.empty()) {
    const auto schema = context.find_schema(name.schema);
    return schema ? context.catalog().find_type(schema->oid, name.name) : nullptr;
  }
  if (Type::from_name(name.name) || is_unsupported_type(name.name)) return nullptr;
  for (const Oid schema : context.search_schemas(true)) {
    if (TypePtr type = context.catalog().find_type(schema, name.name)) return type;
  }
  return nullptr;
}

std::optional<DeclaredType> find_declared_type(const CatalogContext& context,
                                               const RelationName& name) {
  TypePtr type = find_named_type(context, name);
  const bool is_array = !type && name.name.starts_with('_');
  if (is_array) type = find_named_type(context, {name.schema, name.name.substr(1)});
  if (!type) return std::nullopt;
  const Catalog& catalog = context.catalog();
  require_privilege(catalog, context.role(), *catalog.find(type->parent), Privilege::Usage);
  return is_array ? type->declared().array_of() : type->declared();
}

bool is_type_visible(const CatalogContext& context, const TypeDefinition& type) {
  const TypePtr found = find_named_type(context, {"", type.name});
  return found && found->oid == type.oid;
}

std::string visible_type_name(const CatalogContext& context, const TypeDefinition& type) {
  const std::string name = quote_identifier(type.name);
  if (is_type_visible(context, type)) return name;
  return quote_identifier(context.catalog().find(type.parent)->name) + '.' + name;
}

}  // namespace asofdb
