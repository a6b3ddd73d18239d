#include "catalog/records/object_codec.h"
#include "catalog/records/objects.pb.h"
#include "catalog/schema/routine_definition.h"
#include "catalog/schema/type_definition.h"
#include "catalog/schema/virtual_table.h"
#include "storage/part/value_codec.h"
#include "storage/records/records.pb.h"
#include "storage/records/type_codec.h"

namespace asofdb {
namespace {

void encode_acl(const std::vector<AclEntry>& acl, stored::Acl& target) {
  for (const AclEntry& entry : acl) {
    stored::AclEntry& encoded = *target.add_entries();
    encoded.set_grantee(entry.grantee);
    encoded.set_grantor(entry.grantor);
    encoded.set_privileges(entry.privileges);
    encoded.set_grant_options(entry.grant_options);
  }
}

void encode_default_acls(const std::vector<DefaultAcl>& acls,
                         google::protobuf::RepeatedPtrField<stored::DefaultAcl>& target) {
  for (const DefaultAcl& acl : acls) {
    stored::DefaultAcl& encoded = *target.Add();
    encoded.set_creator(acl.creator);
    if (acl.kind == ObjectKind::Sequence) encoded.set_kind(stored::DefaultAcl::SEQUENCE);
    if (acl.kind == ObjectKind::Schema) encoded.set_kind(stored::DefaultAcl::SCHEMA);
    if (acl.kind == ObjectKind::Type) encoded.set_kind(stored::DefaultAcl::TYPE);
    if (acl.kind == ObjectKind::Routine) encoded.set_kind(stored::DefaultAcl::ROUTINE);
    encode_acl(acl.acl, *encoded.mutable_acl());
  }
}

void encode_dependency(Dependency dependency, stored::Dependency& target) {
  target.set_object(dependency.object);
  target.set_column(dependency.column);
}

void encode_expression(const StoredExpression& expression, stored::Expression& target) {
  target.set_sql(expression.sql);
  for (const Dependency used : expression.dependencies) {
    encode_dependency(used, *target.add_dependencies());
  }
}

void encode_role(const RoleDefinition& role, stored::Role& target) {
  target.set_is_superuser(role.is_superuser);
  target.set_inherits(role.inherits);
  target.set_can_create_roles(role.can_create_roles);
  target.set_can_create_databases(role.can_create_databases);
  target.set_can_login(role.can_login);
  target.set_can_replicate(role.can_replicate);
  target.set_bypasses_row_security(role.bypasses_row_security);
  target.set_connection_limit(role.connection_limit);
  target.set_password_verifier(role.password_verifier);
  if (role.valid_until) target.set_valid_until(*role.valid_until);
  for (const RoleMembership& membership : role.member_of) {
    stored::Role::Membership& encoded = *target.add_member_of();
    encoded.set_role(membership.role);
    encoded.set_grantor(membership.grantor);
    encoded.set_with_admin_option(membership.with_admin_option);
  }
  for (const auto& [name, value] : role.settings) (*target.mutable_settings())[name] = value;
  for (const auto& [database, settings] : role.database_settings) {
    (*target.mutable_database_settings())[database].mutable_values()->insert(settings.begin(),
                                                                             settings.end());
  }
}

void encode_database(const DatabaseDefinition& database, stored::Database& target) {
  if (database.lc_collate != c_locale) target.set_lc_collate(database.lc_collate);
  if (database.lc_ctype != c_locale) target.set_lc_ctype(database.lc_ctype);
  if (database.icu_locale) target.set_icu_locale(*database.icu_locale);
  target.set_allows_connections(database.allows_connections);
  target.set_is_template(database.is_template);
  target.set_connection_limit(database.connection_limit);
  for (const auto& [name, value] : database.settings) (*target.mutable_settings())[name] = value;
  encode_default_acls(database.default_acls, *target.mutable_default_acls());
}

std::string serialized_type(Type type) {
  stored::Type encoded;
  encode_type(type, encoded);
  return encoded.SerializeAsString();
}

void encode_attribute(const ColumnDefinition& column, stored::Attribute& target) {
  target.set_name(column.name);
  target.set_type(serialized_type(column.type));
  target.set_number(column.number);
  target.set_not_null(column.not_null);
  if (column.default_value)
    encode_expression(*column.default_value, *target.mutable_default_value());
  target.set_default_oid(column.default_oid);
  target.set_domain(column.domain.oid);
  target.set_is_domain_array(column.domain.is_array);
  target.set_is_generated(column.is_generated);
  target.set_identity(static_cast<stored::Attribute::Identity>(column.identity));
  if (!column.missing_value.is_null()) target.set_missing_value(encode_value(column.missing_value));
  if (column.comment) target.set_comment(*column.comment);
  if (!column.acl.empty()) encode_acl(column.acl, *target.mutable_acl());
  if (column.collation != Collation::Default) {
    target.set_collation(collation_info(column.collation).name);
  }
}

void encode_check(const CheckConstraint& check, stored::Check& target) {
  target.set_oid(check.oid);
  target.set_name(check.name);
  encode_expression(check.condition, *target.mutable_condition());
  for (const AttributeNumber column : check.columns) target.add_columns(column);
  target.set_is_validated(check.is_validated);
  if (check.comment) target.set_comment(*check.comment);
}

void encode_index(const IndexDefinition& index, stored::Index& target) {
  target.set_oid(index.oid);
  target.set_name(index.name);
  for (const IndexKey& key : index.keys) {
    stored::Index::Key& encoded = *target.add_keys();
    encoded.set_column(key.column);
    encoded.set_expression(key.expression);
    encoded.set_descending(key.descending);
    encoded.set_nulls_first(key.nulls_first);
    encoded.set_operator_class(key.operator_class);
    if (key.collation) encoded.set_collation(collation_info(*key.collation).name);
  }
  target.set_is_unique(index.is_unique);
  target.set_nulls_are_distinct(index.nulls_are_distinct);
  target.set_constraint(static_cast<stored::Index::Constraint>(index.constraint));
  target.set_constraint_oid(index.constraint_oid);
  target.set_method(index.method);
  for (const AttributeNumber column : index.included) target.add_included(column);
  target.set_predicate(index.predicate);
  for (const Dependency used : index.dependencies)
    encode_dependency(used, *target.add_dependencies());
  if (index.comment) target.set_comment(*index.comment);
  if (index.constraint_comment) target.set_constraint_comment(*index.constraint_comment);
  target.set_parent_index(index.parent_index);
  target.set_is_invalid(!index.is_valid);
}

void encode_foreign_key(const ForeignKey& key, stored::ForeignKey& target) {
  target.set_oid(key.oid);
  target.set_name(key.name);
  for (const AttributeNumber column : key.columns) target.add_columns(column);
  target.set_referenced_table(key.referenced_table);
  target.set_referenced_index(key.referenced_index);
  for (const AttributeNumber column : key.referenced_columns) target.add_referenced_columns(column);
  target.set_on_update(key.on_update);
  target.set_on_delete(key.on_delete);
  target.set_match(key.match);
  target.set_is_deferrable(key.is_deferrable);
  target.set_is_initially_deferred(key.is_initially_deferred);
  target.set_is_validated(key.is_validated);
  for (const AttributeNumber column : key.columns_set_on_delete) {
    target.add_columns_set_on_delete(column);
  }
  if (key.comment) target.set_comment(*key.comment);
  target.set_parent_key(key.parent_key);
}

void encode_policy(const Policy& policy, stored::Policy& target) {
  target.set_oid(policy.oid);
  target.set_name(policy.name);
  target.set_command(static_cast<char>(policy.command));
  target.set_is_permissive(policy.is_permissive);
  target.mutable_roles()->Add(policy.roles.begin(), policy.roles.end());
  if (policy.using_condition) {
    encode_expression(*policy.using_condition, *target.mutable_using_condition());
  }
  if (policy.check_condition) {
    encode_expression(*policy.check_condition, *target.mutable_check_condition());
  }
  if (policy.comment) target.set_comment(*policy.comment);
}

void encode_time_declaration(const TimeDeclaration& time, stored::TimeDeclaration& target) {
  target.set_column(time.column);
  if (time.partition_interval) target.set_partition_interval(*time.partition_interval);
  if (time.retention) target.set_retention(*time.retention);
}

void encode_partition_scheme(const PartitionScheme& scheme, stored::PartitionScheme& target) {
  target.set_strategy(static_cast<char>(scheme.strategy));
  for (const PartitionKeyPart& part : scheme.key) {
    stored::PartitionScheme::KeyPart& encoded = *target.add_key();
    encoded.set_column(part.column);
    encoded.set_expression(part.expression);
    encoded.set_type(serialized_type(part.type));
    encoded.set_collation(collation_info(part.collation).name);
    encoded.set_has_collate_clause(part.has_collate_clause);
  }
  for (const AttributeNumber column : scheme.columns) target.add_columns(column);
}

void encode_bound_datum(const RangeLimit& limit, stored::PartitionBound::Datum& target) {
  target.set_kind(static_cast<int32_t>(limit.kind));
  if (limit.kind != RangeLimit::Kind::Finite) return;
  target.set_type(serialized_type(limit.value.type()));
  if (!limit.value.is_null()) target.set_value(encode_value(limit.value));
}

void encode_partition_bound(const PartitionBound& bound, stored::PartitionBound& target) {
  target.set_table(bound.table);
  target.set_modulus(bound.modulus);
  target.set_remainder(bound.remainder);
  for (const Value& value : bound.values)
    encode_bound_datum({.value = value}, *target.add_values());
  for (const RangeLimit& limit : bound.lower) encode_bound_datum(limit, *target.add_lower());
  for (const RangeLimit& limit : bound.upper) encode_bound_datum(limit, *target.add_upper());
}

void encode_materialization(const Materialization& view, stored::Materialization& target) {
  encode_expression({view.sql, view.dependencies}, *target.mutable_query());
  target.set_is_populated(view.is_populated);
  if (!view.incremental) return;
  stored::Materialization::Incremental& options = *target.mutable_incremental();
  options.mutable_settings()->insert(view.incremental->settings.begin(),
                                     view.incremental->settings.end());
  if (view.incremental->retention) options.set_retention(*view.incremental->retention);
  if (const auto until = view.incremental->restoring_until) options.set_restoring_until(*until);
}

void encode_table_definition(const TableDefinition& table, stored::Table& target) {
  for (const ColumnDefinition& column : table.columns)
    encode_attribute(column, *target.add_columns());
  target.set_storage_id(table.storage_id);
  target.set_next_column_number(table.next_column_number);
  for (const CheckConstraint& check : table.checks) encode_check(check, *target.add_checks());
  for (const IndexDefinition& index : table.indexes) encode_index(index, *target.add_indexes());
  for (const ForeignKey& key : table.foreign_keys)
    encode_foreign_key(key, *target.add_foreign_keys());
  target.set_are_triggers_disabled(table.are_triggers_disabled);
  target.set_has_row_security(table.row_security.is_enabled);
  target.set_forces_row_security(table.row_security.is_forced);
  for (const Policy& policy : table.row_security.policies) {
    encode_policy(policy, *target.add_policies());
  }
  target.set_on_commit(static_cast<stored::Table::OnCommit>(table.on_commit));
  if (table.time) encode_time_declaration(*table.time, *target.mutable_time());
  if (table.partition_scheme) {
    encode_partition_scheme(*table.partition_scheme, *target.mutable_partition_scheme());
  }
  if (table.partition_of)
    encode_partition_bound(*table.partition_of, *target.mutable_partition_of());
  target.set_history_of(table.history_of);
  for (const Oid child : table.unlinked_children) target.add_unlinked_children(child);
  if (table.materialized) {
    encode_materialization(*table.materialized, *target.mutable_materialized());
  }
}

void encode_view(const ViewDefinition& view, stored::View& target) {
  for (const ColumnDefinition& column : view.columns)
    encode_attribute(column, *target.add_columns());
  encode_expression({view.sql, view.dependencies}, *target.mutable_query());
  if (view.security_barrier) target.set_security_barrier(*view.security_barrier);
  if (view.security_invoker) target.set_security_invoker(*view.security_invoker);
}

void encode_user_type(const TypeDefinition& type, stored::Object& target) {
  if (type.is_domain()) {
    stored::Domain& domain = *target.mutable_domain();
    encode_attribute(type.value, *domain.mutable_value());
    for (const CheckConstraint& check : type.checks) encode_check(check, *domain.add_checks());
    return;
  }
  stored::Enumeration& enumeration = *target.mutable_enumeration();
  for (const EnumLabel& label : type.labels->in_order()) {
    stored::Enumeration::Label& encoded = *enumeration.add_labels();
    encoded.set_text(label.text);
    encoded.set_key(label.key);
    encoded.set_oid(label.oid);
    encoded.set_sort_order(label.sort_order);
  }
}

void encode_routine(const RoutineDefinition& routine, stored::Routine& target) {
  const auto encode_type = [](RoutineType type, stored::Routine::Type& encoded) {
    encoded.set_oid(type.oid);
    encoded.set_relation(type.relation);
  };
  target.set_is_procedure(routine.is_procedure);
  for (const RoutineParameter& parameter : routine.parameters) {
    stored::Routine::Parameter& encoded = *target.add_parameters();
    encoded.set_name(parameter.name);
    encoded.set_mode(static_cast<uint32_t>(parameter.mode));
    encode_type(parameter.type, *encoded.mutable_type());
    if (!parameter.default_value) continue;
    encode_expression(*parameter.default_value, *encoded.mutable_default_value());
  }
  encode_type(routine.result, *target.mutable_result());
  target.set_returns_set(routine.returns_set);
  for (const Dependency used : routine.type_dependencies) {
    encode_dependency(used, *target.add_type_dependencies());
  }
  target.set_form(static_cast<uint32_t>(routine.form));
  encode_expression(routine.body, *target.mutable_body());
  target.set_volatility(static_cast<stored::Routine::Volatility>(routine.volatility));
  target.set_is_strict(routine.is_strict);
  target.set_is_security_definer(routine.is_security_definer);
  if (const auto& path = routine.search_path) {
    target.mutable_search_path()->Add(path->begin(), path->end());
  }
  target.mutable_settings()->Add(routine.settings.begin(), routine.settings.end());
  target.set_is_leakproof(routine.is_leakproof);
  target.set_parallel(static_cast<uint32_t>(routine.parallel));
  target.set_cost(routine.cost);
  target.set_rows(routine.rows);
}

void encode_sequence(const SequenceDefinition& sequence, stored::Sequence& target) {
  target.set_type_oid(Type(sequence.type).oid());
  target.set_start(sequence.start);
  target.set_increment(sequence.increment);
  target.set_min(sequence.min);
  target.set_max(sequence.max);
  target.set_cache(sequence.cache);
  target.set_cycles(sequence.cycles);
  target.set_storage_id(sequence.storage_id);
  target.set_first_value(sequence.first_value);
  encode_dependency(sequence.owned_by, *target.mutable_owned_by());
  target.set_is_identity(sequence.is_identity);
}

}  // namespace

RecordChange encode_object(const CatalogObject& object) {
  stored::Object target;
  target.set_parent(object.parent);
  target.set_name(object.name);
  target.set_owner(object.owner);
  target.set_knows_nanoseconds(true);
  if (object.acl) encode_acl(*object.acl, *target.mutable_acl());
  if (object.comment) target.set_comment(*object.comment);
  switch (object.kind) {
    case ObjectKind::Role: encode_role(*object.as<RoleDefinition>(), *target.mutable_role()); break;
    case ObjectKind::Database:
      encode_database(*object.as<DatabaseDefinition>(), *target.mutable_database());
      break;
    case ObjectKind::Schema:
      encode_default_acls(object.as<SchemaDefinition>()->default_acls,
                          *target.mutable_schema()->mutable_default_acls());
      break;
    case ObjectKind::Table:
    case ObjectKind::MaterializedView:
      encode_table_definition(*object.as<TableDefinition>(), *target.mutable_table());
      break;
    case ObjectKind::View: encode_view(*object.as<ViewDefinition>(), *target.mutable_view()); break;
    case ObjectKind::Sequence:
      encode_sequence(*object.as<SequenceDefinition>(), *target.mutable_sequence());
      break;
    case ObjectKind::Type: encode_user_type(*object.as<TypeDefinition>(), target); break;
    case ObjectKind::Routine:
      encode_routine(*object.as<RoutineDefinition>(), *target.mutable_routine());
      break;
    case ObjectKind::Extension:
      target.mutable_extension()->set_schema(object.as<ExtensionDefinition>()->schema);
      break;
    case ObjectKind::VirtualTable: ASOFDB_UNREACHABLE();
  }
  return {object.oid, target.SerializeAsString(), object.is_temporary};
}

}  // namespace asofdb
