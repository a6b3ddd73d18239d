#include "planner/binder/conflict_target.h"

#include <algorithm>

#include "catalog/schema/bound_index.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/expression.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/simplify.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// The list and the WHERE of the clause, in the form of a BoundIndex.
struct ConflictTarget {
  ExprList keys;
  ExprList predicate;

  // Neither the order of keys nor repeating one matters.
  bool matches(const BoundIndex& index) const {
    const auto are_among = [](const ExprList& some, const ExprList& all) {
      return std::ranges::all_of(some, [&](const ExprPtr& one) {
        return std::ranges::any_of(all,
                                   [&](const ExprPtr& other) { return same_expr(*one, *other); });
      });
    };
    return are_among(keys, index.keys) && are_among(index.keys, keys) &&
           implies_all(predicate, index.predicate);
  }
};

void require_plain_element(const pg::IndexElem& element, SourceOffset offset) {
  if (element.ordering() != pg::SORTBY_DEFAULT ||
      element.nulls_ordering() != pg::SORTBY_NULLS_DEFAULT) {
    throw SqlError(SqlState::InvalidColumnReference,
                   "ASC, DESC and NULLS are not allowed in ON CONFLICT clause")
        .at(offset);
  }
  if (!element.collation().empty() || !element.opclass().empty()) {
    throw unsupported("a collation or operator class in ON CONFLICT").at(offset);
  }
}

ConflictTarget bind_conflict_target(QueryScope& scope, const pg::InferClause& infer,
                                    const TableDefinition& table, const ColumnList& row) {
  ColumnMap positions;
  for (ColumnId position = 0; position < row.size(); ++position)
    positions[row[position]] = position;
  const ResolveContext& resolve = scope.binding.resolve;
  ConflictTarget target;
  for (const pg::Node& node : infer.index_elems()) {
    const pg::IndexElem& element = node.index_elem();
    require_plain_element(element, infer.location());
    if (element.has_expr()) {
      const ExprPtr key = rename_columns(bind_expr(scope, element.expr()), positions);
      target.keys.push_back(simplify_value(key, resolve));
    } else if (const std::optional<size_t> position = table.find_column(element.name())) {
      target.keys.push_back(make_column(*position, table.columns[*position].type));
    } else {
      throw SqlError(SqlState::UndefinedColumn, "column \"{}\" does not exist", element.name())
          .at(infer.location());
    }
  }
  if (infer.has_where_clause()) {
    const ExprPtr condition = bind_condition(scope, infer.where_clause(), "WHERE");
    target.predicate = simplify_conjuncts({rename_columns(condition, positions)}, resolve);
  }
  return target;
}

}  // namespace

std::vector<uint32_t> infer_arbiters(QueryScope& scope, const pg::OnConflictClause& conflict,
                                     const TablePtr& table, const ColumnList& row) {
  const std::string& constraint = conflict.infer().conname();
  const ConflictTarget target = bind_conflict_target(scope, conflict.infer(), *table, row);
  std::vector<uint32_t> arbiters;
  for (const BoundIndexPtr& index : bound_indexes(scope.binding.catalog().catalog(), table)) {
    const IndexDefinition& definition = table->indexes[index->position];
    const bool is_named =
        definition.constraint != KeyConstraint::None && definition.name == constraint;
    if (definition.is_unique && (!conflict.has_infer() || is_named || target.matches(*index))) {
      arbiters.push_back(index->position);
    }
  }
  if (!arbiters.empty() || !conflict.has_infer()) return arbiters;
  if (!constraint.empty()) {
    throw SqlError(SqlState::UndefinedObject, "constraint \"{}\" for table \"{}\" does not exist",
                   constraint, table->name);
  }
  throw SqlError(SqlState::InvalidColumnReference,
                 "there is no unique or exclusion constraint matching the ON CONFLICT "
                 "specification");
}

}  // namespace asofdb
