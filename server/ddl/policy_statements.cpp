#include "server/ddl/policy_statements.h"

#include <algorithm>

#include "server/ddl/restoring.h"

namespace asofdb {
namespace {

Task<TablePtr> lock_table_of_policy(Ddl& ddl, RelationName name, bool may_be_missing = false) {
  const RelationPtr relation = co_await ddl.lock_owned_relation(std::move(name), may_be_missing);
  if (relation) require_kind(*relation, ObjectKind::Table);
  co_return object_cast<TableDefinition>(relation);
}

bool has_policy(const TableDefinition& table, const std::string& name) {
  return std::ranges::count(table.row_security.policies, name, &Policy::name) > 0;
}

SqlError no_such_policy(const TableDefinition& table, const std::string& name) {
  return {SqlState::UndefinedObject, "policy \"{}\" for table \"{}\" does not exist", name,
          table.name};
}

Policy policy_named(const TableDefinition& table, const std::string& name) {
  if (!has_policy(table, name)) throw no_such_policy(table, name);
  return *std::ranges::find(table.row_security.policies, name, &Policy::name);
}

void require_free_policy_name(const TableDefinition& table, const std::string& name) {
  if (!has_policy(table, name)) return;
  throw SqlError(SqlState::DuplicateObject, "policy \"{}\" for table \"{}\" already exists", name,
                 table.name);
}

// Adds the policy, or replaces the one with its oid.
void put_policy(Ddl& ddl, Oid oid, Policy policy) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  std::vector<Policy>& policies = table->row_security.policies;
  std::erase_if(policies, [&](const Policy& other) { return other.oid == policy.oid; });
  policies.push_back(std::move(policy));
  std::ranges::sort(policies, {}, &Policy::name);
  ddl.put(table);
}

PolicyCommand policy_command_named(const std::string& name) {
  using enum PolicyCommand;
  if (name == "select") return Select;
  if (name == "insert") return Insert;
  if (name == "update") return Update;
  return name == "delete" ? Delete : All;
}

// Keeps them from being dropped.
Task<std::vector<Oid>> lock_policy_roles(Ddl& ddl, const NodeList& written) {
  std::vector<Oid> roles;
  for (const pg::Node& node : written) {
    if (node.role_spec().roletype() == pg::ROLESPEC_PUBLIC) {
      if (written.size() > 1) {
        ddl.host().notify(NoticeLevel::Warning, {SqlState::InvalidParameterValue,
                                                 "ignoring specified roles other than PUBLIC"});
      }
      co_return std::vector{public_role_oid};
    }
    co_await ddl.lock(ddl.role_of(node.role_spec()), LockMode::Reference);
    roles.push_back(ddl.role_of(node.role_spec()));
  }
  co_return roles;
}

// Without a restrictive policy the others would show rows that it hid. So in a restore a condition
// that cannot be had gives way to one that no row passes.
StoredExpression store_condition(Ddl& ddl, const TableDefinition& table, const Policy& policy,
                                 const pg::Node& written) {
  try {
    return store_policy_condition(ddl.part(written), table, ddl.host().bind_context());
  } catch (const SqlError& error) {
    if (policy.is_permissive || !is_restoring(ddl)) throw;
    if (Cancellation* cancellation = ddl.host().lock_wait().cancellation) cancellation->check();
    warn_of_refusal(ddl,
                    fmt::format("restrictive policy \"{}\" for table \"{}\" passes no row: {}",
                                policy.name, table.name, error.message()),
                    "Its condition is false until ALTER POLICY gives it another.");
    return {"false"};
  }
}

// Binds it until everything that it names is locked, and so cannot have changed since.
Task<StoredExpression> store_and_lock_condition(Ddl& ddl, Oid table, const Policy& policy,
                                                const pg::Node& written) {
  while (true) {
    StoredExpression condition = store_condition(ddl, *ddl.table(table), policy, written);
    if (co_await ddl.lock_unchanged(condition.dependencies)) co_return condition;
  }
}

// What CREATE POLICY and ALTER POLICY have in common.
template <typename PolicyStatement>
Task<void> define_policy(Ddl& ddl, Oid table, Policy policy, const PolicyStatement& statement) {
  using enum PolicyCommand;
  if (statement.has_with_check() && (policy.command == Select || policy.command == Delete)) {
    throw SqlError(SqlState::SyntaxError, "WITH CHECK cannot be applied to SELECT or DELETE");
  }
  if (statement.has_qual() && policy.command == Insert) {
    throw SqlError(SqlState::SyntaxError, "only WITH CHECK expression allowed for INSERT");
  }
  if (!statement.roles().empty()) policy.roles = co_await lock_policy_roles(ddl, statement.roles());
  if (statement.has_qual()) {
    policy.using_condition =
        co_await store_and_lock_condition(ddl, table, policy, statement.qual());
  }
  if (statement.has_with_check()) {
    policy.check_condition =
        co_await store_and_lock_condition(ddl, table, policy, statement.with_check());
  }
  put_policy(ddl, table, std::move(policy));
}

}  // namespace

Task<void> create_policy(Ddl& ddl, const pg::CreatePolicyStmt& statement) {
  const TablePtr table = co_await lock_table_of_policy(ddl, ddl.name_of(statement.table()));
  require_free_policy_name(*table, statement.policy_name());
  Policy policy{ddl.transaction().allocate_oid(), statement.policy_name(),
                policy_command_named(statement.cmd_name()), statement.permissive()};
  co_await define_policy(ddl, table->oid, std::move(policy), statement);
}

Task<void> alter_policy(Ddl& ddl, const pg::AlterPolicyStmt& statement) {
  const TablePtr table = co_await lock_table_of_policy(ddl, ddl.name_of(statement.table()));
  co_await define_policy(ddl, table->oid, policy_named(*table, statement.policy_name()), statement);
}

Task<void> rename_policy(Ddl& ddl, const pg::RenameStmt& statement) {
  const TablePtr table = co_await lock_table_of_policy(ddl, ddl.name_of(statement.relation()));
  require_free_policy_name(*table, statement.newname());
  Policy policy = policy_named(*table, statement.subname());
  policy.name = statement.newname();
  put_policy(ddl, table->oid, std::move(policy));
}

Task<void> drop_policy(Ddl& ddl, const NodeList& name, bool may_be_missing) {
  const std::string& policy = string_of(*name.rbegin());
  const TablePtr found =
      co_await lock_table_of_policy(ddl, ddl.name_of(name, name.size() - 1), may_be_missing);
  if (!found) co_return;
  if (!has_policy(*found, policy)) {
    co_return ddl.fail_or_skip(may_be_missing, no_such_policy(*found, policy));
  }
  const auto table = ddl.copy_of<TableDefinition>(found->oid);
  std::erase_if(table->row_security.policies,
                [&](const Policy& each) { return each.name == policy; });
  ddl.put(table);
}

Task<void> comment_on_policy(Ddl& ddl, const NodeList& name, std::optional<std::string> text) {
  const TablePtr table = co_await lock_table_of_policy(ddl, ddl.name_of(name, name.size() - 1));
  Policy policy = policy_named(*table, string_of(*name.rbegin()));
  policy.comment = std::move(text);
  put_policy(ddl, table->oid, std::move(policy));
}

void switch_row_security(Ddl& ddl, Oid oid, pg::AlterTableType action) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  if (action == pg::AT_EnableRowSecurity || action == pg::AT_DisableRowSecurity) {
    table->row_security.is_enabled = action == pg::AT_EnableRowSecurity;
  } else {
    table->row_security.is_forced = action == pg::AT_ForceRowSecurity;
  }
  ddl.put(table);
}

void require_no_policy_on(const Catalog& catalog, Dependency column) {
  for (const ObjectPtr& object : catalog.dependents(column.object)) {
    const auto* table = object->as<TableDefinition>();
    if (!table) continue;
    for (const Policy& policy : table->row_security.policies) {
      if (std::ranges::count(policy.dependencies(), column) == 0) continue;
      throw SqlError(SqlState::FeatureNotSupported,
                     "cannot alter type of a column used in a policy definition")
          .with_detail(
              fmt::format("Policy \"{}\" on table \"{}\" reads it.", policy.name, table->name));
    }
  }
}

}  // namespace asofdb
