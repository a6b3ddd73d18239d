#pragma once

#include "catalog/access/privileges.h"
#include "server/session/session_context.h"

namespace pg_query {
class RoleSpec;
}

namespace asofdb {

// One statement's work on roles or privileges, in the session's transaction.
class AccessChange {
 public:
  // Takes the snapshot. Throws 25006 in a read-only transaction, naming the command.
  AccessChange(Invocation call, std::string_view command);

  SessionContext& session() const { return session_; }
  Transaction& transaction() const { return transaction_; }
  // These two change with each lock and each change, so keep no reference into them.
  const Catalog& catalog() const { return *transaction_.catalog(); }
  const CatalogContext& names() const { return *transaction_.context(); }
  Oid actor() const { return actor_; }

  // These throw 42704 if there is no such role. Only the last takes PUBLIC.
  std::shared_ptr<const RoleDefinition> role(std::string_view name) const;
  std::shared_ptr<const RoleDefinition> role(const pg_query::RoleSpec& written) const;
  Oid grantee(const pg_query::RoleSpec& written) const;

  // These throw 3D000 and 3F000.
  std::shared_ptr<const DatabaseDefinition> database(std::string_view name) const;
  std::shared_ptr<const SchemaDefinition> schema(std::string_view name) const;

  // Keeps the role, unless it is PUBLIC, from being dropped.
  Task<void> keep_role(Oid role) const;
  // Locks the object and returns a copy of it, to change and give to `Transaction::put`.
  Task<std::shared_ptr<CatalogObject>> edit(Oid object) const;
  Task<std::shared_ptr<RoleDefinition>> edit_role(Oid role) const;

  // The current database's schemas, relations and extensions, and every database.
  std::vector<ObjectPtr> reachable_objects() const;

 private:
  SessionContext& session_;
  Transaction& transaction_;
  Oid actor_;
};

// Null for an object that is neither a database nor a schema.
std::vector<DefaultAcl>* default_acls_of(CatalogObject& object);
const std::vector<DefaultAcl>* default_acls_of(const CatalogObject& object);

// Whether its access lists, its policies or the defaults that it holds, name the role.
bool grants_involve(const CatalogObject& object, Oid role);

}  // namespace asofdb
