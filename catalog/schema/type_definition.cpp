#include "catalog/schema/type_definition.h"

#include <algorithm>

namespace asofdb {

DeclaredType TypeDefinition::declared() const {
  return is_domain() ? DeclaredType{value.type, {oid}} : DeclaredType{Type::of_enum(oid)};
}

RelationDefinition TypeDefinition::as_relation() const {
  RelationDefinition relation(ObjectKind::VirtualTable);
  relation.name = name;
  relation.columns = {value};
  return relation;
}

TypePtr find_user_type(const Catalog& catalog, Oid oid) {
  if (oid < first_user_oid) return nullptr;
  const TypePtr itself = catalog.find<TypeDefinition>(oid);
  return itself ? itself : catalog.find<TypeDefinition>(oid - 1);
}

std::optional<DeclaredType> type_with_oid(const Catalog& catalog, Oid oid) {
  if (const std::optional<Type> built_in = Type::from_oid(oid)) return DeclaredType{*built_in};
  const TypePtr type = find_user_type(catalog, oid);
  if (!type) return std::nullopt;
  return type->oid == oid ? type->declared() : type->declared().array_of();
}

Oid user_type_of(const ColumnDefinition& column) {
  return column.domain.oid != 0 ? column.domain.oid : column.type.enum_oid;
}

std::vector<TypePtr> types_in(const Catalog& catalog, Oid database) {
  std::vector<TypePtr> types;
  for (const auto& schema : catalog.schemas(database)) {
    for (const ObjectPtr& child : catalog.children(schema->oid)) {
      if (child->kind == ObjectKind::Type) types.push_back(object_cast<TypeDefinition>(child));
    }
  }
  std::ranges::sort(types, {}, &CatalogObject::oid);
  return types;
}

std::string array_type_name(const TypeDefinition& type) {
  std::string name = '_' + type.name;
  size_t size = std::min(name.size(), max_name_bytes);
  while ((name[size] & 0xc0) == 0x80) --size;
  return name.erase(size);
}

bool is_unsupported_type(std::string_view name) {
  static constexpr std::string_view names[] = {"bit",
                                               "box",
                                               "cid",
                                               "circle",
                                               "datemultirange",
                                               "int4multirange",
                                               "int8multirange",
                                               "line",
                                               "lseg",
                                               "macaddr8",
                                               "money",
                                               "nummultirange",
                                               "path",
                                               "polygon",
                                               "refcursor",
                                               "regcollation",
                                               "regconfig",
                                               "regdictionary",
                                               "tsmultirange",
                                               "tsquery",
                                               "tstzmultirange",
                                               "tsvector",
                                               "varbit",
                                               "xid8",
                                               "xml"};
  return std::ranges::count(names, name) != 0;
}

EnumTypes::Found CatalogEnums::find_enum(Oid oid) const {
  const TypePtr* found = by_oid.find(oid);
  return found ? Found{(*found)->name, &*(*found)->labels} : Found();
}

}  // namespace asofdb
