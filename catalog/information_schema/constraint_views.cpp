#include <optional>

#include "catalog/access/privileges.h"
#include "catalog/information_schema/standard_view.h"
#include "common/error.h"

namespace asofdb {
namespace {

// Any kind of constraint. The standard counts NOT NULL as a check.
struct StandardConstraint {
  TablePtr table;
  std::string name;
  std::string_view type;
  std::vector<AttributeNumber> columns;
  std::string check_clause;
  const IndexDefinition* key = nullptr;
  const ForeignKey* foreign_key = nullptr;
};

void add_constraints_of(const TablePtr& table, std::vector<StandardConstraint>& constraints) {
  for (const IndexDefinition& index : table->indexes) {
    if (index.constraint == KeyConstraint::None) continue;
    const bool is_primary = index.constraint == KeyConstraint::PrimaryKey;
    constraints.push_back(
        {table, index.name, is_primary ? "PRIMARY KEY" : "UNIQUE", {}, "", &index});
    for (const IndexKey& key : index.keys) constraints.back().columns.push_back(key.column);
  }
  for (const ForeignKey& key : table->foreign_keys) {
    constraints.push_back({table, key.name, "FOREIGN KEY", key.columns, "", nullptr, &key});
  }
  for (const CheckConstraint& check : table->checks) {
    constraints.push_back(
        {table, check.name, "CHECK", check.columns, "(" + check.condition.sql + ")"});
  }
  for (const ColumnDefinition& column : table->columns) {
    if (!column.not_null) continue;
    constraints.push_back(
        {table,
         fmt::format("{}_{}_{}_not_null", table->parent, table->oid, column.number),
         "CHECK",
         {},
         column.name + " IS NOT NULL"});
  }
}

std::vector<StandardConstraint> visible_constraints(const StandardRows& rows) {
  std::vector<StandardConstraint> constraints;
  for (const RelationPtr& relation : rows.visible_relations()) {
    if (const TablePtr table = object_cast<TableDefinition>(relation))
      add_constraints_of(table, constraints);
  }
  return constraints;
}

// Two of the views hide a table from a role that may only read it.
bool may_do_more_than_read(const StandardRows& rows, const TableDefinition& table) {
  using enum Privilege;
  for (const Privilege privilege : {Insert, Update, Delete, Truncate, References, Trigger}) {
    if (has_privilege(rows.catalog(), rows.role(), table, privilege)) return true;
  }
  return rows.owns(table);
}

StandardRows& add_constraint_row(StandardRows& rows, const StandardConstraint& constraint) {
  return rows.add().set_qualified("constraint", constraint.table->parent, constraint.name);
}

const std::string& column_name_in(const TableDefinition& table, AttributeNumber number) {
  return table.columns[table.position_of(number)].name;
}

void fill_table_constraints(StandardRows& rows) {
  for (const StandardConstraint& constraint : visible_constraints(rows)) {
    if (!may_do_more_than_read(rows, *constraint.table)) continue;
    const ForeignKey* foreign = constraint.foreign_key;
    add_constraint_row(rows, constraint)
        .set_table(*constraint.table)
        .set("constraint_type", constraint.type)
        .set_yes_or_no("is_deferrable", foreign && foreign->is_deferrable)
        .set_yes_or_no("initially_deferred", foreign && foreign->is_initially_deferred)
        .set_yes_or_no("enforced", true);
    if (constraint.type == "UNIQUE")
      rows.set_yes_or_no("nulls_distinct", constraint.key->nulls_are_distinct);
  }
}

void set_position_in_referenced_key(StandardRows& rows, const ForeignKey& foreign,
                                    size_t position) {
  const std::optional<FoundIndex> referenced = rows.catalog().find_index(foreign.referenced_index);
  for (size_t i = 0; referenced && i < referenced->index->keys.size(); ++i) {
    if (referenced->index->keys[i].column != foreign.referenced_columns[position]) continue;
    rows.set("position_in_unique_constraint", static_cast<int64_t>(i + 1));
  }
}

void fill_key_column_usage(StandardRows& rows) {
  for (const StandardConstraint& constraint : visible_constraints(rows)) {
    if (!constraint.key && !constraint.foreign_key) continue;
    for (size_t i = 0; i < constraint.columns.size(); ++i) {
      add_constraint_row(rows, constraint)
          .set_table(*constraint.table)
          .set("column_name", column_name_in(*constraint.table, constraint.columns[i]))
          .set("ordinal_position", static_cast<int64_t>(i + 1));
      if (constraint.foreign_key) set_position_in_referenced_key(rows, *constraint.foreign_key, i);
    }
  }
}

// For a foreign key, these are the columns that it refers to.
void fill_constraint_column_usage(StandardRows& rows) {
  for (const StandardConstraint& constraint : visible_constraints(rows)) {
    const ForeignKey* foreign = constraint.foreign_key;
    const TablePtr table = foreign ? rows.catalog().find<TableDefinition>(foreign->referenced_table)
                                   : constraint.table;
    if (!table || !rows.owns(*table)) continue;
    for (const AttributeNumber column :
         foreign ? foreign->referenced_columns : constraint.columns) {
      add_constraint_row(rows, constraint)
          .set_table(*table)
          .set("column_name", column_name_in(*table, column));
    }
  }
}

std::string_view referential_rule(char action) {
  switch (action) {
    case 'c': return "CASCADE";
    case 'n': return "SET NULL";
    case 'd': return "SET DEFAULT";
    case 'r': return "RESTRICT";
    default: return "NO ACTION";
  }
}

void fill_referential_constraints(StandardRows& rows) {
  for (const StandardConstraint& constraint : visible_constraints(rows)) {
    const ForeignKey* foreign = constraint.foreign_key;
    if (!foreign || !may_do_more_than_read(rows, *constraint.table)) continue;
    add_constraint_row(rows, constraint)
        .set("match_option", foreign->match == 'f' ? "FULL" : "NONE")
        .set("update_rule", referential_rule(foreign->on_update))
        .set("delete_rule", referential_rule(foreign->on_delete));
    const std::optional<FoundIndex> key = rows.catalog().find_index(foreign->referenced_index);
    if (key && key->index->constraint != KeyConstraint::None) {
      rows.set_qualified("unique_constraint", key->table->parent, key->index->name);
    }
  }
}

void fill_check_constraints(StandardRows& rows) {
  for (const StandardConstraint& constraint : visible_constraints(rows)) {
    if (constraint.check_clause.empty() || !rows.owns(*constraint.table)) continue;
    add_constraint_row(rows, constraint).set("check_clause", constraint.check_clause);
  }
  for (const TypePtr& domain : rows.visible_domains()) {
    for (const CheckConstraint& check :
         rows.owns(*domain) ? domain->checks : std::vector<CheckConstraint>()) {
      rows.add()
          .set_qualified("constraint", domain->parent, check.name)
          .set("check_clause", "((" + check.condition.sql + "))");
    }
  }
}

void fill_domain_constraints(StandardRows& rows) {
  for (const TypePtr& domain : rows.visible_domains()) {
    for (const CheckConstraint& check : domain->checks) {
      rows.add()
          .set_qualified("constraint", domain->parent, check.name)
          .set_qualified("domain", domain->parent, domain->name)
          .set_yes_or_no("is_deferrable", false)
          .set_yes_or_no("initially_deferred", false);
    }
  }
}

constexpr StandardView constraint_views[] = {
    {"table_constraints",
     "constraint_* table_* constraint_type:c is_deferrable:c initially_deferred:c enforced:c "
     "nulls_distinct:c",
     fill_table_constraints},
    {"key_column_usage",
     "constraint_* table_* column_name ordinal_position:i position_in_unique_constraint:i",
     fill_key_column_usage},
    {"constraint_column_usage", "table_* column_name constraint_*", fill_constraint_column_usage},
    {"referential_constraints",
     "constraint_* unique_constraint_* match_option:c update_rule:c delete_rule:c",
     fill_referential_constraints},
    {"check_constraints", "constraint_* check_clause:c", fill_check_constraints},
    {"domain_constraints", "constraint_* domain_* is_deferrable:c initially_deferred:c",
     fill_domain_constraints},
};

}  // namespace

std::span<const StandardView> standard_constraint_views() {
  return constraint_views;
}

}  // namespace asofdb
