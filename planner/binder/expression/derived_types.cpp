#include "catalog/access/privileges.h"
#include "catalog/context/catalog_context.h"
#include "catalog/system/standard_domains.h"
#include "planner/binder/expression/expression.h"

// Casts to the types that only a cast may name: a relation's row type, and the domains of
// information_schema.
namespace asofdb {
namespace {

ExprPtr with_domain_check(ExprPtr value, const StandardDomain& domain) {
  if (domain.admits == nullptr) return value;
  const auto check = [&domain](const ScalarCall& call) {
    for (uint32_t row = 0; row < call.size; ++row) {
      if (call.args[0].is_null(row) || domain.admits(call.args[0].value_at(row))) continue;
      throw SqlError(SqlState::CheckViolation,
                     "value for domain information_schema.{} violates check constraint",
                     domain.name);
    }
    return call.args[0];
  };
  const Type type = value->type;
  return make_call(std::make_shared<const ScalarFunction>(
                       ScalarFunction{.name = std::string(domain.name), .kernel = check}),
                   type, {std::move(value)});
}

ExprPtr cast_to_row_type(QueryScope& scope, const pg::Node& operand,
                         const RelationDefinition& relation) {
  Binding& binding = scope.binding;
  if (binding.notes) {
    throw unsupported("a row type in a view, default or constraint")
        .with_hint("List the columns instead, as in jsonb_to_record(j) AS r(a int, b text).");
  }
  require_schema_usage(binding.catalog().catalog(), binding.role, relation);
  if (operand.has_a_const() && operand.a_const().isnull()) {
    RecordShape shape;
    for (const ColumnDefinition& column : relation.columns) {
      shape.push_back({column.name, column.type});
    }
    ExprPtr null = make_constant(Value::null(TypeId::Record));
    binding.set_shape(null, std::move(shape));
    return null;
  }
  if (!operand.has_row_expr()) throw unsupported("casting anything but NULL or ROW to a row type");
  const ExprList items = bind_row_items(scope, operand.row_expr().args());
  if (items.size() != relation.columns.size()) {
    throw SqlError(SqlState::CannotCoerce, "cannot cast type record to {}", relation.name)
        .with_detail(items.size() < relation.columns.size() ? "Input has too few columns."
                                                            : "Input has too many columns.");
  }
  std::vector<NamedExpr> fields;
  for (const ColumnDefinition& column : relation.columns) {
    fields.push_back({column.name, coerce(items[fields.size()], column.type, Coercion::Explicit,
                                          binding.resolve)});
  }
  return make_row(binding, fields);
}

}  // namespace

ExprPtr bind_cast_to_derived_type(QueryScope& scope, const pg::TypeCast& cast) {
  const pg::TypeName& type = cast.type_name();
  const NodeList& parts = type.names();
  if (parts.size() > 2 || !type.array_bounds().empty() || !type.typmods().empty() ||
      Type::from_name(builtin_name(parts))) {
    return nullptr;
  }
  const RelationName name{parts.size() == 2 ? string_of(parts[0]) : "", string_of(*parts.rbegin())};
  Binding& binding = scope.binding;
  try {
    if (const StandardDomain* domain = find_standard_domain(name.schema, name.name)) {
      return with_domain_check(
          coerce(bind_expr(scope, cast.arg()), domain->base, Coercion::Explicit, binding.resolve),
          *domain);
    }
    const RelationPtr relation = binding.catalog().find_relation(name);
    if (!relation || relation->kind == ObjectKind::Sequence) return nullptr;
    return cast_to_row_type(scope, cast.arg(), *relation);
  } catch (const SqlError& error) {
    throw error.at(cast.location());
  }
}

}  // namespace asofdb
