#include "catalog/information_schema/standard_view.h"

#include <algorithm>

#include "catalog/access/privileges.h"
#include "common/error.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

StandardRows::StandardRows(const RelationDefinition& view, const CatalogContext& context)
    : view_(view), context_(context), columns_(view.columns.size()) {}

std::string StandardRows::name_of(Oid object) const {
  const ObjectPtr found = catalog().find(object);
  return found ? found->name : "";
}

bool StandardRows::owns(const CatalogObject& object) const {
  return has_rights_of(catalog(), role(), object.owner);
}

std::vector<RelationPtr> StandardRows::visible_relations() const {
  using enum Privilege;
  std::vector<RelationPtr> relations = catalog().relations(database());
  std::erase_if(relations, [&](const RelationPtr& relation) {
    if (relation->is_temporary && relation->parent != context_.scope().temporary_schema)
      return true;
    const auto is_granted = [&](Privilege privilege) {
      return has_privilege(catalog(), role(), *relation, privilege);
    };
    constexpr Privilege any[] = {Select,   Insert,     Update,  Delete,
                                 Truncate, References, Trigger, Usage};
    return !owns(*relation) && std::ranges::none_of(any, is_granted);
  });
  return relations;
}

StandardRows& StandardRows::add() {
  for (size_t i = 0; i < columns_.size(); ++i)
    columns_[i].push_back(Value::null(view_.columns[i].type));
  return *this;
}

StandardRows& StandardRows::set(std::string_view column, std::string_view text) {
  Value& cell = columns_[view_.find_column(column).value()].back();
  ASOFDB_CHECK(cell.type().is_text_like());
  cell = Value::of_bytes(cell.type(), std::string(text));
  return *this;
}

StandardRows& StandardRows::set(std::string_view column, int64_t number) {
  Value& cell = columns_[view_.find_column(column).value()].back();
  cell = cell.type().is_integer() ? Value::of_integer(cell.type(), number)
                                  : Value::of_bytes(cell.type(), std::to_string(number));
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

Batch StandardRows::batch() const {
  Batch batch{.size = static_cast<uint32_t>(columns_.front().size())};
  for (size_t i = 0; i < columns_.size(); ++i) {
    batch.columns.push_back(vector_of(view_.columns[i].type, columns_[i]));
  }
  return batch;
}

}  // namespace asofdb
