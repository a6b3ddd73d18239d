#include "catalog/information_schema/standard_view.h"

#include <algorithm>

#include "catalog/access/column_privileges.h"

namespace asofdb {

StandardRows::StandardRows(const RelationDefinition& view, const CatalogContext& context)
    : view_(view), context_(context), rows_(view, std::vector<RowCell>(view.columns.size())) {}

std::string StandardRows::name_of(Oid object) const {
  const ObjectPtr found = catalog().find(object);
  return found ? found->name : "";
}

bool StandardRows::owns(const CatalogObject& object) const {
  return has_rights_of(catalog(), role(), object.owner);
}

std::vector<TypePtr> StandardRows::visible_domains() const {
  std::vector<TypePtr> types = types_in(catalog(), database());
  std::erase_if(types, [&](const TypePtr& type) {
    return !type->is_domain() ||
           !(owns(*type) || has_privilege(catalog(), role(), *type, Privilege::Usage));
  });
  return types;
}

std::vector<RelationPtr> StandardRows::visible_relations() const {
  using enum Privilege;
  std::vector<RelationPtr> relations = catalog().relations(database());
  std::erase_if(relations, [&](const RelationPtr& relation) {
    if (relation->kind == ObjectKind::MaterializedView) return true;  // the standard has none
    if (relation->is_temporary && relation->parent != context_.scope().temporary_schema)
      return true;
    const auto is_granted = [&](Privilege privilege) {
      return has_column_privileges(catalog(), role(), *relation, privilege);
    };
    constexpr Privilege any[] = {Select,   Insert,     Update,  Delete,
                                 Truncate, References, Trigger, Usage};
    return !owns(*relation) && std::ranges::none_of(any, is_granted);
  });
  return relations;
}

StandardRows& StandardRows::add() {
  rows_.add_named({});
  return *this;
}

StandardRows& StandardRows::set(std::string_view column, std::string_view text) {
  rows_.set(column, text);
  return *this;
}

StandardRows& StandardRows::set(std::string_view column, int64_t number) {
  const bool is_integer = view_.columns[view_.find_column(column).value()].type.is_integer();
  rows_.set(column, is_integer ? RowCell(number) : RowCell(std::to_string(number)));
  return *this;
}

StandardRows& StandardRows::set_yes_or_no(std::string_view column, bool value) {
  return set(column, value ? "YES" : "NO");
}

StandardRows& StandardRows::set_qualified(std::string_view prefix, Oid schema,
                                          std::string_view name) {
  const std::string stem(prefix);
  return set(stem + "_catalog", name_of(database()))
      .set(stem + "_schema", name_of(schema))
      .set(stem + "_name", name);
}

StandardRows& StandardRows::set_table(const RelationDefinition& relation) {
  return set_qualified("table", relation.parent, relation.name);
}

}  // namespace asofdb
