#include "planner/binder/expression/names.h"

#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/ctid.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/partitions.h"

namespace asofdb {
namespace {

struct FoundRange {
  QueryScope* scope = nullptr;
  const VisibleRange* visible = nullptr;

  FromRange& range() const { return *visible->range; }
};

// The parts of a name before its column or star.
struct RangeName {
  std::string_view schema;
  std::string_view alias;
};

bool is_named(const Binding& binding, const FromRange& range, RangeName name) {
  if (range.alias != name.alias) return false;
  if (name.schema.empty()) return true;
  const auto schema = binding.catalog().find_schema(name.schema);
  return schema && range.relation && !range.is_aliased && range.relation->parent == schema->oid;
}

// In the innermost scope that has any.
std::vector<FoundRange> ranges_named(QueryScope& start, RangeName name) {
  std::vector<FoundRange> found;
  for (QueryScope* scope = &start; scope && found.empty(); scope = scope->parent) {
    if (scope->hides_names) continue;
    for (const VisibleRange& visible : scope->names) {
      if (visible.by_alias && is_named(start.binding, *visible.range, name)) {
        found.push_back({scope, &visible});
      }
    }
  }
  return found;
}

SqlError invalid_reference(SqlState state, std::string_view alias) {
  return SqlError(state, "invalid reference to FROM-clause entry for table \"{}\"", alias);
}

SqlError missing_range(const QueryScope& start, std::string_view alias) {
  for (const QueryScope* scope = &start; scope; scope = scope->parent) {
    for (const FromRange& range : scope->ranges) {
      if (range.alias == alias) {
        return invalid_reference(SqlState::UndefinedTable, alias)
            .with_hint(fmt::format("There is an entry for table \"{}\", but it cannot be "
                                   "referenced from this part of the query.",
                                   alias));
      }
      if (range.original_name == alias) {
        return invalid_reference(SqlState::UndefinedTable, alias)
            .with_hint(
                fmt::format("Perhaps you meant to reference the table alias \"{}\".", range.alias));
      }
    }
  }
  return {SqlState::UndefinedTable, "missing FROM-clause entry for table \"{}\"", alias};
}

FoundRange find_range(QueryScope& scope, RangeName name) {
  const std::vector<FoundRange> found = ranges_named(scope, name);
  if (found.empty()) throw missing_range(scope, name.alias);
  if (found.size() > 1) {
    throw SqlError(SqlState::AmbiguousAlias, "table reference \"{}\" is ambiguous", name.alias);
  }
  return found[0];
}

RangeName range_name(const Binding& binding, const NodeList& fields) {
  const int size = fields.size();
  if (size > 4) {
    throw SqlError(SqlState::SyntaxError, "improper qualified name (too many dotted names): {}",
                   dotted_name(fields));
  }
  const CatalogContext& catalog = binding.catalog();
  if (size == 4 && string_of(fields[0]) != catalog.catalog().find(catalog.database())->name) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "cross-database references are not implemented: {}", dotted_name(fields));
  }
  return {size > 2 ? std::string_view(string_of(fields[size - 3])) : std::string_view(),
          string_of(fields[size - 2])};
}

void count_reference(const FoundRange& found) {
  if (!found.visible->is_usable) {
    throw invalid_reference(SqlState::InvalidColumnReference, found.range().alias)
        .with_detail("A LATERAL item can read only the left side of an INNER or LEFT join.");
  }
  ++found.scope->column_references;
  found.range().is_read = true;
}

SqlError ambiguous_column(std::string_view name) {
  return {SqlState::AmbiguousColumn, "column reference \"{}\" is ambiguous", name};
}

const RangeColumn* find_column(const FromRange& range, std::string_view name) {
  const RangeColumn* found = nullptr;
  for (const RangeColumn& column : range.columns) {
    if (column.name != name) continue;
    if (found) throw ambiguous_column(name);
    found = &column;
  }
  return found;
}

bool has_table_oid(const FromRange& range, std::string_view name) {
  return name == "tableoid" && range.relation &&
         (range.relation->kind != ObjectKind::View || range.relation->oid < first_user_oid);
}

bool has_ctid(const FromRange& range, std::string_view name) {
  return name == "ctid" && range.relation && range.relation->as<TableDefinition>();
}

ExprPtr read_row_id(Binding& binding, const FromRange& range) {
  std::optional<ColumnId>& id = range.scan->row_id;
  if (!id) id = binding.columns.add(TypeId::Int8, "ctid", range.alias);
  return binding.columns.ref(*id);
}

ExprPtr read_ctid(Binding& binding, const FromRange& range) {
  if (!range.scan) throw unsupported("ctid of a row that is being written or computed");
  ExprPtr id = read_row_id(binding, range);
  if (range.scan->table->is_partitioned()) id = id_within_leaf(std::move(id));
  return resolve_function(ctid_function, {std::move(id)}, binding.resolve);
}

// Null unless the range is a partitioned table.
ExprPtr read_leaf_oid(Binding& binding, const FromRange& range) {
  const auto* table = range.relation->as<TableDefinition>();
  if (!table || !table->is_partitioned()) return nullptr;
  if (range.is_written_row || !range.scan) {
    ColumnList row;
    for (const RangeColumn& column : range.columns) row.push_back(column.expr->column);
    return leaf_oid_of_values(binding, *table, row);
  }
  return leaf_oid_of_row(binding.catalog().catalog(), *table, read_row_id(binding, range));
}

// The value, or NULL in the rows that an outer join supplies in place of the range's.
ExprPtr where_present(Binding& binding, FromRange& range, ExprPtr value) {
  if (!range.nullable_input) return value;
  if (!range.presence) {
    auto marked = make_node<AssignUniqueId>(std::move(*range.nullable_input));
    marked->column = binding.columns.add(TypeId::Int8, "row", range.alias);
    range.presence = binding.columns.ref(marked->column);
    *range.nullable_input = std::move(marked);
  }
  const Type type = value->type;
  return make_case(
      {make_is_not_null(range.presence), std::move(value), make_constant(Value::null(type))});
}

ExprPtr located(const ExprPtr& expr, SourceOffset offset) {
  if (!expr->is(ExprKind::Column)) return expr;
  auto copy = std::make_shared<Expr>(*expr);
  copy->offset = offset;
  return copy;
}

ExprPtr whole_row(QueryScope& scope, const FoundRange& found, SourceOffset offset) {
  count_reference(found);
  Binding& binding = scope.binding;
  FromRange& range = found.range();
  if (range.is_scalar) return located(range.columns[0].expr, offset);
  std::vector<NamedExpr> fields;
  for (const RangeColumn& column : range.columns) {
    use_column(binding, column);
    fields.push_back({column.name, located(column.expr, offset)});
    if (binding.notes) {
      binding.notes->using_columns.push_back(describe_column(scope, range, column));
    }
  }
  const ExprPtr row = make_row(binding, fields);
  ExprPtr result = where_present(binding, range, row);
  binding.set_shape(result, *binding.shape_of(*row));
  return result;
}

// Null if the range has no such column.
ExprPtr read_column(QueryScope& scope, const FoundRange& found, const pg::ColumnRef& reference) {
  const std::string& name = string_of(*reference.fields().rbegin());
  FromRange& range = found.range();
  const RangeColumn* column = find_column(range, name);
  if (!column && !has_table_oid(range, name) && !has_ctid(range, name)) return nullptr;
  count_reference(found);
  if (!column && range.needs_privileges) scope.binding.use(range.relation, Privilege::Select);
  if (!column && has_ctid(range, name)) return read_ctid(scope.binding, range);
  if (!column) {
    if (ExprPtr leaf = read_leaf_oid(scope.binding, range)) return leaf;
    const Value oid = Value::of_integer(TypeId::ObjectId, range.relation->oid);
    return where_present(scope.binding, range, make_constant(oid));
  }
  use_column(scope.binding, *column);
  if (SqlNotes* notes = scope.binding.notes) {
    notes->columns.push_back({&reference, describe_column(scope, range, *column)});
  }
  return located(column->expr, reference.location());
}

ExprPtr bind_bare_name(QueryScope& start, const pg::ColumnRef& reference) {
  const std::string& name = string_of(reference.fields(0));
  for (QueryScope* scope = &start; scope; scope = scope->parent) {
    if (scope->hides_names) continue;
    ExprPtr result;
    for (const VisibleRange& visible : scope->names) {
      if (!visible.by_column) continue;
      ExprPtr column = read_column(start, {scope, &visible}, reference);
      if (column && result) throw ambiguous_column(name);
      if (column) result = std::move(column);
    }
    if (result) return result;
  }
  if (!ranges_named(start, {.alias = name}).empty()) {
    return whole_row(start, find_range(start, {.alias = name}), reference.location());
  }
  throw with_spelling_hint(
      SqlError(SqlState::UndefinedColumn, "column \"{}\" does not exist", name), start, {}, name);
}

std::vector<FoundRange> ranges_of_star(QueryScope& scope, const NodeList& fields) {
  if (fields.size() > 1) return {find_range(scope, range_name(scope.binding, fields))};
  std::vector<FoundRange> ranges;
  for (const VisibleRange& visible : scope.names) {
    if (visible.by_column) ranges.push_back({&scope, &visible});
  }
  if (ranges.empty()) {
    throw SqlError(SqlState::SyntaxError, "SELECT * with no tables specified is not valid");
  }
  return ranges;
}

}  // namespace

ExprPtr bind_column_ref(QueryScope& scope, const pg::ColumnRef& reference) {
  if (ExprPtr argument = bind_parameter_name(scope, reference)) return argument;
  const NodeList& fields = reference.fields();
  if (fields.size() == 1) return bind_bare_name(scope, reference);
  const FoundRange found = find_range(scope, range_name(scope.binding, fields));
  if (fields.rbegin()->has_a_star()) return whole_row(scope, found, reference.location());
  if (ExprPtr column = read_column(scope, found, reference)) return column;
  const std::string& alias = found.range().alias;
  const std::string& name = string_of(*fields.rbegin());
  throw with_spelling_hint(
      SqlError(SqlState::UndefinedColumn, "column {}.{} does not exist", alias, name), scope, alias,
      name);
}

std::vector<NamedExpr> expand_column_star(QueryScope& scope, const pg::ColumnRef& star) {
  std::vector<NamedExpr> columns;
  SqlNotes::Star note{.reference = &star};
  for (const FoundRange& found : ranges_of_star(scope, star.fields())) {
    count_reference(found);
    for (const RangeColumn& column : found.range().columns) {
      use_column(scope.binding, column);
      columns.push_back({column.name, located(column.expr, star.location())});
      if (scope.binding.notes)
        note.columns.push_back(describe_column(scope, found.range(), column));
    }
  }
  const auto is_of_relation = [](const SqlNotes::Column& c) { return c.source.object != 0; };
  if (std::ranges::any_of(note.columns, is_of_relation)) {
    scope.binding.notes->stars.push_back(std::move(note));
  }
  return columns;
}

void use_column(Binding& binding, const RangeColumn& column) {
  if (!column.owner || !column.owner->needs_privileges) return;
  const RelationPtr& relation = column.owner->relation;
  const size_t position = relation->position_of(column.number);
  binding.use_columns(relation, Privilege::Select, {&position, 1});
}

bool has_input_column(const QueryScope& scope, std::string_view name) {
  return std::ranges::any_of(scope.names, [&](const VisibleRange& visible) {
    return visible.by_column && find_column(*visible.range, name);
  });
}

SqlNotes::Column describe_column(QueryScope& scope, const FromRange& range,
                                 const RangeColumn& column) {
  SqlNotes::Column described{.name = column.name, .is_aliased = column.is_aliased};
  if (column.owner && column.owner->relation) {
    described.source = {column.owner->relation->oid, column.number};
    described.is_of_own_row = !column.owner->needs_privileges;
    described.is_in_subquery = scope.parent != nullptr;
  }
  for (const FromRange* candidate : {&range, static_cast<const FromRange*>(column.owner)}) {
    if (!candidate) continue;
    const std::vector<FoundRange> found = ranges_named(scope, {.alias = candidate->alias});
    if (found.size() == 1 && &found[0].range() == candidate) {
      described.qualifier = candidate->alias;
      break;
    }
  }
  return described;
}

}  // namespace asofdb
