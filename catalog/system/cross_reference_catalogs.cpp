#include "catalog/context/routine_lookup.h"
#include "catalog/schema/extensions.h"
#include "catalog/schema/type_definition.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"

// Dependencies and comments, which name an object by its catalog and its oid there.
namespace asofdb {
namespace {

using system_oid::pg_class;
using system_oid::pg_constraint;
using system_oid::pg_type;

// The kinds are 'n' for a normal one, 'a' for one that is dropped along, and 'i' for a part.
class DependencyRows {
 public:
  DependencyRows(const Catalog& objects, SystemRows& rows) : objects_(objects), rows_(rows) {}

  void add(std::initializer_list<RowCell> row) { rows_.add(row); }

  void add(Oid catalog, Oid object, std::span<const Dependency> needed, char kind) {
    for (const Dependency& on : needed) {
      if (on.object < first_user_oid) continue;
      const Oid its_catalog = objects_.find<TypeDefinition>(on.object)      ? pg_type
                              : objects_.find<RoutineDefinition>(on.object) ? system_oid::pg_proc
                              : objects_.find<SchemaDefinition>(on.object)
                                  ? system_oid::pg_namespace
                                  : pg_class;
      rows_.add({catalog, object, 0, its_catalog, on.object, on.column, letter_cell(kind)});
    }
  }

  void add_type_of(const ColumnDefinition& column, Oid catalog, Dependency object) {
    if (user_type_of(column) == 0) return;
    rows_.add({catalog, object.object, object.column, pg_type, column.declared_type().oid(), 0,
               letter_cell('n')});
  }

 private:
  const Catalog& objects_;
  SystemRows& rows_;
};

std::vector<Dependency> columns_or_table(Oid table, const std::vector<AttributeNumber>& columns) {
  std::vector<Dependency> all;
  all.reserve(columns.size());
  for (const AttributeNumber column : columns) all.push_back({table, column});
  if (all.empty()) all.push_back({table});
  return all;
}

void add_table_dependencies(const TableDefinition& table, DependencyRows& rows) {
  if (table.partition_of) {
    rows.add(pg_class, table.oid, columns_or_table(table.partition_of->table, {}), 'a');
  }
  if (table.history_of != 0)
    rows.add({pg_class, table.oid, 0, pg_class, table.history_of, 0, letter_cell('n')});
  for (const ColumnDefinition& column : table.columns) {
    if (!has_listed_default(column)) continue;
    rows.add(system_oid::pg_attrdef, column.default_oid,
             columns_or_table(table.oid, {column.number}), 'a');
    rows.add(system_oid::pg_attrdef, column.default_oid, column.default_value->dependencies, 'n');
  }
  for (const Policy& policy : table.row_security.policies) {
    rows.add(system_oid::pg_policy, policy.oid, columns_or_table(table.oid, {}), 'a');
    rows.add(system_oid::pg_policy, policy.oid, policy.dependencies(), 'n');
  }
  for (const IndexDefinition& index : table.indexes) {
    rows.add(pg_class, index.oid, index.dependencies, 'n');
    if (index.constraint == KeyConstraint::None) {
      rows.add(pg_class, index.oid, columns_or_table(table.oid, key_columns(index)), 'a');
    } else {
      rows.add({pg_class, index.oid, 0, pg_constraint, index.constraint_oid, 0, letter_cell('i')});
    }
  }
}

void add_constraint_dependencies(const TableConstraint& constraint, DependencyRows& rows) {
  rows.add(pg_constraint, constraint.oid,
           columns_or_table(constraint.table->oid, constraint.columns()), 'a');
  std::vector<Dependency> needed;
  if (constraint.check) needed = constraint.check->condition.dependencies;
  if (const ForeignKey* key = constraint.foreign_key) {
    needed = columns_or_table(key->referenced_table, key->referenced_columns);
    needed.push_back({key->referenced_index});
  }
  rows.add(pg_constraint, constraint.oid, needed, 'n');
}

void add_type_dependencies(const TypeDefinition& type, DependencyRows& rows) {
  rows.add({pg_type, type.oid, 0, system_oid::pg_namespace, type.parent, 0, letter_cell('n')});
  rows.add({pg_type, array_oid_of(type.oid), 0, pg_type, type.oid, 0, letter_cell('i')});
  rows.add_type_of(type.value, pg_type, {type.oid});
  if (const auto& given = type.value.default_value)
    rows.add(pg_type, type.oid, given->dependencies, 'n');
  for (const CheckConstraint& check : type.checks) {
    rows.add({pg_constraint, check.oid, 0, pg_type, type.oid, 0, letter_cell('a')});
    rows.add(pg_constraint, check.oid, check.condition.dependencies, 'n');
  }
}

void fill_dependencies(const FunctionContext& context, SystemRows& table_rows) {
  const Catalog& catalog = context.catalog->catalog();
  DependencyRows rows(catalog, table_rows);
  for (const RoutinePtr& routine : routines_in(*context.catalog)) {
    std::vector<Dependency> needed = routine->dependencies();
    needed.push_back({routine->parent});
    rows.add(system_oid::pg_proc, routine->oid, needed, 'n');
  }
  for (const TypePtr& type : types_in(catalog, context.catalog->database()))
    add_type_dependencies(*type, rows);
  for (const RelationPtr& relation : relations_in(context)) {
    const Oid oid = relation->oid;
    if (oid < first_user_oid) continue;
    rows.add({pg_class, oid, 0, system_oid::pg_namespace, relation->parent, 0, letter_cell('n')});
    for (const ColumnDefinition& column : relation->columns)
      rows.add_type_of(column, pg_class, {oid, column.number});
    if (const auto* table = relation->as<TableDefinition>()) add_table_dependencies(*table, rows);
    if (const DefiningQuery* query = defining_query(*relation)) {
      rows.add(system_oid::pg_rewrite, oid, columns_or_table(oid, {}), 'i');
      rows.add(system_oid::pg_rewrite, oid, query->dependencies, 'n');
    }
    if (const auto* sequence = relation->as<SequenceDefinition>()) {
      rows.add(pg_class, oid, {&sequence->owned_by, 1}, sequence->is_identity ? 'i' : 'a');
    }
  }
  for (const TableConstraint& constraint : constraints_in(*context.catalog)) {
    add_constraint_dependencies(constraint, rows);
  }
}

void fill_descriptions(const FunctionContext& context, SystemRows& rows) {
  const auto add = [&](Oid catalog, Dependency object, const std::optional<std::string>& comment) {
    if (comment) rows.add({object.object, catalog, object.column, *comment});
  };
  for (const auto& schema : context.catalog->catalog().schemas(context.catalog->database())) {
    add(system_oid::pg_namespace, {schema->oid}, schema->comment);
  }
  for (const RelationPtr& relation : relations_in(context)) {
    add(pg_class, {relation->oid}, relation->comment);
    for (const ColumnDefinition& column : relation->columns) {
      add(pg_class, {relation->oid, column.number}, column.comment);
    }
  }
  for (const TablePtr& table : tables_in(context)) {
    for (const IndexDefinition& index : table->indexes) add(pg_class, {index.oid}, index.comment);
    for (const Policy& policy : table->row_security.policies) {
      add(system_oid::pg_policy, {policy.oid}, policy.comment);
    }
  }
  for (const TypePtr& type : types_in(context.catalog->catalog(), context.catalog->database())) {
    add(pg_type, {type->oid}, type->comment);
    for (const CheckConstraint& check : type->checks)
      add(pg_constraint, {check.oid}, check.comment);
  }
  for (const RoutinePtr& routine : routines_in(*context.catalog)) {
    add(system_oid::pg_proc, {routine->oid}, routine->comment);
  }
  for (const auto& each : extensions_in(context.catalog->catalog(), context.catalog->database())) {
    add(system_oid::pg_extension, {each->oid}, each->comment);
  }
  for (const TableConstraint& constraint : constraints_in(*context.catalog)) {
    add(pg_constraint, {constraint.oid}, *constraint.comment);
  }
}

void fill_shared_descriptions(const FunctionContext& context, SystemRows& rows) {
  for (const ObjectPtr& object : context.catalog->catalog().children(0)) {
    if (!object->comment) continue;
    const Oid oid = object->oid;
    if (object->kind == ObjectKind::Role) rows.add({oid, system_oid::pg_authid, *object->comment});
    if (object->kind == ObjectKind::Database)
      rows.add({oid, system_oid::pg_database, *object->comment});
  }
}

}  // namespace

void add_cross_reference_catalogs(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {2608, "pg_depend",
       "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, "
       "deptype char",
       fill_dependencies},
      {2609, "pg_description", "objoid oid, classoid oid, objsubid int4, description text",
       fill_descriptions},
      {2396, "pg_shdescription", "objoid oid, classoid oid, description text",
       fill_shared_descriptions},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
