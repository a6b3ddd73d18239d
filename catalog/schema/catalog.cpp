#include "catalog/schema/catalog.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "catalog/schema/definition_bytes.h"
#include "catalog/schema/routine_definition.h"
#include "catalog/schema/type_definition.h"
#include "catalog/schema/virtual_table.h"

namespace asofdb {
namespace {

using ObjectNode = PersistentMap<Oid, ObjectPtr>::Node;

// The oids of a table's indexes, constraints and policies, or of a domain's checks.
std::vector<Oid> parts_of(const CatalogObject& object) {
  std::vector<Oid> parts;
  if (const auto* domain = object.as<TypeDefinition>()) {
    for (const CheckConstraint& check : domain->checks) parts.push_back(check.oid);
  }
  const auto* table = object.as<TableDefinition>();
  if (!table) return parts;
  for (const IndexDefinition& index : table->indexes) {
    parts.push_back(index.oid);
    if (index.constraint != KeyConstraint::None) parts.push_back(index.constraint_oid);
  }
  for (const CheckConstraint& check : table->checks) parts.push_back(check.oid);
  for (const ForeignKey& key : table->foreign_keys) parts.push_back(key.oid);
  for (const Policy& policy : table->row_security.policies) parts.push_back(policy.oid);
  return parts;
}

void add_roles_in(const std::vector<AclEntry>& acl, std::set<Oid>& roles) {
  for (const AclEntry& entry : acl) roles.insert({entry.grantee, entry.grantor});
}

void add_roles_in(const std::vector<DefaultAcl>& defaults, std::set<Oid>& roles) {
  for (const DefaultAcl& each : defaults) {
    roles.insert(each.creator);
    add_roles_in(each.acl, roles);
  }
}

// Everything among whose dependents the object is listed.
std::set<Oid> used_by(const CatalogObject& object) {
  std::set<Oid> used;
  for (const Dependency dependency : dependencies_of(object)) used.insert(dependency.object);
  if (object.acl) add_roles_in(*object.acl, used);
  if (const auto* relation = object.as<RelationDefinition>()) {
    for (const ColumnDefinition& column : relation->columns) add_roles_in(column.acl, used);
  }
  if (const auto* role = object.as<RoleDefinition>()) {
    for (const RoleMembership& membership : role->member_of) used.insert(membership.role);
  } else {
    used.insert(object.owner);
  }
  if (const auto* table = object.as<TableDefinition>()) {
    for (const ForeignKey& key : table->foreign_keys) used.insert(key.referenced_index);
    for (const Policy& policy : table->row_security.policies) {
      used.insert(policy.roles.begin(), policy.roles.end());
    }
  } else if (const auto* schema = object.as<SchemaDefinition>()) {
    add_roles_in(schema->default_acls, used);
  } else if (const auto* database = object.as<DatabaseDefinition>()) {
    add_roles_in(database->default_acls, used);
  }
  used.erase(0);
  return used;
}

bool is_enum(const CatalogObject& object) {
  return object.kind == ObjectKind::Type && !object.as<TypeDefinition>()->is_domain();
}

size_t user_bytes_of(const CatalogObject& object) {
  return object.oid < first_user_oid ? 0 : definition_bytes(object);
}

template <typename Pointer>
std::vector<Pointer> in_oid_order(std::vector<Pointer> objects) {
  std::ranges::sort(objects, {}, &CatalogObject::oid);
  return objects;
}

bool has_subtree(const ObjectNode* tree, const ObjectNode& subtree) {
  while (tree != nullptr && tree != &subtree && !tree->is_leaf()) {
    const auto after = std::ranges::upper_bound(tree->children, subtree.least_key(), {},
                                                [](const auto& child) { return child.first; });
    tree = after == tree->children.begin() ? nullptr : std::prev(after)->second.get();
  }
  return tree == &subtree;
}

// Adds the objects under `node` that `other` lacks or has in another version.
void add_unshared(const ObjectNode* node, const Catalog& other, std::set<Oid>& oids) {
  if (node == nullptr || has_subtree(other.objects().root().get(), *node)) return;
  for (const auto& [oid, object] : node->entries) {
    if (other.find(oid) != object) oids.insert(oid);
  }
  for (const auto& [least, child] : node->children) add_unshared(child.get(), other, oids);
}

}  // namespace

ObjectPtr Catalog::find(Oid oid) const {
  const ObjectPtr* found = objects_.find(oid);
  return found ? *found : nullptr;
}

ObjectPtr Catalog::find_named(NameSpace space, Oid parent, std::string_view name) const {
  const Oid* found = names_.find({space, parent, std::string(name)});
  return found ? find(*found) : nullptr;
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

TypePtr Catalog::find_type(Oid schema, std::string_view name) const {
  return object_cast<TypeDefinition>(find_named(NameSpace::Type, schema, name));
}

std::vector<RoutinePtr> Catalog::find_routines(Oid schema, std::string_view name) const {
  std::vector<RoutinePtr> found;
  for (auto entry = routines_.lower_bound({std::string(name), schema, 0}); entry != routines_.end();
       ++entry) {
    const auto& [its_name, its_schema, oid] = entry->first;
    if (its_name != name || its_schema != schema) break;
    found.push_back(find<RoutineDefinition>(oid));
  }
  return found;
}

bool Catalog::has_routine_named(std::string_view name) const {
  if (routines_.empty()) return false;
  const auto first = routines_.lower_bound({std::string(name), 0, 0});
  return first != routines_.end() && std::get<0>(first->first) == name;
}

std::shared_ptr<const EnumTypes> Catalog::enums() const {
  return enums_;
}

void Catalog::set_enum(Oid oid, const ObjectPtr& definition) {
  const auto changed =
      enums_ ? std::make_shared<CatalogEnums>(*enums_) : std::make_shared<CatalogEnums>();
  if (definition) {
    changed->by_oid.put(oid, object_cast<TypeDefinition>(definition));
  } else {
    changed->by_oid.erase(oid);
  }
  enums_ = changed->by_oid.empty() ? nullptr : changed;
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
  const TablePtr table = find_table_with(index);
  const IndexDefinition* found = table ? table->find_index(index) : nullptr;
  return found ? std::optional(FoundIndex{table, found}) : std::nullopt;
}

TablePtr Catalog::find_table_stored_as(Oid storage_id) const {
  const Oid* table = stored_tables_.find(storage_id);
  return table ? find<TableDefinition>(*table) : nullptr;
}

TablePtr Catalog::find_table_with(Oid part) const {
  const Oid* table = part_tables_.find(part);
  return table ? find<TableDefinition>(*table) : nullptr;
}

TypePtr Catalog::find_domain_with(Oid check) const {
  const Oid* domain = part_tables_.find(check);
  return domain ? find<TypeDefinition>(*domain) : nullptr;
}

bool Catalog::is_name_taken(Oid schema, std::string_view name) const {
  return find_named(NameSpace::Relation, schema, name) ||
         find_named(NameSpace::Index, schema, name);
}

template <typename Definition>
std::vector<std::shared_ptr<const Definition>> Catalog::children_of_kind(Oid parent,
                                                                         ObjectKind kind) const {
  std::vector<std::shared_ptr<const Definition>> found;
  for (auto entry = children_.lower_bound({parent, kind, 0}); entry != children_.end(); ++entry) {
    const auto& [its_parent, its_kind, child] = entry->first;
    if (its_parent != parent || its_kind != kind) break;
    found.push_back(std::static_pointer_cast<const Definition>(find(child)));
  }
  return found;
}

std::vector<std::shared_ptr<const RoleDefinition>> Catalog::roles() const {
  return children_of_kind<RoleDefinition>(0, ObjectKind::Role);
}

std::vector<std::shared_ptr<const DatabaseDefinition>> Catalog::databases() const {
  return children_of_kind<DatabaseDefinition>(0, ObjectKind::Database);
}

std::vector<std::shared_ptr<const SchemaDefinition>> Catalog::schemas(Oid database) const {
  auto all = children_of_kind<SchemaDefinition>(0, ObjectKind::Schema);
  if (database == 0) return all;
  std::ranges::move(children_of_kind<SchemaDefinition>(database, ObjectKind::Schema),
                    std::back_inserter(all));
  return in_oid_order(std::move(all));
}

std::vector<RelationPtr> Catalog::relations(Oid database) const {
  std::vector<RelationPtr> all;
  for (const auto& schema : schemas(database)) {
    for (const ObjectPtr& child : children(schema->oid)) {
      if (RelationPtr relation = object_cast<RelationDefinition>(child))
        all.push_back(std::move(relation));
    }
  }
  return in_oid_order(std::move(all));
}

std::vector<ObjectPtr> Catalog::children(Oid parent) const {
  std::vector<ObjectPtr> found;
  for (auto entry = children_.lower_bound({parent, ObjectKind{}, 0});
       entry != children_.end() && std::get<0>(entry->first) == parent; ++entry) {
    found.push_back(find(std::get<2>(entry->first)));
  }
  return in_oid_order(std::move(found));
}

std::vector<ObjectPtr> Catalog::dependents(Oid used) const {
  std::vector<ObjectPtr> found;
  for (auto use = uses_.lower_bound({used, 0}); use != uses_.end() && use->first.first == used;
       ++use) {
    found.push_back(find(use->first.second));
  }
  return found;
}

std::vector<Oid> Catalog::differences(const Catalog& other) const {
  std::set<Oid> oids;
  add_unshared(objects_.root().get(), other, oids);
  add_unshared(other.objects_.root().get(), *this, oids);
  return {oids.begin(), oids.end()};
}

std::vector<Catalog::ScopedName> Catalog::names_of(const CatalogObject& object) {
  if (object.kind == ObjectKind::Routine) return {};
  const NameSpace space = object.kind == ObjectKind::Role       ? NameSpace::Role
                          : object.kind == ObjectKind::Database ? NameSpace::Database
                          : object.kind == ObjectKind::Schema   ? NameSpace::Schema
                          : object.kind == ObjectKind::Type     ? NameSpace::Type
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
  const Oid oid = object->oid;
  erase(oid);
  objects_.put(oid, object);
  for (ScopedName& name : names_of(*object)) names_.put(std::move(name), oid);
  for (const Oid part : parts_of(*object)) part_tables_.put(part, oid);
  if (const auto* table = object->as<TableDefinition>()) stored_tables_.put(table->storage_id, oid);
  if (object->kind == ObjectKind::Routine) routines_.put({object->name, object->parent, oid}, {});
  children_.put({object->parent, object->kind, oid}, {});
  for (const Oid used : used_by(*object)) uses_.put({used, oid}, {});
  user_bytes_ += user_bytes_of(*object);
  if (is_enum(*object)) set_enum(oid, object);
}

void Catalog::erase(Oid oid) {
  partition_memo_.clear();
  const ObjectPtr object = find(oid);
  if (!object) return;
  for (const ScopedName& name : names_of(*object)) {
    // Another object may have taken the name already, in the middle of a swap.
    const Oid* holder = names_.find(name);
    if (holder && *holder == oid) names_.erase(name);
  }
  for (const Oid part : parts_of(*object)) part_tables_.erase(part);
  if (const auto* table = object->as<TableDefinition>()) stored_tables_.erase(table->storage_id);
  if (object->kind == ObjectKind::Routine) routines_.erase({object->name, object->parent, oid});
  children_.erase({object->parent, object->kind, oid});
  for (const Oid used : used_by(*object)) uses_.erase({used, oid});
  user_bytes_ -= user_bytes_of(*object);
  if (is_enum(*object)) set_enum(oid, nullptr);
  objects_.erase(oid);
}

std::vector<Oid> owned_sequences(const Catalog& catalog, Dependency owner) {
  std::vector<Oid> owned;
  for (const ObjectPtr& object : catalog.dependents(owner.object)) {
    if (object->kind != ObjectKind::Sequence) continue;
    const Dependency by = object->as<SequenceDefinition>()->owned_by;
    if (by.object == owner.object && (owner.column == 0 || by.column == owner.column)) {
      owned.push_back(object->oid);
    }
  }
  return owned;
}

std::vector<Dependency> dependencies_of(const CatalogObject& object) {
  if (const auto* extension = object.as<ExtensionDefinition>()) return {{extension->schema}};
  if (const auto* routine = object.as<RoutineDefinition>()) return routine->dependencies();
  std::vector<Dependency> all;
  const auto add = [&](const std::vector<Dependency>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  const auto add_column = [&](const ColumnDefinition& column) {
    if (const Oid type = user_type_of(column); type != 0) all.push_back({type});
    if (column.default_value) add(column.default_value->dependencies);
  };
  if (const auto* type = object.as<TypeDefinition>()) {
    add_column(type->value);
    for (const CheckConstraint& check : type->checks) add(check.condition.dependencies);
  }
  if (const auto* relation = object.as<RelationDefinition>())
    std::ranges::for_each(relation->columns, add_column);
  if (const DefiningQuery* query = defining_query(object)) {
    add(query->dependencies);
    return all;
  }
  if (const auto* sequence = object.as<SequenceDefinition>()) {
    if (sequence->owned_by.object != 0) all.push_back(sequence->owned_by);
  }
  const auto* table = object.as<TableDefinition>();
  if (!table) return all;
  if (table->history_of != 0) all.push_back({table->history_of});
  if (table->partition_of) all.push_back({table->partition_of->table});
  for (const CheckConstraint& check : table->checks) add(check.condition.dependencies);
  for (const IndexDefinition& index : table->indexes) add(index.dependencies);
  for (const Policy& policy : table->row_security.policies) {
    std::ranges::copy(policy.dependencies(), std::back_inserter(all));
  }
  for (const ForeignKey& key : table->foreign_keys) {
    for (const AttributeNumber column : key.referenced_columns) {
      all.push_back({key.referenced_table, column});
    }
  }
  return all;
}

}  // namespace asofdb
