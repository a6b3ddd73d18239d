#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "catalog/schema/definitions.h"

namespace asofdb {

struct FoundIndex {
  TablePtr table;
  const IndexDefinition* index = nullptr;  // within `table`
};

// Every role, database, schema and relation at one moment. Immutable once shared, and then
// thread-safe. Look-ups return null for what does not exist, and lists are in order of oid.
class Catalog {
 public:
  ObjectPtr find(Oid oid) const;
  template <typename Definition>
  std::shared_ptr<const Definition> find(Oid oid) const {
    return object_cast<Definition>(find(oid));
  }

  std::shared_ptr<const RoleDefinition> find_role(std::string_view name) const;
  std::shared_ptr<const DatabaseDefinition> find_database(std::string_view name) const;
  std::shared_ptr<const SchemaDefinition> find_schema(Oid database, std::string_view name) const;
  RelationPtr find_relation(Oid schema, std::string_view name) const;
  std::optional<FoundIndex> find_index(Oid schema, std::string_view name) const;
  std::optional<FoundIndex> find_index(Oid index) const;
  // Whether a relation or an index has the name.
  bool is_name_taken(Oid schema, std::string_view name) const;

  const std::map<Oid, ObjectPtr>& objects() const { return objects_; }
  std::vector<std::shared_ptr<const RoleDefinition>> roles() const;
  std::vector<std::shared_ptr<const DatabaseDefinition>> databases() const;
  // With pg_catalog, information_schema and every session's temporary schema.
  std::vector<std::shared_ptr<const SchemaDefinition>> schemas(Oid database) const;
  // Of all those schemas.
  std::vector<RelationPtr> relations(Oid database) const;
  std::vector<ObjectPtr> children(Oid parent) const;

  // Adds the object, or replaces the one with its oid.
  void put(const ObjectPtr& object);
  void erase(Oid oid);

 private:
  enum class NameSpace : uint8_t { Role, Database, Schema, Relation, Index };
  using ScopedName = std::tuple<NameSpace, Oid, std::string>;

  static std::vector<ScopedName> names_of(const CatalogObject& object);
  ObjectPtr find_named(NameSpace space, Oid parent, std::string_view name) const;

  std::map<Oid, ObjectPtr> objects_;
  std::map<ScopedName, Oid> names_;  // an index's name leads to its table
  std::map<Oid, Oid> index_tables_;
};

// The sequences that are dropped with the table, or with one column of it.
std::vector<Oid> owned_sequences(const Catalog& catalog, Dependency owner);

// The objects and columns that must exist for as long as this object does, its parent aside.
std::vector<Dependency> dependencies_of(const CatalogObject& object);

}  // namespace asofdb
