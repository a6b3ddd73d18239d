#include <algorithm>

#include "common/types/nested/record.h"
#include "common/vector/vector_builder.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/names.h"

namespace asofdb {
namespace {

ExprPtr select_field(Binding& binding, const ExprPtr& record, const std::string& name) {
  if (!record->type.is(TypeId::Record)) {
    throw SqlError(SqlState::WrongObjectType,
                   "column notation .{} applied to type {}, which is not a composite type", name,
                   record->type.sql_name());
  }
  if (const RecordShape* shape = binding.shape_of(*record)) {
    const auto field = std::ranges::find(*shape, name, &NamedType::name);
    if (field != shape->end()) {
      return make_record_field(record, field - shape->begin(), field->type);
    }
  }
  throw SqlError(SqlState::UndefinedColumn, "could not identify column \"{}\" in record data type",
                 name);
}

ExprPtr select_elements(QueryScope& scope, ExprPtr container, const pg::A_Indices& indices) {
  ExprPtr lower = indices.has_lidx() ? bind_expr(scope, indices.lidx()) : nullptr;
  ExprPtr upper = indices.has_uidx() ? bind_expr(scope, indices.uidx()) : nullptr;
  if (!indices.is_slice()) {
    return resolve_subscript(std::move(container), std::move(upper), scope.binding.resolve);
  }
  return resolve_slice(std::move(container), std::move(lower), std::move(upper),
                       scope.binding.resolve);
}

std::vector<NamedExpr> record_fields(Binding& binding, const ExprPtr& record) {
  std::vector<NamedExpr> fields;
  for (const NamedType& field : *binding.shape_of(*record)) {
    fields.push_back({field.name, make_record_field(record, fields.size(), field.type)});
  }
  return fields;
}

std::vector<NamedExpr> expand_record(QueryScope& scope, const pg::A_Indirection& star) {
  const ExprPtr record = bind_indirection(scope, star);
  if (!record->type.is(TypeId::Record)) {
    throw SqlError(SqlState::WrongObjectType, "type {} is not composite", record->type.sql_name());
  }
  if (!scope.binding.shape_of(*record)) {
    throw SqlError(SqlState::WrongObjectType, "record type has not been registered");
  }
  return record_fields(scope.binding, reusable(scope, record));
}

}  // namespace

ExprPtr make_row(Binding& binding, const std::vector<NamedExpr>& fields) {
  ExprList values;
  std::vector<std::string> names;
  RecordShape shape;
  for (const NamedExpr& field : fields) {
    values.push_back(with_known_type(binding, field.expr));
    names.push_back(field.name);
    shape.push_back({field.name, values.back()->type});
  }
  ExprPtr row = make_record(std::move(values), std::move(names));
  binding.set_shape(row, std::move(shape));
  return row;
}

ExprPtr test_record_nulls(ExprPtr record, bool wants_null) {
  const auto kernel = [wants_null](const ScalarCall& call) {
    const Vector& records = call.args[0];
    const auto passes = [&](const RecordField& field) {
      return field.value.is_null() == wants_null;
    };
    VectorBuilder out(call.result, call.size);
    for (uint32_t row = 0; row < call.size; ++row) {
      const bool holds = records.is_null(row)
                             ? wants_null
                             : std::ranges::all_of(read_record(records.string_at(row)), passes);
      out.set_value(row, Value::boolean(holds));
    }
    return out.finish();
  };
  return make_call(std::make_shared<const ScalarFunction>(
                       ScalarFunction{.name = wants_null ? "all_fields_null" : "no_field_null",
                                      .is_strict = false,
                                      .can_fail = false,
                                      .kernel = kernel}),
                   TypeId::Bool, {std::move(record)});
}

std::vector<NamedExpr> expand_star(QueryScope& scope, const pg::Node& star) {
  try {
    return star.has_column_ref() ? expand_column_star(scope, star.column_ref())
                                 : expand_record(scope, star.a_indirection());
  } catch (const SqlError& error) {
    throw error.at(start_of(star));
  }
}

ExprList bind_row_items(QueryScope& scope, const NodeList& items) {
  for (const pg::Node& item : items) {
    if (item.has_set_to_default()) throw misplaced_default().at(start_of(item));
  }
  return bind_items_or_defaults(scope, items);
}

ExprList bind_items_or_defaults(QueryScope& scope, const NodeList& items) {
  ExprList exprs;
  exprs.reserve(items.size());
  for (const pg::Node& item : items) {
    if (is_star(item)) {
      for (NamedExpr& column : expand_star(scope, item)) exprs.push_back(column.expr);
    } else {
      exprs.push_back(item.has_set_to_default() ? nullptr : bind_expr(scope, item));
    }
    if (exprs.size() > max_list_columns) {
      throw SqlError(SqlState::TooManyColumns, "rows can have at most {} entries", max_list_columns)
          .at(start_of(item));
    }
  }
  return exprs;
}

ExprPtr bind_row(QueryScope& scope, const pg::RowExpr& row) {
  std::vector<NamedExpr> fields;
  for (ExprPtr& item : bind_row_items(scope, row.args())) {
    fields.push_back({fmt::format("f{}", fields.size() + 1), std::move(item)});
  }
  return make_row(scope.binding, fields);
}

// A final star is left to expand_star, or else means the record itself.
ExprPtr bind_indirection(QueryScope& scope, const pg::A_Indirection& node) {
  if (node.indirection_size() > max_statement_depth) {
    throw SqlError(SqlState::ProgramLimitExceeded, "too many subscripts and field selections");
  }
  ExprPtr result = bind_expr(scope, node.arg());
  for (const pg::Node& step : node.indirection()) {
    if (step.has_string()) result = select_field(scope.binding, result, string_of(step));
    if (step.has_a_indices()) result = select_elements(scope, result, step.a_indices());
  }
  return result;
}

}  // namespace asofdb
