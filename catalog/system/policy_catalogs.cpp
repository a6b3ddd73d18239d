#include "catalog/system/database_objects.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"

namespace asofdb {
namespace {

RowCell condition_cell(const std::optional<StoredExpression>& condition) {
  return condition ? RowCell(condition->sql) : RowCell();
}

void fill_policies(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    for (const Policy& policy : table->row_security.policies) {
      rows.add({policy.oid, policy.name, table->oid, letter_cell(static_cast<char>(policy.command)),
                policy.is_permissive,
                array_cell_of(Type(TypeId::ObjectId).array_of(), policy.roles),
                condition_cell(policy.using_condition), condition_cell(policy.check_condition)});
    }
  }
}

}  // namespace

void add_policy_catalogs(VirtualTableRegistry& registry) {
  add_system_table(registry,
                   {system_oid::pg_policy, "pg_policy",
                    "oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, "
                    "polroles _oid, polqual pg_node_tree, polwithcheck pg_node_tree",
                    fill_policies});
  add_system_view(
      registry,
      {12018, "pg_policies",
       "schemaname name, tablename name, policyname name, permissive text, roles _name, cmd text, "
       "qual text, with_check text",
       "SELECT n.nspname, c.relname, p.polname, "
       "CASE WHEN p.polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END, "
       "CASE WHEN p.polroles = '{0}' THEN '{public}'::name[] ELSE ARRAY(SELECT r.rolname "
       "FROM pg_catalog.pg_authid r WHERE r.oid = ANY (p.polroles) ORDER BY 1) END, "
       "CASE p.polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' "
       "WHEN 'd' THEN 'DELETE' ELSE 'ALL' END, "
       "pg_get_expr(p.polqual, c.oid), pg_get_expr(p.polwithcheck, c.oid) "
       "FROM pg_catalog.pg_policy p JOIN pg_catalog.pg_class c ON c.oid = p.polrelid "
       "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"});
}

}  // namespace asofdb
