#include <algorithm>
#include <set>

#include "catalog/access/column_privileges.h"
#include "catalog/information_schema/standard_view.h"
#include "catalog/information_schema/type_facets.h"
#include "catalog/relation_functions/relation_names.h"
#include "catalog/schema/type_definition.h"

// Tables, views, sequences and their columns, and domains.
namespace asofdb {
namespace {

bool is_base_table(const RelationDefinition& relation) {
  return relation.kind == ObjectKind::Table;
}

void fill_tables(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    if (relation->kind == ObjectKind::Sequence) continue;
    const char* type = is_base_table(*relation) ? "BASE TABLE" : "VIEW";
    rows.add()
        .set_table(*relation)
        .set("table_type", relation->is_temporary ? "LOCAL TEMPORARY" : type)
        .set_yes_or_no("is_insertable_into", is_base_table(*relation))
        .set_yes_or_no("is_typed", false);
  }
}

void fill_views(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    const auto* view = relation->as<ViewDefinition>();
    if (!view) continue;
    rows.add().set_table(*view).set("check_option", "NONE");
    if (rows.owns(*view)) rows.set("view_definition", " " + view->sql + ";");
    for (const char* column : {"is_updatable", "is_insertable_into", "is_trigger_updatable",
                               "is_trigger_deletable", "is_trigger_insertable_into"}) {
      rows.set_yes_or_no(column, false);
    }
  }
}

void fill_view_table_usage(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    const auto* view = relation->as<ViewDefinition>();
    if (!view) continue;
    std::set<Oid> seen;
    for (const Dependency& dependency : view->dependencies) {
      const auto used = rows.catalog().find<RelationDefinition>(dependency.object);
      if (!used || used->kind == ObjectKind::Sequence || !rows.owns(*used)) continue;
      if (seen.insert(used->oid).second)
        rows.add().set_qualified("view", view->parent, view->name).set_table(*used);
    }
  }
}

void set_type_facets(StandardRows& rows, Type type) {
  const TypeFacets facets(type);
  for (const NumberFacet& facet : number_facets) {
    if (const std::optional<int32_t> number = facets.*facet.member) rows.set(facet.column, *number);
  }
  if (facets.interval_type) rows.set("interval_type", *facets.interval_type);
}

// The standard describes a column or a domain by the type under its first domain.
void set_data_type(StandardRows& rows, const ColumnDefinition& column, DeclaredType described) {
  const Type type = described.type;
  const TypePtr named = find_user_type(rows.catalog(), described.oid());
  const bool is_array = named ? named->oid != described.oid() : type.is_array;
  rows.set("data_type", is_array ? "ARRAY"
                        : named  ? "USER-DEFINED"
                                 : type.in_microseconds().sql_name())
      .set_qualified("udt", named ? named->parent : pg_catalog_oid,
                     !named     ? type.name()
                     : is_array ? array_type_name(*named)
                                : named->name);
  if (!named) set_type_facets(rows, type);
  const Collation collation =
      column.collation == Collation::Default ? collation_of_type(type) : column.collation;
  if (collation != Collation::Default) {
    rows.set_qualified("collation", pg_catalog_oid, collation_info(collation).name);
  }
}

// Null for an array of one.
TypePtr domain_of_column(const StandardRows& rows, const ColumnDefinition& column) {
  return column.domain.is_array ? nullptr : rows.catalog().find<TypeDefinition>(column.domain.oid);
}

void set_identity(StandardRows& rows, const RelationDefinition& table,
                  const ColumnDefinition& column) {
  rows.set("identity_generation", column.identity == Identity::Always ? "ALWAYS" : "BY DEFAULT");
  for (const Oid oid : owned_sequences(rows.catalog(), {table.oid, column.number})) {
    const auto sequence = rows.catalog().find<SequenceDefinition>(oid);
    if (!sequence->is_identity) continue;
    rows.set("identity_start", sequence->start)
        .set("identity_increment", sequence->increment)
        .set("identity_maximum", sequence->max)
        .set("identity_minimum", sequence->min)
        .set_yes_or_no("identity_cycle", sequence->cycles);
  }
}

void add_column(StandardRows& rows, const RelationDefinition& relation,
                const ColumnDefinition& column) {
  const TypePtr domain = domain_of_column(rows, column);
  rows.add()
      .set_table(relation)
      .set("column_name", column.name)
      .set("ordinal_position", column.number)
      .set_yes_or_no("is_nullable", !column.not_null && !(domain && domain->value.not_null))
      .set("dtd_identifier", column.number)
      .set_yes_or_no("is_self_referencing", false)
      .set_yes_or_no("is_identity", column.identity != Identity::None)
      .set_yes_or_no("identity_cycle", false)
      .set("is_generated", column.is_generated ? "ALWAYS" : "NEVER")
      .set_yes_or_no("is_updatable", is_base_table(relation));
  set_data_type(rows, column, (domain ? domain->value : column).declared_type());
  if (domain) rows.set_qualified("domain", domain->parent, domain->name);
  if (column.identity != Identity::None) {
    set_identity(rows, relation, column);
  } else if (column.default_value) {
    rows.set(column.is_generated ? "generation_expression" : "column_default",
             shown_default(rows.context(), column.default_value->sql));
  }
}

bool may_use_column(const StandardRows& rows, const RelationDefinition& relation,
                    const ColumnDefinition& column) {
  using enum Privilege;
  const auto is_granted = [&](Privilege privilege) {
    return has_column_privileges(rows.catalog(), rows.role(), relation, privilege,
                                 {&column.number, 1});
  };
  constexpr Privilege any[] = {Select, Insert, Update, References};
  return rows.owns(relation) || std::ranges::any_of(any, is_granted);
}

void fill_columns(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    if (relation->kind == ObjectKind::Sequence) continue;
    for (const ColumnDefinition& column : relation->columns) {
      if (may_use_column(rows, *relation, column)) add_column(rows, *relation, column);
    }
  }
}

void fill_column_domain_usage(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    for (const ColumnDefinition& column : relation->columns) {
      const TypePtr domain = domain_of_column(rows, column);
      if (!domain || !rows.owns(*domain)) continue;
      rows.add()
          .set_qualified("domain", domain->parent, domain->name)
          .set_table(*relation)
          .set("column_name", column.name);
    }
  }
}

void fill_sequences(StandardRows& rows) {
  for (const RelationPtr& relation : rows.visible_relations()) {
    const auto* sequence = relation->as<SequenceDefinition>();
    if (!sequence || sequence->is_identity) continue;
    rows.add()
        .set_qualified("sequence", sequence->parent, sequence->name)
        .set("data_type", Type(sequence->type).sql_name())
        .set("start_value", sequence->start)
        .set("minimum_value", sequence->min)
        .set("maximum_value", sequence->max)
        .set("increment", sequence->increment)
        .set_yes_or_no("cycle_option", sequence->cycles);
    set_type_facets(rows, sequence->type);
  }
}

constexpr StandardView relation_views[] = {
    {"tables",
     "table_* table_type:c self_referencing_column_name reference_generation:c user_defined_type_* "
     "is_insertable_into:c is_typed:c commit_action:c",
     fill_tables},
    {"columns",
     "table_* column_name ordinal_position:i column_default:c is_nullable:c data_type:c "
     "character_maximum_length:i character_octet_length:i numeric_precision:i "
     "numeric_precision_radix:i numeric_scale:i datetime_precision:i interval_type:c "
     "interval_precision:i character_set_* collation_* domain_* udt_* scope_* "
     "maximum_cardinality:i dtd_identifier is_self_referencing:c is_identity:c "
     "identity_generation:c identity_start:c identity_increment:c identity_maximum:c "
     "identity_minimum:c identity_cycle:c is_generated:c generation_expression:c is_updatable:c",
     fill_columns},
    {"views",
     "table_* view_definition:c check_option:c is_updatable:c is_insertable_into:c "
     "is_trigger_updatable:c is_trigger_deletable:c is_trigger_insertable_into:c",
     fill_views},
    {"view_table_usage", "view_* table_*", fill_view_table_usage},
    {"sequences",
     "sequence_* data_type:c numeric_precision:i numeric_precision_radix:i numeric_scale:i "
     "start_value:c minimum_value:c maximum_value:c increment:c cycle_option:c",
     fill_sequences},
    {"triggers",
     "trigger_* event_manipulation:c event_object_catalog event_object_schema event_object_table "
     "action_order:i action_condition:c action_statement:c action_orientation:c action_timing:c "
     "action_reference_old_table action_reference_new_table action_reference_old_row "
     "action_reference_new_row created:t"},
    {"column_domain_usage", "domain_* table_* column_name", fill_column_domain_usage},
};

}  // namespace

void fill_domains(StandardRows& rows) {
  for (const TypePtr& domain : rows.visible_domains()) {
    const ColumnDefinition& value = domain->value;
    rows.add().set_qualified("domain", domain->parent, domain->name).set("dtd_identifier", 1);
    set_data_type(rows, value, value.declared_type());
    if (value.default_value)
      rows.set("domain_default", shown_default(rows.context(), value.default_value->sql));
  }
}

std::span<const StandardView> standard_relation_views() {
  return relation_views;
}

}  // namespace asofdb
