#include "catalog/records/initial_objects.h"

#include "catalog/records/object_codec.h"
#include "catalog/schema/predefined_roles.h"

namespace asofdb {
namespace {

struct TemplateDatabase {
  Oid oid;
  Oid schema;
  std::string_view name;
  bool allows_connections;
  std::string_view comment;
};

constexpr TemplateDatabase template_databases[] = {
    {1, 2201, "template1", true, "default template for new databases"},
    {4, 2202, "template0", false, "unmodifiable empty database"}};

RecordChange template_record(const TemplateDatabase& given) {
  constexpr auto connect = static_cast<uint32_t>(Privilege::Connect);
  constexpr auto all = connect | static_cast<uint32_t>(Privilege::Create) |
                       static_cast<uint32_t>(Privilege::Temporary);
  DatabaseDefinition database;
  database.oid = given.oid;
  database.name = given.name;
  database.is_template = true;
  database.allows_connections = given.allows_connections;
  database.comment = given.comment;
  database.acl = {{public_role_oid, postgres_role_oid, connect},
                  {postgres_role_oid, postgres_role_oid, all}};
  return encode_object(database);
}

RecordChange predefined_role_record(Oid oid, std::string_view name) {
  using namespace predefined_role;
  RoleDefinition role;
  role.oid = oid;
  role.name = name;
  if (oid == monitor) {
    role.member_of = {{read_all_settings, postgres_role_oid},
                      {read_all_stats, postgres_role_oid},
                      {stat_scan_tables, postgres_role_oid}};
  }
  return encode_object(role);
}

}  // namespace

std::shared_ptr<SchemaDefinition> make_initial_schema(Oid oid, Oid database, std::string name) {
  constexpr auto usage = static_cast<uint32_t>(Privilege::Usage);
  constexpr auto create = static_cast<uint32_t>(Privilege::Create);
  auto schema = std::make_shared<SchemaDefinition>();
  schema->oid = oid;
  schema->parent = database;
  schema->name = std::move(name);
  schema->acl = {{postgres_role_oid, postgres_role_oid, usage | create},
                 {public_role_oid, postgres_role_oid, usage}};
  return schema;
}

std::shared_ptr<SchemaDefinition> make_public_schema(Oid oid, Oid database) {
  auto schema = make_initial_schema(oid, database, "public");
  schema->comment = "standard public schema";
  return schema;
}

std::vector<RecordChange> first_records() {
  RoleDefinition role;
  role.oid = postgres_role_oid;
  role.name = "postgres";
  role.is_superuser = role.can_create_roles = role.can_create_databases = true;
  role.can_login = role.can_replicate = role.bypasses_row_security = true;
  DatabaseDefinition database;
  database.oid = postgres_database_oid;
  database.name = "postgres";
  std::vector<RecordChange> records = missing_predefined_records(Catalog());
  records.insert(records.end(),
                 {encode_object(role), encode_object(database),
                  encode_object(*make_public_schema(public_schema_oid, postgres_database_oid))});
  return records;
}

std::vector<RecordChange> missing_predefined_records(const Catalog& catalog) {
  std::vector<RecordChange> records;
  for (const auto& [oid, name] : predefined_role::names) {
    if (!catalog.find(oid)) records.push_back(predefined_role_record(oid, name));
  }
  for (const TemplateDatabase& each : template_databases) {
    if (catalog.find(each.oid) || catalog.find_database(each.name)) continue;
    records.push_back(template_record(each));
    records.push_back(encode_object(*make_public_schema(each.schema, each.oid)));
  }
  return records;
}

}  // namespace asofdb
