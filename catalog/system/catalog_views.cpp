#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_table.h"

// The views of pg_catalog that put its tables in a form for people.
namespace asofdb {
namespace {

constexpr std::string_view user_columns =
    "usename name, usesysid oid, usecreatedb bool, usesuper bool, userepl bool, "
    "usebypassrls bool, passwd text, valuntil timestamptz, useconfig _text";

std::string users_query(std::string_view source) {
  return fmt::format(
      "SELECT r.rolname, r.oid, r.rolcreatedb, r.rolsuper, r.rolreplication, r.rolbypassrls, "
      "r.rolpassword, r.rolvaliduntil, s.setconfig FROM pg_catalog.{} r "
      "LEFT JOIN pg_catalog.pg_db_role_setting s ON s.setrole = r.oid AND s.setdatabase = 0 WHERE "
      "r.rolcanlogin",
      source);
}

// `kinds` has a letter for each relkind.
std::string relations_query(std::string_view kinds, std::string_view more_columns,
                            std::string_view join = "") {
  return fmt::format(
      "SELECT n.nspname, c.relname, {} FROM pg_catalog.pg_class c "
      "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace {} WHERE c.relkind IN ('{}')",
      more_columns, join, fmt::join(kinds, "', '"));
}

void add_role_views(VirtualTableRegistry& registry) {
  const SystemViewShape shapes[] = {
      {12000, "pg_roles",
       "rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, "
       "rolcanlogin bool, rolreplication bool, rolconnlimit int4, rolpassword text, "
       "rolvaliduntil timestamptz, rolbypassrls bool, rolconfig _text, oid oid",
       "SELECT r.rolname, r.rolsuper, r.rolinherit, r.rolcreaterole, r.rolcreatedb, r.rolcanlogin, "
       "r.rolreplication, r.rolconnlimit, '********'::text, r.rolvaliduntil, r.rolbypassrls, "
       "s.setconfig, r.oid FROM pg_catalog.pg_authid r "
       "LEFT JOIN pg_catalog.pg_db_role_setting s ON s.setrole = r.oid AND s.setdatabase = 0"},
      {12005, "pg_shadow", user_columns, users_query("pg_authid"), true},
      {12014, "pg_user", user_columns, users_query("pg_roles")},
      {12010, "pg_group", "groname name, grosysid oid, grolist _oid",
       "SELECT r.rolname, r.oid, "
       "ARRAY(SELECT m.member FROM pg_catalog.pg_auth_members m WHERE m.roleid = r.oid) "
       "FROM pg_catalog.pg_authid r WHERE NOT r.rolcanlogin"},
  };
  for (const SystemViewShape& shape : shapes) add_system_view(registry, shape);
}

void add_relation_views(VirtualTableRegistry& registry) {
  const SystemViewShape shapes[] = {
      {12033, "pg_tables",
       "schemaname name, tablename name, tableowner name, tablespace name, hasindexes bool, "
       "hasrules bool, hastriggers bool, rowsecurity bool",
       relations_query("rp",
                       "pg_get_userbyid(c.relowner), NULL::name, c.relhasindex, c.relhasrules, "
                       "c.relhastriggers, c.relrowsecurity")},
      {12028, "pg_views", "schemaname name, viewname name, viewowner name, definition text",
       relations_query("v", "pg_get_userbyid(c.relowner), pg_get_viewdef(c.oid)")},
      {12038, "pg_matviews",
       "schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool, "
       "ispopulated bool, definition text",
       relations_query("m",
                       "pg_get_userbyid(c.relowner), NULL::name, c.relhasindex, c.relispopulated, "
                       "pg_get_viewdef(c.oid)")},
      {12043, "pg_indexes",
       "schemaname name, tablename name, indexname name, tablespace name, indexdef text",
       relations_query("rmp", "i.relname, NULL::name, pg_get_indexdef(i.oid)",
                       "JOIN pg_catalog.pg_index x ON x.indrelid = c.oid "
                       "JOIN pg_catalog.pg_class i ON i.oid = x.indexrelid")},
      {12048, "pg_sequences",
       "schemaname name, sequencename name, sequenceowner name, data_type regtype, "
       "start_value int8, min_value int8, max_value int8, increment_by int8, cycle bool, "
       "cache_size int8, last_value int8",
       relations_query("S",
                       "pg_get_userbyid(c.relowner), s.seqtypid::regtype, s.seqstart, s.seqmin, "
                       "s.seqmax, s.seqincrement, s.seqcycle, s.seqcache, "
                       "CASE WHEN has_sequence_privilege(c.oid, 'SELECT, USAGE') "
                       "THEN pg_sequence_last_value(c.oid) END",
                       "JOIN pg_catalog.pg_sequence s ON s.seqrelid = c.oid")},
  };
  for (const SystemViewShape& shape : shapes) add_system_view(registry, shape);
}

}  // namespace

void add_catalog_views(VirtualTableRegistry& registry) {
  add_role_views(registry);
  add_relation_views(registry);
}

}  // namespace asofdb
