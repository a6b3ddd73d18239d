#include <algorithm>
#include <set>

#include "catalog/access/passwords.h"
#include "common/types/text_form.h"
#include "pg_query.pb.h"
#include "protocol/scram.h"
#include "server/access/access_statements.h"
#include "server/access/membership.h"

namespace asofdb {

namespace {

using RoleOptions = google::protobuf::RepeatedPtrField<pg_query::Node>;

constexpr size_t max_password_bytes = 1024;

constexpr std::pair<std::string_view, bool RoleDefinition::*> role_switches[] = {
    {"superuser", &RoleDefinition::is_superuser},
    {"inherit", &RoleDefinition::inherits},
    {"createrole", &RoleDefinition::can_create_roles},
    {"createdb", &RoleDefinition::can_create_databases},
    {"canlogin", &RoleDefinition::can_login},
    {"isreplication", &RoleDefinition::can_replicate},
    {"bypassrls", &RoleDefinition::bypasses_row_security},
};

// Clients such as psql's \password send a verifier, so that the password never reaches the server.
std::string verifier_text(const std::string& password) {
  if (password.empty()) return std::string(locked_verifier);
  if (ScramVerifier::from_text(password)) return password;
  if (password.size() == 35 && password.starts_with("md5") &&
      password.find_first_not_of("0123456789abcdef", 3) == std::string::npos) {
    throw unsupported("an MD5 password hash").with_hint("Use SCRAM-SHA-256.");
  }
  if (password.size() > max_password_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded, "a password may have at most {} bytes",
                   max_password_bytes);
  }
  return ScramVerifier::of_password(password).to_text();
}

void apply_role_option(const pg_query::DefElem& option, const Settings& settings,
                       RoleDefinition& role) {
  const std::string& name = option.defname();
  for (const auto& [switch_name, field] : role_switches) {
    if (name == switch_name) role.*field = option.arg().boolean().boolval();
  }
  if (name == "password") {
    role.password_verifier = verifier_text(option.arg().string().sval());
  } else if (name == "validUntil") {
    role.valid_until =
        parse_value(option.arg().string().sval(), TypeId::TimestampTz, settings).as<int64_t>();
  } else if (name == "connectionlimit") {
    role.connection_limit = option.arg().integer().ival();
    if (role.connection_limit < -1) {
      throw SqlError(SqlState::InvalidParameterValue, "invalid connection limit: {}",
                     role.connection_limit);
    }
  }
}

// All but those about membership.
void apply_role_options(const AccessChange& change, const RoleOptions& options,
                        RoleDefinition& role) {
  SessionContext& session = change.session();
  const Settings settings =
      session.settings().current()->for_reading_times(session.transactions().start_time());
  std::set<std::string_view> seen;
  for (const pg_query::Node& node : options) {
    const pg_query::DefElem& option = node.def_elem();
    if (!seen.insert(option.defname()).second) {
      throw SqlError(SqlState::SyntaxError, "conflicting or redundant options")
          .at(option.location());
    }
    apply_role_option(option, settings, role);
  }
}

Task<void> apply_membership_options(const AccessChange& change, const RoleOptions& options,
                                    Oid role, bool adds) {
  for (const pg_query::Node& node : options) {
    const std::string& name = node.def_elem().defname();
    for (const pg_query::Node& item : node.def_elem().arg().list().items()) {
      const Oid other = change.role(item.role_spec())->oid;
      if (name == "addroleto") {
        co_await add_member(change, other, role, false);
      } else {
        co_await (adds ? add_member : remove_member)(change, role, other, name == "adminmembers");
      }
    }
  }
}

bool has_only_option(const RoleOptions& options, std::string_view name) {
  return options.size() == 1 && options[0].def_elem().defname() == name;
}

Task<void> claim_role_name(const AccessChange& change, std::string name) {
  if (name.starts_with("pg_")) {
    throw SqlError(SqlState::ReservedName, "role name \"{}\" is reserved", name);
  }
  co_await change.transaction().lock_name(0, name, change.session().lock_wait());
  if (change.catalog().find_role(name)) {
    throw SqlError(SqlState::DuplicateObject, "role \"{}\" already exists", name);
  }
}

bool is_own_role(const AccessChange& change, Oid role) {
  return role == change.actor() || role == change.session().settings().current()->session_user;
}

void require_nothing_depends_on(const Catalog& catalog, const RoleDefinition& role) {
  for (const ObjectPtr& object : catalog.dependents(role.oid)) {
    const bool is_owned = object->owner == role.oid;
    if (object->kind == ObjectKind::Role || (!is_owned && !grants_involve(*object, role.oid)) ||
        (object->kind == ObjectKind::Schema && object->is_temporary)) {
      continue;
    }
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "role \"{}\" cannot be dropped because some objects depend on it", role.name)
        .with_detail(fmt::format("{} {} {}", is_owned ? "owner of" : "privileges for",
                                 kind_name(object->kind), object->name))
        .with_hint("Use REASSIGN OWNED and DROP OWNED in each database first.");
  }
}

Task<void> drop_role(const AccessChange& change, std::shared_ptr<const RoleDefinition> role) {
  require_role_manager(change, *role, "drop");
  if (is_own_role(change, role->oid)) {
    throw SqlError(SqlState::ObjectInUse, "current user cannot be dropped");
  }
  if (role->oid < first_user_oid) {
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "cannot drop role {} because it is required by the database system", role->name);
  }
  co_await change.edit_role(role->oid);
  require_nothing_depends_on(change.catalog(), *role);
  for (const ObjectPtr& other : change.catalog().dependents(role->oid)) {
    if (other->kind != ObjectKind::Role) continue;
    co_await remove_member(change, role->oid, other->oid, false);
  }
  change.transaction().drop(role->oid);
}

}  // namespace

Task<Outcome> run_create_role(Invocation call) {
  const pg_query::CreateRoleStmt& create = call.statement.tree().create_role_stmt();
  const AccessChange change(call, "CREATE ROLE");
  const auto role = std::make_shared<RoleDefinition>();
  role->name = create.role();
  role->can_login = create.stmt_type() == pg_query::ROLESTMT_USER;
  apply_role_options(change, create.options(), *role);
  require_role_manager(change, *role, "create");
  co_await claim_role_name(change, role->name);
  role->oid = change.transaction().allocate_oid();
  change.transaction().put(role);
  co_await apply_membership_options(change, create.options(), role->oid, true);
  co_return Outcome{"CREATE ROLE"};
}

Task<Outcome> run_alter_role(Invocation call) {
  const pg_query::AlterRoleStmt& alter = call.statement.tree().alter_role_stmt();
  const AccessChange change(call, "ALTER ROLE");
  const std::shared_ptr<const RoleDefinition> named = change.role(alter.role());
  require_not_predefined(*named);
  if (has_only_option(alter.options(), "rolemembers")) {
    co_await apply_membership_options(change, alter.options(), named->oid, alter.action() > 0);
    co_return Outcome{"ALTER ROLE"};
  }
  const bool is_own_password =
      named->oid == change.actor() && has_only_option(alter.options(), "password");
  const auto check = [&](const RoleDefinition& role) {
    if (!is_own_password) require_role_manager(change, role, "alter");
  };
  check(*named);
  const std::shared_ptr<RoleDefinition> role = co_await change.edit_role(named->oid);
  check(*role);  // it may have gained powers during the wait
  apply_role_options(change, alter.options(), *role);
  check(*role);
  if (role->oid == postgres_role_oid && !role->is_superuser) {
    throw unsupported("taking SUPERUSER from the first role");
  }
  change.transaction().put(role);
  co_return Outcome{"ALTER ROLE"};
}

Task<Outcome> run_rename_role(Invocation call) {
  const pg_query::RenameStmt& rename = call.statement.tree().rename_stmt();
  const AccessChange change(call, "ALTER ROLE");
  const std::shared_ptr<const RoleDefinition> named = change.role(rename.subname());
  require_not_predefined(*named);
  if (is_own_role(change, named->oid)) {
    throw SqlError(SqlState::FeatureNotSupported, "session user cannot be renamed");
  }
  require_role_manager(change, *named, "rename");
  co_await claim_role_name(change, rename.newname());
  const std::shared_ptr<RoleDefinition> role = co_await change.edit_role(named->oid);
  role->name = rename.newname();
  change.transaction().put(role);
  co_return Outcome{"ALTER ROLE"};
}

Task<Outcome> run_drop_role(Invocation call) {
  const pg_query::DropRoleStmt& drop = call.statement.tree().drop_role_stmt();
  const AccessChange change(call, "DROP ROLE");
  require_role_manager(change, RoleDefinition(), "drop");
  for (const pg_query::Node& node : drop.roles()) {
    const std::string& name = node.role_spec().rolename();
    if (node.role_spec().roletype() != pg_query::ROLESPEC_CSTRING) {
      throw SqlError(SqlState::InvalidParameterValue,
                     "cannot use special role specifier in DROP ROLE");
    }
    if (drop.missing_ok() && !change.catalog().find_role(name)) {
      call.session.notify(Severity::Notice, {SqlState::SuccessfulCompletion,
                                             "role \"{}\" does not exist, skipping", name});
    } else {
      co_await drop_role(change, change.role(name));
    }
  }
  co_return Outcome{"DROP ROLE"};
}

}  // namespace asofdb
