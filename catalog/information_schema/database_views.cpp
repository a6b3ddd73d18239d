#include "catalog/access/column_privileges.h"
#include "catalog/information_schema/standard_view.h"

// Schemas, character sets, roles and privileges.
namespace asofdb {
namespace {

void fill_catalog_name(StandardRows& rows) {
  rows.add().set("catalog_name", rows.name_of(rows.database()));
}

void fill_schemata(StandardRows& rows) {
  for (const auto& schema : rows.catalog().schemas(rows.database())) {
    const auto may = [&](Privilege privilege) {
      return has_privilege(rows.catalog(), rows.role(), *schema, privilege);
    };
    if (!rows.owns(*schema) && !may(Privilege::Usage) && !may(Privilege::Create)) continue;
    fill_catalog_name(rows);
    rows.set("schema_name", schema->name).set("schema_owner", rows.name_of(schema->owner));
  }
}

void fill_character_sets(StandardRows& rows) {
  rows.add()
      .set("character_set_name", "UTF8")
      .set("character_repertoire", "UCS")
      .set("form_of_use", "UTF8")
      .set_qualified("default_collate", pg_catalog_oid, "ucs_basic");
}

void fill_collations(StandardRows& rows) {
  for (const CollationInfo& collation : all_collations()) {
    rows.add()
        .set_qualified("collation", pg_catalog_oid, collation.name)
        .set("pad_attribute", "NO PAD");
  }
}

void fill_enabled_roles(StandardRows& rows) {
  for (const auto& role : rows.catalog().roles()) {
    if (has_rights_of(rows.catalog(), rows.role(), role->oid))
      rows.add().set("role_name", role->name);
  }
}

// `column` is null for the grants on the relation itself.
void add_grants(StandardRows& rows, const RelationDefinition& relation,
                const ColumnDefinition* column, const AclEntry& entry) {
  using enum Privilege;
  constexpr std::pair<Privilege, std::string_view> names[] = {
      {Insert, "INSERT"},     {Select, "SELECT"},         {Update, "UPDATE"},  {Delete, "DELETE"},
      {Truncate, "TRUNCATE"}, {References, "REFERENCES"}, {Trigger, "TRIGGER"}};
  const bool is_public = entry.grantee == public_role_oid;
  const bool is_owner = !is_public && has_rights_of(rows.catalog(), entry.grantee, relation.owner);
  for (const auto& [privilege, name] : names) {
    if ((entry.privileges & privilege_bit(privilege)) == 0) continue;
    rows.add()
        .set("grantor", rows.name_of(entry.grantor))
        .set("grantee", is_public ? "PUBLIC" : rows.name_of(entry.grantee))
        .set_table(relation)
        .set("privilege_type", name)
        .set_yes_or_no("is_grantable",
                       is_owner || (entry.grant_options & privilege_bit(privilege)) != 0);
    column ? rows.set("column_name", column->name)
           : rows.set_yes_or_no("with_hierarchy", privilege == Select);
  }
}

// Whether it is by or to one of the role's own roles, or with `with_public` to PUBLIC.
bool concerns_role(const StandardRows& rows, const AclEntry& entry, bool with_public) {
  const auto is_enabled = [&](Oid role) {
    return role == public_role_oid ? with_public : has_rights_of(rows.catalog(), rows.role(), role);
  };
  return is_enabled(entry.grantor) || is_enabled(entry.grantee);
}

template <bool WithPublic>
void fill_table_grants(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    if (relation->kind == ObjectKind::Sequence) continue;
    for (const AclEntry& entry : effective_acl(*relation)) {
      if (concerns_role(rows, entry, WithPublic)) add_grants(rows, *relation, nullptr, entry);
    }
  }
}

template <bool WithPublic>
void fill_column_grants(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    if (relation->kind == ObjectKind::Sequence) continue;
    for (const ColumnDefinition& column : relation->columns) {
      std::vector<AclEntry> acl = effective_acl(*relation);
      for (const AclEntry& entry : column.acl) add_to_acl(acl, entry);
      for (AclEntry& entry : acl) {
        entry.privileges &= column_privilege_mask;
        if (concerns_role(rows, entry, WithPublic)) add_grants(rows, *relation, &column, entry);
      }
    }
  }
}

constexpr std::string_view column_grant_columns =
    "grantor grantee table_* column_name privilege_type:c is_grantable:c";
constexpr std::string_view table_grant_columns =
    "grantor grantee table_* privilege_type:c is_grantable:c with_hierarchy:c";

constexpr StandardView database_views[] = {
    {"information_schema_catalog_name", "catalog_name", fill_catalog_name},
    {"schemata", "catalog_name schema_name schema_owner default_character_set_* sql_path:c",
     fill_schemata},
    {"character_sets", "character_set_* character_repertoire form_of_use default_collate_*",
     fill_character_sets},
    {"collations", "collation_* pad_attribute:c", fill_collations},
    {"enabled_roles", "role_name", fill_enabled_roles},
    {"table_privileges", table_grant_columns, fill_table_grants<true>},
    {"role_table_grants", table_grant_columns, fill_table_grants<false>},
    {"domains",
     "domain_* data_type:c character_maximum_length:i character_octet_length:i character_set_* "
     "collation_* numeric_precision:i numeric_precision_radix:i numeric_scale:i "
     "datetime_precision:i interval_type:c interval_precision:i domain_default:c udt_* scope_* "
     "maximum_cardinality:i dtd_identifier",
     fill_domains},
    {"routines",
     "specific_* routine_* routine_type:c module_* udt_* data_type:c "
     "character_maximum_length:i character_octet_length:i character_set_* collation_* "
     "numeric_precision:i numeric_precision_radix:i numeric_scale:i datetime_precision:i "
     "interval_type:c interval_precision:i type_udt_* scope_* maximum_cardinality:i "
     "dtd_identifier routine_body:c routine_definition:c external_name:c external_language:c "
     "parameter_style:c is_deterministic:c sql_data_access:c is_null_call:c sql_path:c "
     "schema_level_routine:c max_dynamic_result_sets:i is_user_defined_cast:c "
     "is_implicitly_invocable:c security_type:c to_sql_specific_* as_locator:c created:t "
     "last_altered:t new_savepoint_level:c is_udt_dependent:c result_cast_from_data_type:c "
     "result_cast_as_locator:c result_cast_char_max_length:i result_cast_char_octet_length:i "
     "result_cast_char_set_* result_cast_collation_* result_cast_numeric_precision:i "
     "result_cast_numeric_precision_radix:i result_cast_numeric_scale:i "
     "result_cast_datetime_precision:i result_cast_interval_type:c "
     "result_cast_interval_precision:i result_cast_type_udt_* result_cast_scope_* "
     "result_cast_maximum_cardinality:i result_cast_dtd_identifier",
     fill_routines},
    {"parameters",
     "specific_* ordinal_position:i parameter_mode:c is_result:c as_locator:c parameter_name "
     "data_type:c character_maximum_length:i character_octet_length:i character_set_* "
     "collation_* numeric_precision:i numeric_precision_radix:i numeric_scale:i "
     "datetime_precision:i interval_type:c interval_precision:i udt_* scope_* "
     "maximum_cardinality:i dtd_identifier parameter_default:c",
     fill_parameters},
    {"column_privileges", column_grant_columns, fill_column_grants<true>},
    {"role_column_grants", column_grant_columns, fill_column_grants<false>},
};

}  // namespace

std::span<const StandardView> standard_database_views() {
  return database_views;
}

}  // namespace asofdb
