#include "catalog/context/catalog_context.h"
#include "catalog/schema/extensions.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"

namespace asofdb {
namespace {

// Below first_user_oid, which tells pg_dump that every database has it.
constexpr Oid plpgsql_oid = 13001;

bool is_installed(const FunctionContext& context, const BuiltInExtension& extension) {
  return extension.name == plpgsql_extension ||
         find_extension(context.catalog->catalog(), context.catalog->database(), extension.name);
}

void fill_extensions(const FunctionContext& context, SystemRows& rows) {
  const auto add = [&](Oid oid, std::string_view name, Oid owner, Oid schema) {
    rows.add_named({{"oid", oid},
                    {"extname", name},
                    {"extowner", owner},
                    {"extnamespace", schema},
                    {"extrelocatable", name != plpgsql_extension},
                    {"extversion", find_built_in_extension(name)->version}});
  };
  add(plpgsql_oid, plpgsql_extension, postgres_role_oid, pg_catalog_oid);
  for (const auto& each : extensions_in(context.catalog->catalog(), context.catalog->database())) {
    add(each->oid, each->name, each->owner, each->schema);
  }
}

void fill_available_extensions(const FunctionContext& context, SystemRows& rows) {
  for (const BuiltInExtension& each : built_in_extensions()) {
    rows.add({each.name, each.version, cell_if(is_installed(context, each), each.version),
              each.comment});
  }
}

void fill_extension_versions(const FunctionContext& context, SystemRows& rows) {
  for (const BuiltInExtension& each : built_in_extensions()) {
    rows.add_named({{"name", each.name},
                    {"version", each.version},
                    {"installed", is_installed(context, each)},
                    {"relocatable", each.name != plpgsql_extension},
                    {"comment", each.comment}});
  }
}

}  // namespace

void add_extension_catalogs(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {system_oid::pg_extension, "pg_extension",
       "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, "
       "extversion text, extconfig _oid, extcondition _text",
       fill_extensions},
      {12081, "pg_available_extensions",
       "name name, default_version text, installed_version text, comment text",
       fill_available_extensions},
      {12085, "pg_available_extension_versions",
       "name name, version text, installed bool, superuser bool=t, trusted bool=t, "
       "relocatable bool, schema name, requires _name, comment text",
       fill_extension_versions},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
