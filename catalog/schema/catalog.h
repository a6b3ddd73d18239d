#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "catalog/schema/definitions.h"
#include "common/persistent_map.h"

namespace asofdb {

class CatalogEnums;
class EnumTypes;
class IndexBinder;
struct RoutineDefinition;
struct TypeDefinition;
class PartitionMap;
struct PartitionTree;

// What has been worked out from a catalog about its partitioned tables. A copy starts empty.
struct PartitionMemo {
  PartitionMemo() = default;
  PartitionMemo(const PartitionMemo& /*other*/) {}
  PartitionMemo& operator=(const PartitionMemo& other) {
    if (this != &other) clear();
    return *this;
  }

  void clear() {
    maps.clear();
    trees.clear();
  }

  std::mutex mutex;
  std::map<Oid, std::shared_ptr<const PartitionMap>> maps;
  std::map<Oid, std::shared_ptr<const PartitionTree>> trees;
};

struct FoundIndex {
  TablePtr table;
  const IndexDefinition* index = nullptr;  // within `table`
};

// Every role, database, schema and relation at one moment. Immutable once shared, and then
// thread-safe. Look-ups return null for what does not exist, and lists are in order of oid.
//
// Copies share structure, so a copy takes constant time. Every question has an index: its cost
// follows the size of its answer, and only the logarithm of the number of objects.
class Catalog {
 public:
  // Without a binder, no index may have expressions.
  explicit Catalog(std::shared_ptr<IndexBinder> index_binder = nullptr)
      : index_binder_(std::move(index_binder)) {}

  IndexBinder& index_binder() const { return *index_binder_; }
  PartitionMemo& partition_memo() const { return partition_memo_; }

  ObjectPtr find(Oid oid) const;
  template <typename Definition>
  std::shared_ptr<const Definition> find(Oid oid) const {
    return object_cast<Definition>(find(oid));
  }

  std::shared_ptr<const RoleDefinition> find_role(std::string_view name) const;
  std::shared_ptr<const DatabaseDefinition> find_database(std::string_view name) const;
  std::shared_ptr<const SchemaDefinition> find_schema(Oid database, std::string_view name) const;
  RelationPtr find_relation(Oid schema, std::string_view name) const;
  std::shared_ptr<const TypeDefinition> find_type(Oid schema, std::string_view name) const;
  // Every overload.
  std::vector<std::shared_ptr<const RoutineDefinition>> find_routines(Oid schema,
                                                                      std::string_view name) const;
  // In any schema of any database.
  bool has_routine_named(std::string_view name) const;
  std::optional<FoundIndex> find_index(Oid schema, std::string_view name) const;
  std::optional<FoundIndex> find_index(Oid index) const;
  // The table that has this index, constraint or policy.
  TablePtr find_table_with(Oid part) const;
  std::shared_ptr<const TypeDefinition> find_domain_with(Oid check) const;
  TablePtr find_table_stored_as(Oid storage_id) const;
  // Whether a relation or an index has the name.
  bool is_name_taken(Oid schema, std::string_view name) const;

  const PersistentMap<Oid, ObjectPtr>& objects() const { return objects_; }
  std::vector<std::shared_ptr<const RoleDefinition>> roles() const;
  std::vector<std::shared_ptr<const DatabaseDefinition>> databases() const;
  // With pg_catalog, information_schema and every session's temporary schema.
  std::vector<std::shared_ptr<const SchemaDefinition>> schemas(Oid database) const;
  // Of all those schemas.
  std::vector<RelationPtr> relations(Oid database) const;
  std::vector<ObjectPtr> children(Oid parent) const;
  // What depends on an object, on a column of it or on an index. For a role, that is what it owns,
  // what names it in an access list or a policy, and its members.
  std::vector<ObjectPtr> dependents(Oid used) const;

  // The objects that only one of the two has, or that are not the very same in both. It is quick if
  // they are a few changes away from a common ancestor.
  std::vector<Oid> differences(const Catalog& other) const;
  // For Settings. Null if there are none, and another only when an enum has changed.
  std::shared_ptr<const EnumTypes> enums() const;
  // The sum of definition_bytes over what users have created.
  size_t user_bytes() const { return user_bytes_; }

  // Adds the object, or replaces the one with its oid.
  void put(const ObjectPtr& object);
  void erase(Oid oid);

 private:
  enum class NameSpace : uint8_t { Role, Database, Schema, Relation, Index, Type };
  using ScopedName = std::tuple<NameSpace, Oid, std::string>;

  using ChildKey = std::tuple<Oid, ObjectKind, Oid>;  // parent, kind, child

  static std::vector<ScopedName> names_of(const CatalogObject& object);
  // A null definition removes it.
  void set_enum(Oid oid, const ObjectPtr& definition);
  ObjectPtr find_named(NameSpace space, Oid parent, std::string_view name) const;
  template <typename Definition>
  std::vector<std::shared_ptr<const Definition>> children_of_kind(Oid parent,
                                                                  ObjectKind kind) const;

  PersistentMap<Oid, ObjectPtr> objects_;
  PersistentMap<ScopedName, Oid> names_;  // an index's name leads to its table
  PersistentMap<std::tuple<std::string, Oid, Oid>, std::monostate> routines_;  // name, schema, oid
  PersistentMap<Oid, Oid> part_tables_;
  PersistentMap<Oid, Oid> stored_tables_;  // by storage id
  PersistentMap<ChildKey, std::monostate> children_;
  PersistentMap<std::pair<Oid, Oid>, std::monostate> uses_;  // used, dependent
  std::shared_ptr<const CatalogEnums> enums_;
  size_t user_bytes_ = 0;
  std::shared_ptr<IndexBinder> index_binder_;
  mutable PartitionMemo partition_memo_;
};

// The sequences that are dropped with the table, or with one column of it.
std::vector<Oid> owned_sequences(const Catalog& catalog, Dependency owner);

// The objects and columns that must exist for as long as this object does, its parent aside.
std::vector<Dependency> dependencies_of(const CatalogObject& object);

}  // namespace asofdb
