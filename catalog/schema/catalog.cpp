#include "catalog/schema/catalog.h"

#include "catalog/schema/virtual_table.h"

namespace asofdb {
namespace {

template <typename Definition, typename Predicate>
std::vector<std::shared_ptr<const Definition>> select_objects(const Catalog& catalog,
                                                              Predicate is_wanted) {
  std::vector<std::shared_ptr<const Definition>> selected;
  for (const auto& [oid, object] : catalog.objects()) {
    if (is_wanted(*object)) selected.push_back(std::static_pointer_cast<const Definition>(object));
  }
  return selected;
}

bool is_schema_of(const CatalogObject& object, Oid database) {
  return object.kind == ObjectKind::Schema && (object.parent == database || object.parent == 0);
}

}  // namespace

ObjectPtr Catalog::find(Oid oid) const {
  const auto found = objects_.find(oid);
  return found == objects_.end() ? nullptr : found->second;
}

ObjectPtr Catalog::find_named(NameSpace space, Oid parent, std::string_view name) const {
  const auto found = names_.find({space, parent, std::string(name)});
  return found == names_.end() ? nullptr : find(found->second);
}

std::shared_ptr<const RoleDefinition> Catalog::find_role(std::string_view name) const {
  return object_cast<RoleDefinition>(find_named(NameSpace::Role, 0, name));
}

std::shared_ptr<const DatabaseDefinition> Catalog::find_database(std::string_view name) const {
  return object_cast<DatabaseDefinition>(find_named(NameSpace::Database, 0, name));
}

std::shared_ptr<const SchemaDefinition> Catalog::find_schema(Oid database,
                                                             std::string_view name) const {
  const ObjectPtr own = find_named(NameSpace::Schema, database, name);
  return object_cast<SchemaDefinition>(own ? own : find_named(NameSpace::Schema, 0, name));
}

RelationPtr Catalog::find_relation(Oid schema, std::string_view name) const {
  return object_cast<RelationDefinition>(find_named(NameSpace::Relation, schema, name));
}

std::optional<FoundIndex> Catalog::find_index(Oid schema, std::string_view name) const {
  if (const TablePtr table =
          object_cast<TableDefinition>(find_named(NameSpace::Index, schema, name))) {
    for (const IndexDefinition& index : table->indexes) {
      if (index.name == name) return FoundIndex{table, &index};
    }
  }
  return std::nullopt;
}

std::optional<FoundIndex> Catalog::find_index(Oid index) const {
  const auto found = index_tables_.find(index);
  if (found == index_tables_.end()) return std::nullopt;
  const TablePtr table = find<TableDefinition>(found->second);
  return FoundIndex{table, table->find_index(index)};
}

bool Catalog::is_name_taken(Oid schema, std::string_view name) const {
  return find_named(NameSpace::Relation, schema, name) ||
         find_named(NameSpace::Index, schema, name);
}

std::vector<std::shared_ptr<const RoleDefinition>> Catalog::roles() const {
  return select_objects<RoleDefinition>(
      *this, [](const CatalogObject& object) { return object.kind == ObjectKind::Role; });
}

std::vector<std::shared_ptr<const DatabaseDefinition>> Catalog::databases() const {
  return select_objects<DatabaseDefinition>(
      *this, [](const CatalogObject& object) { return object.kind == ObjectKind::Database; });
}

std::vector<std::shared_ptr<const SchemaDefinition>> Catalog::schemas(Oid database) const {
  return select_objects<SchemaDefinition>(
      *this, [&](const CatalogObject& object) { return is_schema_of(object, database); });
}

std::vector<RelationPtr> Catalog::relations(Oid database) const {
  return select_objects<RelationDefinition>(*this, [&](const CatalogObject& object) {
    const ObjectPtr parent = find(object.parent);
    return parent && is_schema_of(*parent, database);
  });
}

std::vector<ObjectPtr> Catalog::children(Oid parent) const {
  return select_objects<CatalogObject>(
      *this, [&](const CatalogObject& object) { return object.parent == parent; });
}

std::vector<Catalog::ScopedName> Catalog::names_of(const CatalogObject& object) {
  const NameSpace space = object.kind == ObjectKind::Role       ? NameSpace::Role
                          : object.kind == ObjectKind::Database ? NameSpace::Database
                          : object.kind == ObjectKind::Schema   ? NameSpace::Schema
                                                                : NameSpace::Relation;
  std::vector<ScopedName> names = {{space, object.parent, object.name}};
  if (const auto* table = object.as<TableDefinition>()) {
    for (const IndexDefinition& index : table->indexes) {
      names.emplace_back(NameSpace::Index, object.parent, index.name);
    }
  }
  return names;
}

void Catalog::put(const ObjectPtr& object) {
  erase(object->oid);
  objects_[object->oid] = object;
  for (ScopedName& name : names_of(*object)) names_[std::move(name)] = object->oid;
  if (const auto* table = object->as<TableDefinition>()) {
    for (const IndexDefinition& index : table->indexes) index_tables_[index.oid] = table->oid;
  }
}

void Catalog::erase(Oid oid) {
  const ObjectPtr object = find(oid);
  if (!object) return;
  for (const ScopedName& name : names_of(*object)) {
    // Another object may have taken the name already, in the middle of a swap.
    const auto found = names_.find(name);
    if (found != names_.end() && found->second == oid) names_.erase(found);
  }
  if (const auto* table = object->as<TableDefinition>()) {
    for (const IndexDefinition& index : table->indexes) index_tables_.erase(index.oid);
  }
  objects_.erase(oid);
}

std::vector<Oid> owned_sequences(const Catalog& catalog, Dependency owner) {
  std::vector<Oid> owned;
  for (const auto& [oid, object] : catalog.objects()) {
    if (object->kind != ObjectKind::Sequence) continue;
    const Dependency by = object->as<SequenceDefinition>()->owned_by;
    if (by.object == owner.object && (owner.column == 0 || by.column == owner.column)) {
      owned.push_back(oid);
    }
  }
  return owned;
}

std::vector<Dependency> dependencies_of(const CatalogObject& object) {
  if (const auto* view = object.as<ViewDefinition>()) return view->dependencies;
  std::vector<Dependency> all;
  if (const auto* sequence = object.as<SequenceDefinition>()) {
    if (sequence->owned_by.object != 0) all.push_back(sequence->owned_by);
  }
  const auto* table = object.as<TableDefinition>();
  if (!table) return all;
  const auto add = [&](const StoredExpression& expression) {
    all.insert(all.end(), expression.dependencies.begin(), expression.dependencies.end());
  };
  for (const ColumnDefinition& column : table->columns) {
    if (column.default_value) add(*column.default_value);
  }
  for (const CheckConstraint& check : table->checks) add(check.condition);
  for (const ForeignKey& key : table->foreign_keys) {
    for (const AttributeNumber column : key.referenced_columns) {
      all.push_back({key.referenced_table, column});
    }
  }
  return all;
}

}  // namespace asofdb
