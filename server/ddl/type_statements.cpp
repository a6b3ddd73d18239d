#include "server/ddl/type_statements.h"

#include "catalog/context/type_lookup.h"
#include "server/ddl/dependents.h"

namespace asofdb {
namespace {

SqlError type_exists(const std::string& name) {
  return {SqlState::DuplicateObject, "type \"{}\" already exists", name};
}

Task<void> claim_type_name(Ddl& ddl, Oid schema, std::string name) {
  co_await ddl.transaction().lock_name(schema, name, ddl.host().lock_wait());
  require_no_type_named(ddl.catalog(), schema, name);
  const RelationPtr relation = ddl.catalog().find_relation(schema, name);
  if (relation && relation->kind != ObjectKind::Sequence) throw type_exists(name);
}

Task<Oid> schema_for_type(Ddl& ddl, RelationName name) {
  pg::RangeVar written;
  written.set_schemaname(name.schema);
  written.set_relname(name.name);
  co_return co_await ddl.schema_for(written);
}

Task<void> put_type_at(Ddl& ddl, Oid oid, Oid schema, std::string name) {
  co_await claim_type_name(ddl, schema, name);
  const bool moves = ddl.catalog().find(oid)->parent != schema;
  const Renaming renaming{{oid}, name, moves ? ddl.catalog().find(schema)->name : ""};
  co_await rename_in_dependents(ddl, renaming);
  const auto type = ddl.copy_of<TypeDefinition>(oid);
  type->parent = schema;
  type->name = std::move(name);
  ddl.put(type);
}

}  // namespace

Task<std::shared_ptr<TypeDefinition>> begin_type(Ddl& ddl, const NodeList& written) {
  const RelationName name = ddl.name_of(written, written.size());
  const Oid schema = co_await schema_for_type(ddl, name);
  co_await claim_type_name(ddl, schema, name.name);
  auto type = std::make_shared<TypeDefinition>();
  // Another session may take the oid that the arrays need.
  do {
    ddl.place(*type, schema, name.name);
  } while (ddl.transaction().allocate_oid() != array_oid_of(type->oid));
  co_return type;
}

Task<TypePtr> lock_owned_type(Ddl& ddl, const NodeList& written, pg::ObjectType kind,
                              bool may_be_missing) {
  const RelationName name = ddl.name_of(written, written.size());
  if (!may_be_missing && !name.schema.empty()) ddl.schema_named(name.schema);
  while (const TypePtr type = find_named_type(ddl.names(), name)) {
    require_privilege(ddl.catalog(), ddl.role(), *ddl.catalog().find(type->parent),
                      Privilege::Usage);
    if (kind == pg::OBJECT_DOMAIN && !type->is_domain()) {
      throw SqlError(SqlState::WrongObjectType, "{} is not a domain", type->name);
    }
    if (co_await ddl.lock_owned(type) == type) co_return type;
  }
  if (Type::from_name(builtin_name(written))) {
    throw SqlError(SqlState::WrongObjectType, "{} is a built-in type", name.name);
  }
  ddl.fail_or_skip(may_be_missing,
                   {SqlState::UndefinedObject, "type \"{}\" does not exist", name.to_string()});
  co_return nullptr;
}

Task<void> rename_type(Ddl& ddl, const pg::RenameStmt& statement) {
  const TypePtr type =
      co_await lock_owned_type(ddl, statement.object().list().items(), statement.rename_type());
  require_privilege(ddl.catalog(), ddl.role(), *ddl.catalog().find(type->parent),
                    Privilege::Create);
  co_await put_type_at(ddl, type->oid, type->parent, statement.newname());
}

Task<void> move_type(Ddl& ddl, const pg::AlterObjectSchemaStmt& statement) {
  const TypePtr type =
      co_await lock_owned_type(ddl, statement.object().list().items(), statement.object_type());
  const RelationName target{statement.newschema(), type->name};
  const Oid schema = co_await schema_for_type(ddl, target);
  if (schema == type->parent) co_return;
  if (type->is_temporary || ddl.catalog().find(schema)->is_temporary) {
    throw unsupported("moving an object into or out of a temporary schema");
  }
  co_await put_type_at(ddl, type->oid, schema, type->name);
}

void require_type_usage(const Ddl& ddl, DeclaredType type) {
  if (const TypePtr named = find_user_type(ddl.catalog(), type.oid())) {
    require_privilege(ddl.catalog(), ddl.role(), *named, Privilege::Usage);
  }
}

Task<void> keep_named_type(Ddl& ddl, const pg::TypeName& name) {
  const TypePtr type = find_named_type(ddl.names(), ddl.name_of(name.names(), name.names_size()));
  for (Oid oid = type ? type->oid : 0; oid != 0;) {
    co_await ddl.lock(oid, LockMode::Reference);
    const TypePtr locked = ddl.catalog().find<TypeDefinition>(oid);
    oid = locked ? locked->value.domain.oid : 0;
  }
}

void require_no_type_named(const Catalog& catalog, Oid schema, const std::string& name) {
  if (catalog.find_type(schema, name)) throw type_exists(name);
}

}  // namespace asofdb
