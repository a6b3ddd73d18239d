#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/schema/type_definition.h"
#include "server/ddl/ddl_context.h"

// The statements about enums and domains.
namespace asofdb {

// enums.cpp
Task<void> create_enum(Ddl& ddl, const pg::CreateEnumStmt& statement);
Task<void> alter_enum(Ddl& ddl, const pg::AlterEnumStmt& statement);

// domains.cpp
Task<void> create_domain(Ddl& ddl, const pg::CreateDomainStmt& statement);
Task<void> alter_domain(Ddl& ddl, const pg::AlterDomainStmt& statement);
Task<void> rename_domain_constraint(Ddl& ddl, const pg::RenameStmt& statement);
Task<void> comment_on_domain_constraint(Ddl& ddl, const NodeList& names,
                                        std::optional<std::string> text);

// type_statements.cpp: what both kinds have in common.
inline bool names_type(pg::ObjectType type) {
  return type == pg::OBJECT_TYPE || type == pg::OBJECT_DOMAIN;
}
// A type with its name and oids, not yet in the catalog.
Task<std::shared_ptr<TypeDefinition>> begin_type(Ddl& ddl, const NodeList& name);
// `kind` is the statement's word, of which DOMAIN admits no enum. Null, after a notice, if the type
// is missing and may be.
Task<TypePtr> lock_owned_type(Ddl& ddl, const NodeList& name, pg::ObjectType kind,
                              bool may_be_missing = false);
Task<void> rename_type(Ddl& ddl, const pg::RenameStmt& statement);
Task<void> move_type(Ddl& ddl, const pg::AlterObjectSchemaStmt& statement);

// For a column or a domain that is to have the type: requires USAGE.
void require_type_usage(const Ddl& ddl, DeclaredType type);
// Keeps the type of such a column from changing until the transaction ends.
Task<void> keep_named_type(Ddl& ddl, const pg::TypeName& name);
// Throws 42710 if a type has the name. In PostgreSQL a relation's name is also that of a type.
void require_no_type_named(const Catalog& catalog, Oid schema, const std::string& name);

}  // namespace asofdb
