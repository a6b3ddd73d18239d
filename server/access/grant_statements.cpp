#include <algorithm>
#include <bit>
#include <iterator>

#include "catalog/access/column_privileges.h"
#include "catalog/context/type_lookup.h"
#include "pg_query.pb.h"
#include "planner/binder/routines.h"
#include "planner/binder/syntax.h"
#include "server/access/access_change.h"
#include "server/access/access_statements.h"
#include "server/access/acl_edit.h"
#include "server/commands/planning.h"

namespace asofdb {

namespace {

using pg_query::GrantStmt;

constexpr auto privilege_not_revoked = static_cast<SqlState>(pack_sql_state("01006"));
constexpr auto privilege_not_granted = static_cast<SqlState>(pack_sql_state("01007"));

constexpr std::pair<std::string_view, Privilege> privilege_names[] = {
    {"select", Privilege::Select},       {"insert", Privilege::Insert},
    {"update", Privilege::Update},       {"delete", Privilege::Delete},
    {"truncate", Privilege::Truncate},   {"references", Privilege::References},
    {"trigger", Privilege::Trigger},     {"usage", Privilege::Usage},
    {"create", Privilege::Create},       {"temp", Privilege::Temporary},
    {"temporary", Privilege::Temporary}, {"connect", Privilege::Connect},
    {"execute", Privilege::Execute},
};

ObjectKind granted_kind(const GrantStmt& grant) {
  switch (grant.objtype()) {
    case pg_query::OBJECT_TABLE: return ObjectKind::Table;
    case pg_query::OBJECT_SEQUENCE: return ObjectKind::Sequence;
    case pg_query::OBJECT_FUNCTION:
    case pg_query::OBJECT_PROCEDURE:
    case pg_query::OBJECT_ROUTINE: return ObjectKind::Routine;
    case pg_query::OBJECT_SCHEMA: return ObjectKind::Schema;
    case pg_query::OBJECT_DATABASE: return ObjectKind::Database;
    case pg_query::OBJECT_TYPE:
    case pg_query::OBJECT_DOMAIN: return ObjectKind::Type;
    default:
      throw unsupported(
          "a privilege on anything but a database, schema, table, view, sequence, type or routine");
  }
}

uint32_t privilege_named(const std::string& name, uint32_t allowed, std::string_view target) {
  const auto* known =
      std::ranges::find_if(privilege_names, [&](const auto& entry) { return entry.first == name; });
  if (known == std::end(privilege_names)) {
    throw SqlError(SqlState::SyntaxError, "unrecognized privilege type \"{}\"", name);
  }
  if ((privilege_bit(known->second) & allowed) != 0) return privilege_bit(known->second);
  throw SqlError(SqlState::InvalidGrantOperation, "invalid privilege type {} for {}", name, target);
}

// What a statement names for one access list.
struct NamedPrivileges {
  std::string column;  // empty for the object's own list
  uint32_t mask = 0;
  bool is_all = false;
};

// The object's own come first, even if there are none.
std::vector<NamedPrivileges> named_privileges(const GrantStmt& grant, ObjectKind kind) {
  if (grant.privileges().empty()) return {{"", all_privileges(kind), true}};
  std::vector<NamedPrivileges> named(1);
  for (const pg_query::Node& node : grant.privileges()) {
    const std::string& name = node.access_priv().priv_name();
    if (node.access_priv().cols().empty()) {
      named[0].mask |= privilege_named(name, all_privileges(kind), kind_name(kind));
    } else if ((all_privileges(kind) & privilege_bit(Privilege::Insert)) == 0) {
      throw SqlError(SqlState::InvalidGrantOperation,
                     "column privileges are only valid for relations");
    }
    for (const pg_query::Node& column : node.access_priv().cols()) {
      const uint32_t mask = name.empty() ? column_privilege_mask
                                         : privilege_named(name, column_privilege_mask, "column");
      named.push_back({column.string().sval(), mask, name.empty()});
    }
  }
  return named;
}

size_t granted_column(const CatalogObject& relation, const std::string& name) {
  if (const auto position = relation.as<RelationDefinition>()->find_column(name)) return *position;
  throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name,
                 relation.name);
}

// Without its privileges and grantor, which depend on the object.
Task<AclChange> requested_change(const AccessChange& change, const GrantStmt& grant) {
  if (grant.has_grantor() && change.role(grant.grantor())->oid != change.actor()) {
    throw SqlError(SqlState::FeatureNotSupported, "grantor must be current user");
  }
  AclChange request{grant.is_grant(), grant.grant_option(),
                    grant.behavior() == pg_query::DROP_CASCADE};
  for (const pg_query::Node& node : grant.grantees()) {
    const Oid grantee = request.grantees.emplace_back(change.grantee(node.role_spec()));
    if (grantee == public_role_oid && grant.is_grant() && grant.grant_option()) {
      throw SqlError(SqlState::InvalidGrantOperation, "grant options can only be granted to roles");
    }
    co_await change.keep_role(grantee);
  }
  co_return request;
}

ObjectPtr named_relation(const AccessChange& change, const pg_query::RangeVar& name,
                         ObjectKind kind) {
  const RelationPtr relation = change.names().relation(written_name(change.session(), name));
  require_schema_usage(change.catalog(), change.actor(), *relation);
  if (kind == ObjectKind::Sequence && relation->kind != kind) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a sequence", relation->name);
  }
  return relation;
}

ObjectPtr granted_type(const AccessChange& change, const NodeList& parts, const GrantStmt& grant) {
  const TypePtr type = find_named_type(
      change.names(),
      {parts.size() > 1 ? string_of(parts[parts.size() - 2]) : "", string_of(*parts.rbegin())});
  if (!type && Type::from_name(builtin_name(parts)))
    throw unsupported("a privilege on a built-in type");
  if (!type)
    throw SqlError(SqlState::UndefinedObject, "type \"{}\" does not exist", dotted_name(parts));
  require_privilege(change.catalog(), change.actor(), *change.catalog().find(type->parent),
                    Privilege::Usage);
  if (grant.objtype() == pg_query::OBJECT_DOMAIN && !type->is_domain()) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a domain", type->name);
  }
  return type;
}

// Nothing for ROUTINE, which is either.
std::optional<bool> is_on_procedures(const GrantStmt& grant) {
  if (grant.objtype() == pg_query::OBJECT_ROUTINE) return std::nullopt;
  return grant.objtype() == pg_query::OBJECT_PROCEDURE;
}

// Whether ALL ... IN SCHEMA includes the object.
bool is_among_all(const CatalogObject& object, const GrantStmt& grant) {
  const ObjectKind kind = granted_kind(grant);
  if (kind == ObjectKind::Table) {
    return object.as<RelationDefinition>() && object.kind != ObjectKind::Sequence;
  }
  const auto* routine = object.as<RoutineDefinition>();
  return object.kind == kind && (!routine || is_on_procedures(grant).value_or(
                                                 routine->is_procedure) == routine->is_procedure);
}

std::vector<ObjectPtr> granted_objects(const AccessChange& change, const GrantStmt& grant) {
  const ObjectKind kind = granted_kind(grant);
  std::vector<ObjectPtr> objects;
  for (const pg_query::Node& node : grant.objects()) {
    if (node.has_range_var()) {
      objects.push_back(named_relation(change, node.range_var(), kind));
    } else if (kind == ObjectKind::Type) {
      objects.push_back(granted_type(change, node.list().items(), grant));
    } else if (node.has_object_with_args()) {
      objects.push_back(
          resolve_routine(change.names(), node.object_with_args(), is_on_procedures(grant)));
    } else if (kind == ObjectKind::Database) {
      objects.push_back(change.database(node.string().sval()));
    } else if (kind == ObjectKind::Schema) {
      objects.push_back(change.schema(node.string().sval()));
    } else {
      const auto schema = change.schema(node.string().sval());
      require_privilege(change.catalog(), change.actor(), *schema, Privilege::Usage);
      for (const ObjectPtr& child : change.catalog().children(schema->oid)) {
        if (is_among_all(*child, grant)) objects.push_back(child);
      }
    }
  }
  return objects;
}

// Sets the grantor to whichever of the actor's roles may pass on the most, and keeps only that.
void choose_grantor(const AccessChange& change, const CatalogObject& object,
                    const std::string& column, AclChange& request) {
  std::vector<AclEntry> acl = effective_acl(object);
  if (!column.empty()) {
    const size_t position = granted_column(object, column);
    std::ranges::copy(object.as<RelationDefinition>()->columns[position].acl,
                      std::back_inserter(acl));
  }
  request.grantor = object.owner;
  if (has_rights_of(change.catalog(), change.actor(), object.owner)) return;
  const uint32_t wanted = std::exchange(request.privileges, 0);
  bool has_any_privilege = false;
  for (const Oid role : inherited_roles(change.catalog(), change.actor())) {
    uint32_t options = 0;
    for (const AclEntry& entry : acl) {
      if (entry.grantee == role) options |= entry.grant_options & wanted;
      if (entry.grantee == role || entry.grantee == public_role_oid) has_any_privilege = true;
    }
    if (std::popcount(options) <= std::popcount(request.privileges)) continue;
    request.grantor = role;
    request.privileges = options;
  }
  if (!has_any_privilege) throw permission_denied(object);
}

// What is revoked on a relation is revoked on its columns too.
void apply_to_object(CatalogObject& object, const std::string& column, const AclChange& request) {
  if (column.empty()) {
    object.acl = effective_acl(object);
    apply_acl_change(*object.acl, request, object.owner);
  }
  auto* relation = dynamic_cast<RelationDefinition*>(&object);
  if (!relation) return;
  for (ColumnDefinition& each : relation->columns) {
    if (each.name == column || (column.empty() && !request.is_grant && !each.acl.empty())) {
      apply_acl_change(each.acl, request, object.owner, effective_acl(object));
    }
  }
}

Task<void> change_privileges(const AccessChange& change, const GrantStmt& grant, ObjectPtr named,
                             NamedPrivileges wanted, AclChange request) {
  request.privileges = wanted.mask;
  choose_grantor(change, *named, wanted.column, request);
  if (request.privileges != 0) {
    const std::shared_ptr<CatalogObject> object = co_await change.edit(named->oid);
    choose_grantor(change, *object, wanted.column,
                   request);  // the wait may have changed the answer
    apply_to_object(*object, wanted.column, request);
    change.transaction().put(object);
  }
  if (request.privileges == wanted.mask || (request.privileges != 0 && wanted.is_all)) co_return;
  change.session().notify(
      Severity::Warning, {grant.is_grant() ? privilege_not_granted : privilege_not_revoked,
                          "{} privileges {} for \"{}\"", request.privileges == 0 ? "no" : "not all",
                          grant.is_grant() ? "were granted" : "could be revoked", named->name});
}

// A database's defaults replace the built-in ones, and a schema's add to them.
void change_default_acl(CatalogObject& holder, ObjectKind kind, const AclChange& request) {
  std::vector<DefaultAcl>& defaults = *default_acls_of(holder);
  const std::vector<AclEntry> built_in = holder.kind == ObjectKind::Database
                                             ? default_acl(kind, request.grantor)
                                             : std::vector<AclEntry>();
  auto entry = std::ranges::find_if(defaults, [&](const DefaultAcl& candidate) {
    return candidate.creator == request.grantor && candidate.kind == kind;
  });
  if (entry == defaults.end()) entry = defaults.insert(entry, {request.grantor, kind, built_in});
  apply_acl_change(entry->acl, request, request.grantor);
  const auto is_same = [](const AclEntry& a, const AclEntry& b) {
    return a.grantee == b.grantee && a.privileges == b.privileges &&
           a.grant_options == b.grant_options;
  };
  if (std::ranges::equal(entry->acl, built_in, is_same)) defaults.erase(entry);
}

}  // namespace

Task<Outcome> run_grant(Invocation call) {
  const GrantStmt& grant = call.statement.tree().grant_stmt();
  const std::string tag = grant.is_grant() ? "GRANT" : "REVOKE";
  const AccessChange change(call, tag);
  const std::vector<ObjectPtr> objects = granted_objects(change, grant);
  const AclChange request = co_await requested_change(change, grant);
  for (const ObjectPtr& object : objects) {
    for (const NamedPrivileges& wanted : named_privileges(grant, object->kind)) {
      if (wanted.mask != 0) co_await change_privileges(change, grant, object, wanted, request);
    }
  }
  co_return Outcome{tag};
}

Task<Outcome> run_alter_default_privileges(Invocation call) {
  const auto& alter = call.statement.tree().alter_default_privileges_stmt();
  const AccessChange change(call, "ALTER DEFAULT PRIVILEGES");
  const ObjectKind kind = granted_kind(alter.action());
  std::vector<Oid> creators;
  std::vector<Oid> holders;
  for (const pg_query::Node& option : alter.options()) {
    for (const pg_query::Node& item : option.def_elem().arg().list().items()) {
      item.has_role_spec() ? creators.push_back(change.role(item.role_spec())->oid)
                           : holders.push_back(change.schema(item.string().sval())->oid);
    }
  }
  if (kind == ObjectKind::Schema && !holders.empty()) {
    throw SqlError(SqlState::InvalidGrantOperation,
                   "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS");
  }
  if (creators.empty()) creators.push_back(change.actor());
  if (holders.empty()) holders.push_back(change.names().database());

  AclChange request = co_await requested_change(change, alter.action());
  const std::vector<NamedPrivileges> named = named_privileges(alter.action(), kind);
  if (named.size() > 1) {
    throw SqlError(SqlState::InvalidGrantOperation, "default privileges cannot be set for columns");
  }
  request.privileges = named[0].mask;
  for (const Oid creator : creators) {
    require_can_act_as(change.catalog(), change.actor(), creator);
    co_await change.keep_role(request.grantor = creator);
    for (const Oid holder : holders) {
      const std::shared_ptr<CatalogObject> object = co_await change.edit(holder);
      change_default_acl(*object, kind, request);
      change.transaction().put(object);
    }
  }
  co_return Outcome{"ALTER DEFAULT PRIVILEGES"};
}

}  // namespace asofdb
