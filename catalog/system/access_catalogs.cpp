#include <limits>

#include "catalog/access/passwords.h"
#include "catalog/access/privileges.h"
#include "catalog/context/catalog_context.h"
#include "catalog/system/acl_text.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"

// The catalogs of roles, databases and schemas.
namespace asofdb {
namespace {

void fill_schemas(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  for (const auto& schema : catalog.schemas(context.catalog->database())) {
    rows.add({schema->oid, schema->name, schema->owner, acl_cell(catalog, schema->acl)});
  }
}

// So that pg_dump does not take the system schemas' privileges for grants.
void fill_initial_privileges(const FunctionContext& context, SystemRows& rows) {
  const RowCell acl = acl_cell(context.catalog->catalog(), public_schema_acl(postgres_role_oid));
  for (const Oid schema : {pg_catalog_oid, information_schema_oid}) {
    rows.add({schema, system_oid::pg_namespace, 0, letter_cell('i'), acl});
  }
}

void fill_databases(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  for (const auto& database : catalog.databases()) {
    rows.add_named({{"oid", database->oid},
                    {"datname", database->name},
                    {"datdba", database->owner},
                    {"datcollate", database->lc_collate},
                    {"datctype", database->lc_ctype},
                    {"datlocprovider", letter_cell(database->icu_locale ? 'i' : 'c')},
                    {"daticulocale",
                     cell_if(database->icu_locale.has_value(), database->icu_locale.value_or(""))},
                    {"datistemplate", database->is_template},
                    {"datallowconn", database->allows_connections},
                    {"datconnlimit", database->connection_limit},
                    {"datacl", acl_cell(catalog, database->acl)}});
  }
}

void fill_roles(const FunctionContext& context, SystemRows& rows) {
  for (const auto& role : context.catalog->catalog().roles()) {
    rows.add({role->oid, role->name, role->is_superuser, role->inherits, role->can_create_roles,
              role->can_create_databases, role->can_login, role->can_replicate,
              role->bypasses_row_security, role->connection_limit,
              cell_if(has_password(*role), role->password_verifier),
              role->valid_until ? RowCell(*role->valid_until) : RowCell()});
  }
}

void fill_memberships(const FunctionContext& context, SystemRows& rows) {
  for (const auto& role : context.catalog->catalog().roles()) {
    for (const RoleMembership& membership : role->member_of) {
      rows.add({membership.role, role->oid, membership.grantor, membership.with_admin_option});
    }
  }
}

void fill_stored_settings(const FunctionContext& context, SystemRows& rows) {
  const auto add = [&](Oid database, Oid role, const std::map<std::string, std::string>& settings) {
    std::vector<RowCell> items;
    items.reserve(settings.size());
    for (const auto& [name, text] : settings) items.emplace_back(fmt::format("{}={}", name, text));
    if (!items.empty())
      rows.add({database, role, array_cell(Type(TypeId::Text).array_of(), items)});
  };
  const Catalog& catalog = context.catalog->catalog();
  for (const auto& database : catalog.databases()) add(database->oid, 0, database->settings);
  for (const auto& role : catalog.roles()) {
    add(0, role->oid, role->settings);
    for (const auto& [database, settings] : role->database_settings) {
      if (catalog.find(database)) add(database, role->oid, settings);
    }
  }
}

// These have no oids of their own, so they are numbered down from the greatest.
void fill_default_acls(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  Oid oid = std::numeric_limits<Oid>::max();
  const auto add = [&](Oid schema, const std::vector<DefaultAcl>& defaults) {
    for (const DefaultAcl& entry : defaults) {
      const char kind = entry.kind == ObjectKind::Schema     ? 'n'
                        : entry.kind == ObjectKind::Sequence ? 'S'
                        : entry.kind == ObjectKind::Type     ? 'T'
                        : entry.kind == ObjectKind::Routine  ? 'f'
                                                             : 'r';
      rows.add({oid--, entry.creator, schema, letter_cell(kind), acl_cell(catalog, entry.acl)});
    }
  };
  const auto database = catalog.find<DatabaseDefinition>(context.catalog->database());
  if (database) add(0, database->default_acls);
  for (const auto& schema : catalog.schemas(context.catalog->database())) {
    add(schema->oid, schema->default_acls);
  }
}

}  // namespace

void add_access_catalogs(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {system_oid::pg_namespace, "pg_namespace",
       "oid oid, nspname name, nspowner oid, nspacl _aclitem", fill_schemas},
      {system_oid::pg_database, "pg_database",
       "oid oid, datname name, datdba oid, encoding int4=6, datlocprovider char, "
       "datistemplate bool, datallowconn bool, datconnlimit int4, datfrozenxid xid, "
       "datminmxid xid, dattablespace oid=1663, datcollate text, datctype text, "
       "daticulocale text, datcollversion text, datacl _aclitem",
       fill_databases},
      {system_oid::pg_authid, "pg_authid",
       "oid oid, rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, "
       "rolcreatedb bool, rolcanlogin bool, rolreplication bool, rolbypassrls bool, "
       "rolconnlimit int4, rolpassword text, rolvaliduntil timestamptz",
       fill_roles, true},
      {1261, "pg_auth_members", "roleid oid, member oid, grantor oid, admin_option bool",
       fill_memberships},
      {2964, "pg_db_role_setting", "setdatabase oid, setrole oid, setconfig _text",
       fill_stored_settings},
      {826, "pg_default_acl",
       "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl _aclitem",
       fill_default_acls},
      {3394, "pg_init_privs",
       "objoid oid, classoid oid, objsubid int4, privtype char, initprivs _aclitem",
       fill_initial_privileges},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
