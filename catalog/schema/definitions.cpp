#include "catalog/schema/definitions.h"

#include <algorithm>
#include <utility>

#include "common/error.h"

namespace asofdb {

Locale DatabaseDefinition::locale() const {
  if (icu_locale) return Locale::of_icu(*icu_locale);
  Locale locale = find_locale(lc_collate).value();
  if (lc_ctype != lc_collate) locale.ctype = find_locale(lc_ctype).value().ctype;
  return locale;
}

std::string_view kind_name(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::Role: return "role";
    case ObjectKind::Database: return "database";
    case ObjectKind::Schema: return "schema";
    case ObjectKind::Table:
    case ObjectKind::VirtualTable: return "table";
    case ObjectKind::View: return "view";
    case ObjectKind::Sequence: return "sequence";
    case ObjectKind::Type: return "type";
    case ObjectKind::Routine: return "function";
    case ObjectKind::Extension: return "extension";
    case ObjectKind::MaterializedView: return "materialized view";
  }
  ASOFDB_UNREACHABLE();
}

const DefiningQuery* defining_query(const CatalogObject& object) {
  if (object.kind != ObjectKind::MaterializedView) return object.as<ViewDefinition>();
  return &*object.as<TableDefinition>()->materialized;
}

DefiningQuery* defining_query(CatalogObject& object) {
  return const_cast<DefiningQuery*>(defining_query(std::as_const(object)));
}

DeclaredType DeclaredType::array_of() const {
  if (type.is_array) throw unsupported("an array of a domain over an array");
  return {type.array_of(), {domain.oid, domain.oid != 0}};
}

std::optional<size_t> RelationDefinition::find_column(std::string_view column_name) const {
  const auto found = std::ranges::find(columns, column_name, &ColumnDefinition::name);
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

size_t RelationDefinition::position_of(AttributeNumber number) const {
  const auto found = std::ranges::lower_bound(columns, number, {}, &ColumnDefinition::number);
  ASOFDB_CHECK(found != columns.end() && found->number == number);
  return found - columns.begin();
}

bool IndexDefinition::has_expressions() const {
  return !predicate.empty() || std::ranges::count(keys, 0, &IndexKey::column) > 0;
}

std::vector<Dependency> Policy::dependencies() const {
  std::vector<Dependency> all;
  if (using_condition) all = using_condition->dependencies;
  if (check_condition) {
    all.insert(all.end(), check_condition->dependencies.begin(),
               check_condition->dependencies.end());
  }
  return all;
}

const IndexDefinition* TableDefinition::primary_key() const {
  const auto found =
      std::ranges::find(indexes, KeyConstraint::PrimaryKey, &IndexDefinition::constraint);
  return found == indexes.end() ? nullptr : &*found;
}

const IndexDefinition* TableDefinition::find_index(Oid index) const {
  const auto found = std::ranges::find(indexes, index, &IndexDefinition::oid);
  return found == indexes.end() ? nullptr : &*found;
}

}  // namespace asofdb
