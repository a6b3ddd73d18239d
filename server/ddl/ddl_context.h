#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/access/privileges.h"
#include "catalog/schema/chosen_names.h"
#include "catalog/schema/copy_object.h"
#include "planner/binder/stored_sql.h"
#include "planner/binder/syntax.h"
#include "server/ddl/ddl.h"
#include "server/ddl/option_text.h"
#include "transaction/instance.h"

namespace asofdb {

// One DDL statement as it runs. Each lock and each `put` may replace the catalog, so nothing that
// `catalog` or `names` returns by reference is kept across them.
class Ddl {
 public:
  Ddl(Statement statement, DdlHost& host)
      : statement_(std::move(statement)), host_(host), transaction_(host.transaction()) {}

  DdlHost& host() const { return host_; }
  Transaction& transaction() const { return transaction_; }
  const Catalog& catalog() const { return *transaction_.catalog(); }
  const CatalogContext& names() const { return *transaction_.context(); }
  Oid role() const { return transaction_.session().role(); }
  Oid database() const { return transaction_.session().database(); }
  const pg::Node& tree() const { return statement_.tree(); }
  Statement part(const pg::Node& node) const { return statement_.part(node); }

  void notice(std::string message, SqlState state = SqlState::SuccessfulCompletion) const;
  // Throws the error, or with IF [NOT] EXISTS sends it as a notice.
  void fail_or_skip(bool skips, const SqlError& error) const;
  // Throws 25001.
  void require_own_transaction(std::string_view command) const;

  RelationName name_of(const pg::RangeVar& relation) const;
  // From the first `count` parts of a dotted name.
  RelationName name_of(const NodeList& parts, int count) const;
  Oid role_of(const pg::RoleSpec& role) const;
  // These throw 3F000 and 3D000.
  std::shared_ptr<const SchemaDefinition> schema_named(const std::string& name) const;
  std::shared_ptr<const DatabaseDefinition> database_named(const std::string& name) const;

  Task<void> lock(Oid object, LockMode mode = LockMode::Exclusive) const;
  // Keeps what stored SQL names from changing. False if the catalog changed during the wait, so
  // that the SQL must be bound again.
  Task<bool> lock_unchanged(const std::vector<Dependency>& dependencies) const;
  // Locks an object of the role's own, and returns it as it then is, or null if it has gone.
  Task<ObjectPtr> lock_owned(ObjectPtr object) const;
  // Null if the name means nothing.
  Task<RelationPtr> find_and_lock_owned(RelationName name) const;
  Task<std::optional<FoundIndex>> find_and_lock_index(RelationName name) const;
  // Null, after a notice, if it is missing and may be.
  Task<RelationPtr> lock_owned_relation(RelationName name, bool may_be_missing = false) const;

  // The schema that a new relation goes into, in which the role may create.
  Task<Oid> schema_for(const pg::RangeVar& relation, bool must_be_temporary = false) const;
  // Locks the name, and returns whether it is free.
  Task<bool> claim_name(Oid schema, std::string name) const;
  // Throws 42P07 if it is not.
  Task<void> claim_free_name(Oid schema, std::string name) const;
  // Gives a new object its oid, place, owner and privileges.
  void place(CatalogObject& object, Oid parent, std::string name) const;

  template <typename Definition>
  std::shared_ptr<Definition> copy_of(Oid oid) const {
    return std::make_shared<Definition>(*catalog().find<Definition>(oid));
  }
  TablePtr table(Oid oid) const { return catalog().find<TableDefinition>(oid); }
  void put(const ObjectPtr& object) const { transaction_.put(object); }

 private:
  Oid temporary_schema() const;

  Statement statement_;
  DdlHost& host_;
  Transaction& transaction_;
};

SqlError relation_exists(const std::string& name);
// Throws 42809.
void require_kind(const CatalogObject& object, ObjectKind kind);
// Throws 42809 unless it is a table or a materialized view.
void require_stored_rows(const CatalogObject& object);
// Throws 42703.
size_t column_position(const RelationDefinition& relation, const std::string& name);
// The kind that a statement's TABLE, VIEW, SCHEMA or the like stands for.
std::optional<ObjectKind> kind_of(pg::ObjectType type);
// "MATERIALIZED VIEW" and the like, for command tags and refusals.
std::string object_type_words(pg::ObjectType type);

std::string option_text(const pg::DefElem& option);
// Throws 22P02 or 22003.
int64_t option_integer(const pg::DefElem& option);
}  // namespace asofdb
