#include <algorithm>
#include <array>

#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/query.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// One operand, with an expression of its plan for each column of the result.
struct SetOperand {
  PlanPtr plan;
  ExprList values;
};
using SetOperands = std::array<SetOperand, 2>;

std::string_view operation_name(pg::SetOperation operation) {
  if (operation == pg::SETOP_UNION) return "UNION";
  return operation == pg::SETOP_INTERSECT ? "INTERSECT" : "EXCEPT";
}

// An operand cannot be iterated if more rows in it can mean fewer in the result, or counts matter.
std::string_view recursion_barrier(const pg::SelectStmt& query, bool is_right) {
  const bool is_barred = query.op() != pg::SETOP_UNION &&
                         (query.all() || (is_right && query.op() == pg::SETOP_EXCEPT));
  return is_barred ? operation_name(query.op()) : std::string_view();
}

bool have_same_fields(const Binding& binding, const Expr& a, const Expr& b) {
  const RecordShape* first = binding.shape_of(a);
  const RecordShape* second = binding.shape_of(b);
  return first && second &&
         std::ranges::equal(*first, *second, {}, &NamedType::type, &NamedType::type);
}

// Adds an input to a UnionAll or RecursiveUnion, and returns its columns.
ColumnList add_operand(Binding& binding, PlanNode& node, SetOperand operand) {
  ColumnList columns;
  std::vector<Assignment> assignments;
  bool computes = false;
  for (const ExprPtr& value : operand.values) {
    const bool is_column = value->is(ExprKind::Column);
    computes = computes || !is_column;
    columns.push_back(is_column ? value->column : binding.columns.add(value->type, "value"));
    assignments.push_back({columns.back(), value});
  }
  node.inputs.push_back(computes ? make_project(std::move(operand.plan), std::move(assignments))
                                 : std::move(operand.plan));
  return columns;
}

PlanPtr make_union_all(Binding& binding, const ColumnList& columns, SetOperands operands) {
  auto all = make_node<UnionAll>();
  all->columns = columns;
  for (SetOperand& operand : operands) {
    ColumnList own = add_operand(binding, *all, std::move(operand));
    auto* nested = all->inputs.back()->as<UnionAll>();
    if (!nested || nested->columns != own) {
      all->input_columns.push_back(std::move(own));
      continue;
    }
    const PlanPtr merged = std::move(all->inputs.back());
    all->inputs.pop_back();
    std::ranges::move(nested->inputs, std::back_inserter(all->inputs));
    std::ranges::move(nested->input_columns, std::back_inserter(all->input_columns));
  }
  return all;
}

std::unique_ptr<Aggregate> group_equal_rows(Binding& binding, PlanPtr input,
                                            const ColumnList& columns) {
  auto groups = make_node<Aggregate>(std::move(input));
  groups->keys = pass_through(columns, binding.columns);
  // With no key at all, even an empty input would give a row.
  if (columns.empty())
    groups->keys.push_back({binding.columns.add(TypeId::Bool, "row"), make_bool(true)});
  return groups;
}

PlanPtr repeat_rows(Binding& binding, PlanPtr input, ExprPtr times) {
  auto expand = make_node<ExpandSets>(std::move(input));
  expand->calls.push_back(make_set_call(
      binding, "generate_series", {ExprList{make_constant(Value::int8(1)), std::move(times)}}));
  return expand;
}

// Counts how often each row comes from either side, and keeps it as often as the operation says.
PlanPtr intersect_or_except(Binding& binding, const pg::SelectStmt& query,
                            const ColumnList& columns, SetOperands operands) {
  ColumnList with_sides = columns;
  std::vector<AggregateCall> counts;
  for (size_t side = 0; side < 2; ++side) {
    operands[side].values.push_back(make_bool(true));
    operands[1 - side].values.push_back(make_constant(Value::null(TypeId::Bool)));
    with_sides.push_back(binding.columns.add(TypeId::Bool, side == 0 ? "is_left" : "is_right"));
    ResolvedAggregate count =
        resolve_aggregate("count", {binding.columns.ref(with_sides.back())}, binding.resolve);
    counts.push_back({binding.columns.add(TypeId::Int8, side == 0 ? "left_rows" : "right_rows"),
                      std::move(count.function), std::move(count.args)});
  }
  const ExprPtr left = binding.columns.ref(counts[0].column);
  const ExprPtr right = binding.columns.ref(counts[1].column);
  auto groups =
      group_equal_rows(binding, make_union_all(binding, with_sides, std::move(operands)), columns);
  groups->calls = std::move(counts);

  const bool is_intersect = query.op() == pg::SETOP_INTERSECT;
  if (query.all()) {
    return repeat_rows(binding, std::move(groups),
                       is_intersect
                           ? resolve_greatest_or_least(false, {left, right}, binding.resolve)
                           : resolve_operator("-", {left, right}, binding.resolve));
  }
  const ExprPtr zero = make_constant(Value::int8(0));
  return make_filter(
      std::move(groups),
      {make_compare(CompareOp::Greater, left, zero),
       make_compare(is_intersect ? CompareOp::Greater : CompareOp::Equal, right, zero)});
}

// The values of a column on both sides, with their common type.
ExprList unified_column(Binding& binding, const pg::SelectStmt& query, const QueryColumn& left,
                        const QueryColumn& right) {
  ExprList values = {value_of(binding, left), value_of(binding, right)};
  try {
    unify_types(binding, values, operation_name(query.op()));
  } catch (const SqlError& error) {
    throw error.at(right.offset);
  }
  if (query.op() != pg::SETOP_UNION || !query.all()) {
    require_equality(binding, values[0], left.offset);
  }
  return values;
}

// The rounds of a recursive query must all have the type that its working table was given.
void keep_working_type(Binding& binding, const CommonTable& cte, size_t index, ExprList& values,
                       SourceOffset offset) {
  const Type type = binding.columns[cte.query.columns[index].id].type;
  if (values[0]->type.id != type.id || values[0]->type.is_array != type.is_array ||
      (type.typmod != no_typmod && values[0]->type.typmod != type.typmod)) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "recursive query \"{}\" column {} has type {} in non-recursive term but type {} "
                   "overall",
                   cte.definition->ctename(), index + 1, type.declaration(),
                   values[0]->type.declaration())
        .with_hint("Cast the output of the non-recursive term to the correct type.")
        .at(offset);
  }
  for (ExprPtr& value : values) value = coerce(value, type, Coercion::Implicit, binding.resolve);
}

PlanPtr make_recursive_union(Binding& binding, const pg::SelectStmt& query, const CommonTable& cte,
                             const ColumnList& columns, SetOperands operands) {
  if (!query.sort_clause().empty() || query.has_limit_count() || query.has_limit_offset()) {
    throw unsupported("ORDER BY, LIMIT or OFFSET in a recursive query");
  }
  check_recursive_term(cte, *operands[1].plan);
  auto node = make_node<RecursiveUnion>();
  node->cte = cte.id;
  node->name = cte.definition->ctename();
  node->distinct = !query.all();
  node->columns = columns;
  for (SetOperand& operand : operands) {
    node->input_columns.push_back(add_operand(binding, *node, std::move(operand)));
  }
  return node;
}

PlanPtr combine_operands(Binding& binding, const pg::SelectStmt& query, const ColumnList& columns,
                         SetOperands operands) {
  if (query.op() != pg::SETOP_UNION) {
    return intersect_or_except(binding, query, columns, std::move(operands));
  }
  PlanPtr all = make_union_all(binding, columns, std::move(operands));
  return query.all() ? std::move(all) : group_equal_rows(binding, std::move(all), columns);
}

}  // namespace

BoundQuery bind_set_operation(QueryScope& scope, const pg::SelectStmt& query,
                              const QueryOptions& options) {
  Binding& binding = scope.binding;
  CommonTable* cte = query.op() == pg::SETOP_UNION ? options.recursive : nullptr;
  BoundQuery left = bind_query(binding, &scope, query.larg(),
                               {.keeps_untyped = true,
                                .ignores_into = options.ignores_into,
                                .recursion_barrier = recursion_barrier(query, false)});
  if (cte) begin_recursive_term(binding, *cte, left);
  BoundQuery right =
      bind_query(binding, &scope, query.rarg(),
                 {.keeps_untyped = true, .recursion_barrier = recursion_barrier(query, true)});
  if (cte && cte->scans == 0) cte = nullptr;
  if (left.columns.size() != right.columns.size()) {
    throw SqlError(SqlState::SyntaxError, "each {} query must have the same number of columns",
                   operation_name(query.op()))
        .at(right.columns.empty() ? no_offset : right.columns[0].offset);
  }
  SetOperands operands = {SetOperand{std::move(left.plan)}, SetOperand{std::move(right.plan)}};
  BoundQuery result;
  ColumnList columns;
  for (size_t i = 0; i < left.columns.size(); ++i) {
    const QueryColumn& first = left.columns[i];
    ExprList values = unified_column(binding, query, first, right.columns[i]);
    if (cte) keep_working_type(binding, *cte, i, values, first.offset);
    for (size_t side = 0; side < 2; ++side) operands[side].values.push_back(values[side]);
    columns.push_back(binding.columns.add(values[0]->type, first.name, {},
                                          column_collation(values[0]->type, values)));
    if (!cte && have_same_fields(binding, *values[0], *values[1])) {
      binding.describe_like(columns.back(), *values[0]);
      binding.set_domain(columns.back(), {});
    }
    result.columns.push_back({.id = columns.back(), .name = first.name, .offset = first.offset});
  }
  result.plan = cte ? make_recursive_union(binding, query, *cte, columns, std::move(operands))
                    : combine_operands(binding, query, columns, std::move(operands));
  return result;
}

}  // namespace asofdb
