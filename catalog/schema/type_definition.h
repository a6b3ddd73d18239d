#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/schema/catalog.h"
#include "common/enum_labels.h"

namespace asofdb {

// An enum or a domain. The oid after its own is that of its arrays, which are no object.
struct TypeDefinition : CatalogObject {
  TypeDefinition() : CatalogObject(ObjectKind::Type) {}

  bool is_domain() const { return !labels; }
  // What naming it declares.
  DeclaredType declared() const;
  // A table whose one column is `value`, for binding the checks.
  RelationDefinition as_relation() const;

  std::optional<EnumLabels> labels;
  // A domain is what a column can be: a type, which may be another domain, a collation, a default
  // and NOT NULL.
  ColumnDefinition value{.name = "value", .number = 1};
  std::vector<CheckConstraint> checks;  // in order of name, which is the order of checking
};

using TypePtr = std::shared_ptr<const TypeDefinition>;

// The type that has the oid, or whose arrays do. Null if there is none.
TypePtr find_user_type(const Catalog& catalog, Oid oid);
// Knows the built-in types too.
std::optional<DeclaredType> type_with_oid(const Catalog& catalog, Oid oid);
// The enum or domain that must exist for as long as the column does, or zero.
Oid user_type_of(const ColumnDefinition& column);
// In order of oid.
std::vector<TypePtr> types_in(const Catalog& catalog, Oid database);
// As in pg_type.
std::string array_type_name(const TypeDefinition& type);

// Whether PostgreSQL has a built-in type of this name which AsofDB lacks.
bool is_unsupported_type(std::string_view name);

// The enums of a catalog apart from the rest, so that settings can hold on to them.
class CatalogEnums final : public EnumTypes {
 public:
  Found find_enum(Oid oid) const override;

  PersistentMap<Oid, TypePtr> by_oid;
};

}  // namespace asofdb
