#include "planner/binder/stored_sql.h"

#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "functions/check_cancellation.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/modify.h"
#include "planner/binder/query/query.h"
#include "planner/binder/sql_rewriter.h"

namespace asofdb {
namespace {

// A binding that notes what the names of its text mean.
struct NotedBinding {
  NotedBinding(const Statement& part, const BindContext& context) : binding(&part, context, {}) {
    binding.notes = &notes;
    binding.applies_policies = false;
  }

  // For text that is stored already.
  void trust_literals() { binding.literal_context.catalog = binding.catalog_for_stored_text(); }

  std::vector<NamedType> bind_as_query() {
    std::vector<NamedType> columns;
    BoundQuery query = bind_query(binding, nullptr, binding.source->tree().select_stmt());
    for (const QueryColumn& column : query.columns) {
      const ColumnInfo& info = binding.columns[column.id];
      columns.push_back({column.name, info.type, info.collation.id,
                         binding.domain_of(*binding.columns.ref(column.id))});
    }
    return columns;
  }

  // `table` is null for an expression that must read no column.
  ExprPtr bind_as_expression(const Clause& place, const RelationDefinition* table) {
    QueryScope scope(binding, nullptr);
    if (table) {
      const ColumnList columns = add_row_columns(binding, *table, table->name);
      scope.names = {{&add_row_range(scope, unowned(*table), table->name, columns)}};
    }
    return bind_expr_in(scope, place, binding.source->tree());
  }

  void bind_as_policy(const RelationDefinition& table) {
    require_type(binding, bind_as_expression(clause::policy, &table), TypeId::Bool, "POLICY",
                 start_of(binding.source->tree()));
    if (std::ranges::any_of(notes.using_columns, &SqlNotes::Column::is_of_own_row)) {
      throw unsupported("a whole-row reference in a policy");
    }
  }

  SqlRewriter rewriter(const Renaming* renaming = nullptr) const {
    return {*binding.source, notes, binding.catalog(), binding.settings(), renaming};
  }

  std::vector<Dependency> dependencies() const {
    return notes.dependencies(binding.catalog().catalog());
  }

  SqlNotes notes;
  Binding binding;
};

// A star cannot be spelled out where two of its columns have one name.
void check_stored_query(const StoredQuery& stored, const BindContext& context) {
  const auto same = [](const NamedType& a, const NamedType& b) {
    return a.name == b.name && a.type == b.type;
  };
  std::string problem = "Its columns would change.";
  try {
    const Statement parsed = parse_stored_query(stored.sql);
    if (std::ranges::equal(NotedBinding(parsed, context).bind_as_query(), stored.columns, same)) {
      return;
    }
  } catch (const SqlError& error) {
    check_cancellation(context.function_context);
    problem = fmt::format("With its names spelled out it fails: {}.", error.message());
  }
  throw unsupported("a view of this query")
      .with_detail(problem)
      .with_hint("List the columns instead of *, and give each table an alias of its own.");
}

std::string_view place_of(TableExpressionKind kind) {
  if (kind == TableExpressionKind::Check) return "check constraint";
  if (kind == TableExpressionKind::Generation) return "column generation expression";
  if (kind == TableExpressionKind::PartitionKey) return "partition key expression";
  return kind == TableExpressionKind::IndexKey ? "index expression" : "index predicate";
}

// `assigned` is the column that a generation expression is for.
StoredTableExpression store_row_expression(const Statement& expression, TableExpressionKind kind,
                                           const RelationDefinition& table,
                                           const BindContext& context,
                                           const ColumnDefinition* assigned) {
  NotedBinding noted(expression, context);
  const ExprPtr value = noted.bind_as_expression(clause::standalone(place_of(kind)), &table);
  if (assigned) {
    require_immutable(*value, kind);
    assign_to_column_type(noted.binding, value, *assigned, "default expression", no_offset);
  } else if (kind == TableExpressionKind::Check || kind == TableExpressionKind::IndexPredicate) {
    require_type(noted.binding, value, TypeId::Bool,
                 kind == TableExpressionKind::Check ? "CHECK" : "WHERE",
                 start_of(expression.tree()));
  }
  if (!noted.notes.using_columns.empty()) {
    throw unsupported(fmt::format("a whole-row reference in a {}", place_of(kind)));
  }
  StoredTableExpression stored{.expression = {noted.rewriter().expression(), noted.dependencies()}};
  std::erase_if(stored.expression.dependencies, [&](const Dependency& dependency) {
    return dependency.object == table.oid && dependency.column != 0;
  });
  for (const ColumnId position : columns_of(*value)) {
    stored.columns.push_back(table.columns[position].number);
  }
  return stored;
}

}  // namespace

StoredQuery store_view_query(const Statement& query, const BindContext& context) {
  NotedBinding noted(query, context);
  StoredQuery stored{.columns = noted.bind_as_query()};
  stored.sql = noted.rewriter().query();
  stored.dependencies = noted.dependencies();
  check_stored_query(stored, context);
  return stored;
}

StoredExpression store_default(const Statement& expression, const ColumnDefinition& column,
                               const BindContext& context) {
  NotedBinding noted(expression, context);
  ExprPtr value;
  try {
    value = noted.bind_as_expression(clause::default_value, nullptr);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::UndefinedColumn) throw;
    throw SqlError(SqlState::FeatureNotSupported,
                   "cannot use column reference in DEFAULT expression")
        .at(error.offset());
  }
  assign_to_column(noted.binding, value, column, "default expression", no_offset);
  return {noted.rewriter().expression(), noted.dependencies()};
}

StoredTableExpression store_table_expression(const Statement& expression, TableExpressionKind kind,
                                             const RelationDefinition& table,
                                             const BindContext& context) {
  return store_row_expression(expression, kind, table, context, nullptr);
}

StoredExpression store_generation(const Statement& expression, const ColumnDefinition& column,
                                  const RelationDefinition& table, const BindContext& context) {
  StoredTableExpression stored =
      store_row_expression(expression, TableExpressionKind::Generation, table, context, &column);
  for (const AttributeNumber number : stored.columns) {
    const ColumnDefinition& input = table.columns[table.position_of(number)];
    if (!input.is_generated) continue;
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "cannot use generated column \"{}\" in column generation expression", input.name)
        .with_detail("A generated column cannot reference another generated column.");
  }
  return std::move(stored.expression);
}

StoredExpression store_domain_check(const Statement& condition, const RelationDefinition& domain,
                                    const BindContext& context) {
  return store_table_expression(condition, TableExpressionKind::Check, domain, context).expression;
}

StoredExpression store_policy_condition(const Statement& condition, const RelationDefinition& table,
                                        const BindContext& context) {
  NotedBinding noted(condition, context);
  noted.bind_as_policy(table);
  return {noted.rewriter().condition(), noted.dependencies()};
}

void require_immutable(const Expr& expr, TableExpressionKind kind) {
  const auto may_vary = [](const Expr& part) {
    return part.function && part.function->volatility != Volatility::Immutable;
  };
  if (!any_part(expr, may_vary)) return;
  if (kind == TableExpressionKind::Generation) {
    throw SqlError(SqlState::InvalidObjectDefinition, "generation expression is not immutable");
  }
  throw SqlError(SqlState::InvalidObjectDefinition, "functions in {} must be marked IMMUTABLE",
                 place_of(kind));
}

std::string rename_in_view(const RelationDefinition& view, const Renaming& renaming,
                           const BindContext& context) {
  const Statement stored = parse_stored_query(defining_query(view)->sql);
  NotedBinding noted(stored, context);
  noted.binding.open_views.push_back(view.oid);
  noted.trust_literals();
  noted.bind_as_query();
  return noted.rewriter(&renaming).query();
}

std::string rename_in_policy(const std::string& sql, const RelationDefinition& table,
                             const Renaming& renaming, const BindContext& context) {
  const Statement stored = parse_stored_expression(sql);
  NotedBinding noted(stored, context);
  noted.trust_literals();
  noted.bind_as_policy(table);
  return noted.rewriter(&renaming).condition();
}

std::string rename_in_expression(const std::string& sql, const RelationDefinition& table,
                                 const Renaming& renaming, const BindContext& context) {
  const Statement stored = parse_stored_expression(sql);
  NotedBinding noted(stored, context);
  noted.trust_literals();
  noted.bind_as_expression(clause::standalone("a stored expression"), &table);
  return noted.rewriter(&renaming).expression();
}

}  // namespace asofdb
