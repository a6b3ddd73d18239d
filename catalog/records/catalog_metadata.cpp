#include "catalog/records/catalog_metadata.h"

#include <algorithm>

#include "catalog/records/damaged_rows.h"
#include "catalog/records/initial_objects.h"
#include "catalog/records/object_codec.h"
#include "catalog/schema/bound_index.h"
#include "catalog/schema/routine_definition.h"

namespace asofdb {
namespace {

bool is_built_in(const CatalogObject& object) {
  return object.oid < first_user_oid &&
         (object.oid == pg_catalog_oid || object.oid == information_schema_oid ||
          object.as<RelationDefinition>());
}

// A checkpoint leaves the built-in objects out, so a record of one would be lost there.
void refuse_built_in(const ObjectPtr& object) {
  if (!object || !is_built_in(*object)) return;
  throw SqlError(SqlState::DataCorrupted, "a catalog record has the reserved id {}", object->oid);
}

// Locks keep these from happening under READ COMMITTED. A transaction with an older snapshot can
// miss what others have done since, and learns of it here.
SqlError catalog_conflict(const CatalogObject& object, std::string_view problem) {
  return SqlError(SqlState::SerializationFailure,
                  "could not serialize access due to concurrent catalog change")
      .with_detail(fmt::format("The {} \"{}\" {}.", kind_name(object.kind), object.name, problem));
}

bool has_taken_name(const Catalog& catalog, const CatalogObject& object) {
  switch (object.kind) {
    case ObjectKind::Role: return catalog.find_role(object.name) != nullptr;
    case ObjectKind::Database: return catalog.find_database(object.name) != nullptr;
    case ObjectKind::Schema: return catalog.find_schema(object.parent, object.name) != nullptr;
    case ObjectKind::Type: return catalog.find_type(object.parent, object.name) != nullptr;
    case ObjectKind::Routine:
      return std::ranges::count(catalog.find_routines(object.parent, object.name),
                                object.as<RoutineDefinition>()->input_types(),
                                &RoutineDefinition::input_types) > 0;
    default: break;
  }
  const auto* table = object.as<TableDefinition>();
  return catalog.is_name_taken(object.parent, object.name) ||
         (table && std::ranges::any_of(table->indexes, [&](const IndexDefinition& index) {
            return catalog.is_name_taken(object.parent, index.name);
          }));
}

void check_references(const Catalog& catalog, const CatalogObject& object) {
  if (is_built_in(object)) return;
  if (object.parent != 0 && !catalog.find(object.parent)) {
    throw catalog_conflict(object, "is in a schema or database that has been dropped");
  }
  if (object.kind != ObjectKind::Role && !catalog.find(object.owner)) {
    throw catalog_conflict(object, "belongs to a role that has been dropped");
  }
  for (const Dependency dependency : dependencies_of(object)) {
    if (dependency.object < first_user_oid || catalog.find_index(dependency.object)) continue;
    const RelationPtr used = catalog.find<RelationDefinition>(dependency.object);
    const auto is_the_column = [&](const ColumnDefinition& column) {
      return column.number == dependency.column;
    };
    if (!catalog.find(dependency.object) ||
        (used && dependency.column != 0 && std::ranges::none_of(used->columns, is_the_column))) {
      throw catalog_conflict(object, "depends on something that has been dropped");
    }
    if (const ObjectPtr needed = catalog.find(dependency.object);
        needed->is_temporary && !object.is_temporary) {
      throw SqlError(SqlState::InvalidObjectDefinition,
                     "permanent {} \"{}\" cannot depend on temporary {} \"{}\"",
                     kind_name(object.kind), object.name, kind_name(needed->kind), needed->name);
    }
  }
}

// Checks what relied on `old`, which `catalog` has dropped or replaced.
void check_dependents(const Catalog& catalog, const CatalogObject& old) {
  const auto check_each = [&](const std::vector<ObjectPtr>& objects) {
    for (const ObjectPtr& object : objects) check_references(catalog, *object);
  };
  const bool is_dropped = !catalog.find(old.oid);
  if (is_dropped) check_each(catalog.children(old.oid));
  // An altered object can break its dependents only if it is a relation, which can lose a column.
  if (is_dropped || old.as<RelationDefinition>()) check_each(catalog.dependents(old.oid));
  if (const auto* table = old.as<TableDefinition>()) {
    for (const IndexDefinition& index : table->indexes) {
      if (!catalog.find_index(index.oid)) check_each(catalog.dependents(index.oid));
    }
  }
}

class CatalogMetadata final : public Metadata {
 public:
  explicit CatalogMetadata(std::shared_ptr<const Catalog> catalog) : catalog_(std::move(catalog)) {}

  const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }

  std::shared_ptr<const Metadata> changed(std::span<const RecordChange> changes) const override {
    auto next = std::make_shared<Catalog>(*catalog_);
    for (const RecordChange& change : changes) {
      refuse_built_in(next->find(change.key));
      next->erase(change.key);
    }
    std::vector<ObjectPtr> added;
    for (const RecordChange& change : changes) {
      if (!change.contents) continue;
      const ObjectPtr& object = added.emplace_back(decode_object(change));
      refuse_built_in(object);
      if (has_taken_name(*next, *object))
        throw catalog_conflict(*object, "has a name that is taken");
      next->put(object);
    }
    for (const ObjectPtr& object : added) check_references(*next, *object);
    for (const RecordChange& change : changes) {
      if (const ObjectPtr old = catalog_->find(change.key)) check_dependents(*next, *old);
    }
    return std::make_shared<CatalogMetadata>(std::move(next));
  }

  std::vector<RecordChange> records() const override {
    std::vector<RecordChange> all;
    for (const auto& [oid, object] : catalog_->objects()) {
      if (!is_built_in(*object)) all.push_back(encode_object(*object));
    }
    return all;
  }

  IndexSpecs indexes_of(Oid storage_id) const override {
    const TablePtr table = catalog_->find_table_stored_as(storage_id);
    return table ? as_specs(bound_indexes(*catalog_, table)) : IndexSpecs();
  }

  std::vector<uint32_t> index_ids_of(Oid storage_id) const override {
    std::vector<uint32_t> ids;
    if (const TablePtr table = catalog_->find_table_stored_as(storage_id)) {
      for (const IndexDefinition& index : table->indexes) ids.push_back(index.oid);
    }
    return ids;
  }

  SqlError explain(const SqlError& error, const DamagedRows& rows) const override {
    return name_damaged_rows(*catalog_, error, rows);
  }

 private:
  std::shared_ptr<const Catalog> catalog_;
};

}  // namespace

bool goes_with_database(const Catalog& catalog, const CatalogObject& object) {
  return object.kind == ObjectKind::Schema && object.name == "public" &&
         catalog.find(object.parent)->owner == object.owner;
}

MetadataSeed catalog_seed(const VirtualTableRegistry& virtual_tables,
                          std::shared_ptr<IndexBinder> index_binder) {
  auto catalog = std::make_shared<Catalog>(std::move(index_binder));
  catalog->put(make_initial_schema(pg_catalog_oid, 0, "pg_catalog"));
  catalog->put(make_initial_schema(information_schema_oid, 0, "information_schema"));
  for (const RelationPtr& relation : virtual_tables.relations()) catalog->put(relation);
  return {std::make_shared<CatalogMetadata>(std::move(catalog)), first_records(), first_user_oid};
}

const std::shared_ptr<const Catalog>& catalog_of(const StoreState& state) {
  return static_cast<const CatalogMetadata&>(*state.metadata).catalog();
}

std::shared_ptr<const StoreState> with_catalog(const StoreState& state, Catalog catalog) {
  auto changed = std::make_shared<StoreState>(state);
  changed->metadata =
      std::make_shared<CatalogMetadata>(std::make_shared<Catalog>(std::move(catalog)));
  return changed;
}

}  // namespace asofdb
