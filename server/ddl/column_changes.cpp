#include "server/ddl/column_changes.h"

#include <algorithm>

#include "catalog/schema/bound_index.h"
#include "common/enum_labels.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/generation.h"
#include "server/ddl/policy_statements.h"
#include "server/ddl/table_parts.h"

namespace asofdb {
namespace {

void require_no_view_of(const Catalog& catalog, Dependency column) {
  for (const ObjectPtr& object : catalog.dependents(column.object)) {
    const DefiningQuery* query = defining_query(*object);
    if (!query || std::ranges::count(query->dependencies, column) == 0) continue;
    throw SqlError(SqlState::FeatureNotSupported, "cannot alter type of a column used by a view")
        .with_hint(fmt::format("Drop {} \"{}\" first, and create it again afterwards.",
                               kind_name(object->kind), object->name));
  }
}

void require_indexable(const TableDefinition& table, const ColumnDefinition& column) {
  const auto is_sorted_on_it = [&](const IndexDefinition& index) {
    return index.method == "btree" &&
           std::ranges::count(index.keys, column.number, &IndexKey::column) > 0;
  };
  if (std::ranges::any_of(table.indexes, is_sorted_on_it)) require_btree_order(column.type);
}

}  // namespace

void ColumnChanges::prepare_type_change(const pg::AlterTableCmd& command) {
  if (!old_rows_) old_rows_.emplace(ddl_, ddl_.table(table_));
  const pg::ColumnDef& written = command.def().column_def();
  const size_t position = column_position(old_rows_->table(), command.name());
  const ColumnDefinition& column = old_rows_->table().columns[position];
  column_type(ddl_, written);
  const DeclaredType type = resolve_type_name(written.type_name(), ddl_.names());
  const Collation collation = declared_collation(ddl_, written, type);
  if (!columns_generated_from(ddl_, old_rows_->table(), position).empty()) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "cannot alter type of a column used by a generated column");
  }
  if (column.is_generated && written.has_raw_default()) {
    throw SqlError(SqlState::InvalidColumnDefinition,
                   "cannot specify USING when altering type of generated column");
  }
  TableDefinition scratch;
  append_column(scratch, column.name, type, collation);
  type_changes_.push_back({column, type, collation, bind_conversion(written, position, type.type)});
}

ExprPtr ColumnChanges::bind_conversion(const pg::ColumnDef& written, size_t position,
                                       Type type) const {
  const TableDefinition& table = old_rows_->table();
  const ColumnDefinition& column = table.columns[position];
  const EnumNaming naming(ddl_.host().settings().enums.get());
  const BindContext context = ddl_.host().bind_context();
  ExprPtr value = make_column(position, column.type);
  if (written.has_raw_default()) {
    const Statement conversion = ddl_.part(written.raw_default());
    const pg::A_Const& literal = written.raw_default().a_const();
    if (literal.isnull() || literal.has_sval()) {
      value = bind_standalone_expression(conversion, type, context, {});
    } else {
      const StoredTableExpression stored =
          store_table_expression(conversion, TableExpressionKind::IndexKey, table, context);
      value = bind_stored_expression(stored.expression.sql, table, context);
    }
  }
  if (!can_coerce(value->type, type, Coercion::Assignment)) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "column \"{}\" cannot be cast automatically to type {}", column.name,
                   type.sql_name())
        .with_hint(
            fmt::format("Add USING {}::{}.", sql_identifier(column.name), type.declaration()));
  }
  return coerce(value, type, Coercion::Assignment, {context.functions, context.function_context});
}

void ColumnChanges::change_types() {
  if (type_changes_.empty()) return;
  const auto table = ddl_.copy_of<TableDefinition>(table_);
  for (const TypeChange& change : type_changes_) {
    ColumnDefinition& column = table->columns[column_position(*table, change.old_column.name)];
    if (column.type != change.old_column.type) {
      throw SqlError(SqlState::FeatureNotSupported, "cannot alter type of column \"{}\" twice",
                     column.name);
    }
    if (column.identity != Identity::None) {
      throw unsupported("changing the type of an identity column");
    }
    column.type = change.type.type;
    column.domain = change.type.domain;
    column.collation = change.collation;
    bind_default(column, ddl_.host().bind_context());
    require_no_view_of(ddl_.catalog(), {table_, column.number});
    require_no_policy_on(ddl_.catalog(), {table_, column.number});
    require_indexable(*table, column);
  }
  give_empty_storage(ddl_, *table);
  ddl_.put(table);
}

void ColumnChanges::note_new_column() {
  const TablePtr table = ddl_.table(table_);
  const ColumnDefinition& column = table->columns.back();
  if (column.default_value || column.domain.oid != 0) new_defaults_.push_back(column.number);
}

Task<void> ColumnChanges::update_rows() {
  if (!old_rows_ && (new_defaults_.empty() || !may_have_rows(ddl_, *ddl_.table(table_)))) co_return;
  const TablePtr table = ddl_.table(table_);
  std::vector<NewValue> values;
  for (const TypeChange& change : type_changes_) {
    values.push_back({change.old_column.number, change.value});
  }
  for (const AttributeNumber number : new_defaults_) {
    const ColumnDefinition& column = table->columns[table->position_of(number)];
    values.push_back({number, bind_default(column, ddl_.host().bind_context())});
  }
  const auto varies = [&](const NewValue& value) {
    return is_volatile(*value.expr) ||
           table->columns[table->position_of(value.column)].is_generated;
  };
  if (!old_rows_ && std::ranges::none_of(values, varies)) co_return record_missing_values(values);
  if (!old_rows_) old_rows_.emplace(ddl_, table);
  co_await rewrite_table(ddl_, *std::move(old_rows_), std::move(values));
}

Task<void> ColumnChanges::recheck_keys() {
  if (type_changes_.empty()) co_return;
  std::vector<AttributeNumber> retyped;
  for (const TypeChange& change : type_changes_) retyped.push_back(change.old_column.number);
  co_await recheck_references(ddl_, table_, std::move(retyped));
}

// A default that is the same for all rows needs no rewrite.
void ColumnChanges::record_missing_values(const std::vector<NewValue>& defaults) const {
  const auto table = ddl_.copy_of<TableDefinition>(table_);
  for (const auto& [number, expr] : defaults) {
    ColumnDefinition& column = table->columns[table->position_of(number)];
    const Value constant = evaluate_constant(expr, ddl_.host().bind_context().function_context);
    if (!constant.is_null()) column.missing_value = constant.retyped(column.type);
  }
  ddl_.put(table);
}

}  // namespace asofdb
