#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/context/snapshot.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/incremental_views.h"
#include "planner/binder/partitions.h"
#include "planner/binder/query/from.h"
#include "planner/binder/query/policies.h"
#include "planner/binder/query/query.h"
#include "planner/binder/restored_tables.h"
#include "planner/binder/sql_notes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// The rules must not rely on a key that the rows may hold twice.
TablePtr with_reliable_keys(const Snapshot& snapshot, const TablePtr& table) {
  if (snapshot.has_reliable_keys(*table)) return table;
  auto keyless = std::make_shared<TableDefinition>(*table);
  for (IndexDefinition& index : keyless->indexes) {
    index.is_unique = false;
    index.constraint = KeyConstraint::None;
  }
  return keyless;
}

BoundQuery scan_table(Binding& binding, const TablePtr& table, const std::string& alias) {
  auto scan = make_node<Scan>();
  scan->table = with_reliable_keys(binding.context.snapshot, table);
  scan->name = table->name;
  scan->alias = alias;
  BoundQuery query;
  for (const ColumnDefinition& column : table->columns) {
    const ColumnId id = binding.columns.add(column.type, column.name, alias,
                                            DerivedCollation::of_column(column.collation));
    scan->columns.push_back({id, static_cast<uint32_t>(scan->columns.size())});
    query.columns.push_back({id, column.name});
  }
  query.plan = std::move(scan);
  return query;
}

// Other nodes that drop rows, such as Limit, let no predicate pass.
bool can_hide_rows(const PlanNode& node) {
  return node.kind == PlanKind::Filter || node.kind == PlanKind::Join ||
         node.kind == PlanKind::TimeJoin || node.kind == PlanKind::ExpandSets;
}

// A reader with the owner's rights could see the hidden rows anyway, and so needs no barrier.
BoundQuery expand_view(Binding& binding, const ViewDefinition& view) {
  if (std::ranges::count(binding.open_views, view.oid) != 0) {
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "infinite recursion detected in rules for relation \"{}\"", view.name);
  }
  const Oid reader = binding.catalog().role();
  const Oid role = view.security_invoker.value_or(false) ? reader : view.owner;
  const bool is_trusted = has_rights_of(binding.catalog().catalog(), reader, role) &&
                          !view.security_barrier.value_or(false);
  const Override as_owner(binding.role, role);
  const Statement stored = parse_stored_query(view.sql);
  BoundQuery query;
  binding.open_views.push_back(view.oid);
  bind_in_stored_text(binding, stored,
                      [&] { query = bind_query(binding, nullptr, stored.tree().select_stmt()); });
  binding.open_views.pop_back();
  ASOFDB_CHECK(query.columns.size() >= view.columns.size());
  query.columns.resize(view.columns.size());
  for (size_t i = 0; i < view.columns.size(); ++i) query.columns[i].name = view.columns[i].name;
  if (!is_trusted && any_node(*query.plan, can_hide_rows)) {
    query.plan = make_barrier(std::move(query.plan), binding.columns);
  }
  return query;
}

BoundQuery read_relation(Binding& binding, const RelationPtr& relation, const std::string& alias) {
  if (const TablePtr table = object_cast<TableDefinition>(relation)) {
    if (!table->is_incremental_view()) return scan_table(binding, table, alias);
    return scan_function(binding, bind_incremental_view(table, binding), table->name, alias);
  }
  if (const auto* view = relation->as<ViewDefinition>()) return expand_view(binding, *view);
  return scan_function(binding, binding.context.virtual_tables(object_cast<VirtualTable>(relation)),
                       relation->name, alias);
}

void note_relation(Binding& binding, const pg::RangeVar& name, const FromRange& range) {
  binding.notes->relations.push_back({&name, range.relation});
  // Column aliases go by position, so the text depends on each aliased column: a drop would shift
  // them.
  for (const RangeColumn& column : range.columns) {
    if (column.is_aliased) {
      binding.notes->other_columns.push_back({range.relation->oid, column.number});
    }
  }
}

ExprPtr bind_sample_argument(QueryScope& scope, const pg::Node& node, Type type,
                             std::string_view construct) {
  return require_type(scope.binding,
                      bind_without_columns(scope, clause::standalone(construct), node, construct),
                      type, construct, start_of(node));
}

}  // namespace

RelationPtr find_relation(const Binding& binding, const pg::RangeVar& name) {
  const CatalogContext& catalog = binding.catalog();
  try {
    if (!name.catalogname().empty() &&
        name.catalogname() != catalog.catalog().find(catalog.database())->name) {
      throw SqlError(SqlState::FeatureNotSupported,
                     "cross-database references are not implemented: \"{}.{}.{}\"",
                     name.catalogname(), name.schemaname(), name.relname());
    }
    return catalog.relation({name.schemaname(), name.relname()});
  } catch (const SqlError& error) {
    throw error.at(name.location());
  }
}

BoundQuery scan_function(Binding& binding, std::shared_ptr<const TableFunction> function,
                         const std::string& name, const std::string& alias) {
  auto scan = make_node<FunctionScan>();
  scan->name = name;
  scan->alias = alias;
  BoundQuery query;
  for (const NamedType& column : function->columns()) {
    const ColumnId id = binding.columns.add(column.type, column.name, alias,
                                            DerivedCollation::of_column(column.collation));
    scan->columns.push_back({id, static_cast<uint32_t>(scan->columns.size())});
    query.columns.push_back({id, column.name});
  }
  scan->function = std::move(function);
  query.plan = std::move(scan);
  return query;
}

FromItem scan_relation(QueryScope& scope, const RelationPtr& relation, const pg::Alias& alias) {
  Binding& binding = scope.binding;
  BoundQuery query = read_relation(binding, relation,
                                   alias.aliasname().empty() ? relation->name : alias.aliasname());
  FromRange& range = add_range(scope, relation->name, query.columns);
  range.relation = relation;
  range.needs_privileges = true;
  if (relation->as<TableDefinition>()) range.scan = query.plan->as<Scan>();
  for (size_t i = 0; i < range.columns.size(); ++i) {
    range.columns[i].number = relation->columns[i].number;
    binding.set_origin(query.columns[i].id, {relation->oid, relation->columns[i].number});
    if (const DomainUse domain = relation->columns[i].domain; domain.oid != 0)
      binding.set_domain(query.columns[i].id, domain);
  }
  apply_alias(range, alias);
  return {std::move(query.plan), &range, {{&range}}};
}

FromItem scan_as_named(QueryScope& scope, const RelationPtr& relation, const pg::RangeVar& name) {
  FromItem item = scan_relation(scope, relation, name.alias());
  if (Scan* scan = item.range->scan; scan != nullptr && !name.inh()) {
    scan->table = without_partitions(scan->table);
  }
  return item;
}

FromItem bind_named_relation(QueryScope& scope, const pg::RangeVar& name) {
  std::optional<BoundQuery> cte;
  try {
    if (name.schemaname().empty()) cte = scan_cte(scope, name.relname());
  } catch (const SqlError& error) {
    throw error.at(name.location());
  }
  if (cte) {
    FromRange& range = add_range(scope, name.relname(), cte->columns);
    apply_alias(range, name.alias());
    return {std::move(cte->plan), &range, {{&range}}};
  }
  const RelationPtr relation = find_relation(scope.binding, name);
  scope.binding.use_columns(relation, Privilege::Select);
  if (name.inh()) require_linked_children(scope.binding, *relation);
  FromItem item = scan_as_named(scope, relation, name);
  guard_scan(scope.binding, item);
  if (item.range->scan) hide_rows(scope.binding, *item.range->scan, PolicyCommand::Select);
  show_view_history(scope.binding, item);
  if (name.relname() != relation->name && !item.range->is_aliased) {
    // A view of timescaledb_information, which has another name in the catalog. It keeps the one
    // written, in stored text too.
    item.range->alias = name.relname();
    item.range->is_aliased = true;
  } else if (scope.binding.notes) {
    note_relation(scope.binding, name, *item.range);
  }
  return item;
}

FromItem bind_table_sample(QueryScope& scope, const pg::RangeTableSample& sample) {
  const pg::RangeVar& name = sample.relation().range_var();
  FromItem item = bind_named_relation(scope, name);
  if (!item.range->scan) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "TABLESAMPLE clause can only be applied to tables and materialized views")
        .at(name.location());
  }
  const std::string_view method = builtin_name(sample.method());
  if (method != "system" && method != "bernoulli") {
    throw SqlError(SqlState::UndefinedObject, "tablesample method {} does not exist",
                   dotted_name(sample.method()))
        .at(sample.location());
  }
  if (sample.args_size() != 1) {
    throw SqlError(SqlState::InvalidTablesampleArgument,
                   "tablesample method {} requires 1 argument, not {}", method, sample.args_size())
        .at(sample.location());
  }
  item.range->scan->sample = TableSample{
      method == "system",
      bind_sample_argument(scope, sample.args(0), TypeId::Float4, "TABLESAMPLE"),
      sample.has_repeatable()
          ? bind_sample_argument(scope, sample.repeatable(), TypeId::Float8, "REPEATABLE")
          : nullptr};
  return item;
}

}  // namespace asofdb
