#include "planner/binder/syntax.h"

#include <algorithm>

namespace asofdb {
namespace {

SourceOffset earlier(SourceOffset a, SourceOffset b) {
  return a < 0 || b < 0 ? std::max(a, b) : std::min(a, b);
}

struct ImpliedName {
  std::string_view text;
  // A weak name, such as "case", gives way to the type's name in a cast.
  bool is_weak = false;
};

std::string_view last_field(const NodeList& fields) {
  const auto found = std::find_if(fields.rbegin(), fields.rend(),
                                  [](const pg::Node& field) { return field.has_string(); });
  return found == fields.rend() ? std::string_view() : string_of(*found);
}

std::string_view value_function_name(pg::SQLValueFunctionOp function) {
  switch (function) {
    case pg::SVFOP_CURRENT_DATE: return "current_date";
    case pg::SVFOP_CURRENT_TIME:
    case pg::SVFOP_CURRENT_TIME_N: return "current_time";
    case pg::SVFOP_CURRENT_TIMESTAMP:
    case pg::SVFOP_CURRENT_TIMESTAMP_N: return "current_timestamp";
    case pg::SVFOP_LOCALTIME:
    case pg::SVFOP_LOCALTIME_N: return "localtime";
    case pg::SVFOP_LOCALTIMESTAMP:
    case pg::SVFOP_LOCALTIMESTAMP_N: return "localtimestamp";
    case pg::SVFOP_CURRENT_ROLE: return "current_role";
    case pg::SVFOP_CURRENT_USER: return "current_user";
    case pg::SVFOP_USER: return "user";
    case pg::SVFOP_SESSION_USER: return "session_user";
    case pg::SVFOP_CURRENT_CATALOG: return "current_catalog";
    default: return "current_schema";
  }
}

ImpliedName strong_name_or(const pg::Node& expression, std::string_view weak_name,
                           const SubqueryNames& subqueries);

ImpliedName implied_name(const pg::Node& node, const SubqueryNames& subqueries) {
  switch (node.node_case()) {
    case pg::Node::kColumnRef: return {last_field(node.column_ref().fields())};
    case pg::Node::kAIndirection: {
      const std::string_view field = last_field(node.a_indirection().indirection());
      return field.empty() ? implied_name(node.a_indirection().arg(), subqueries)
                           : ImpliedName{field};
    }
    case pg::Node::kFuncCall: return {last_field(node.func_call().funcname())};
    case pg::Node::kAExpr: return {node.a_expr().kind() == pg::AEXPR_NULLIF ? "nullif" : ""};
    case pg::Node::kTypeCast:
      return strong_name_or(node.type_cast().arg(),
                            last_field(node.type_cast().type_name().names()), subqueries);
    case pg::Node::kCaseExpr:
      return strong_name_or(node.case_expr().defresult(), "case", subqueries);
    case pg::Node::kCollateClause: return implied_name(node.collate_clause().arg(), subqueries);
    case pg::Node::kSubLink: {
      if (node.sub_link().sub_link_type() == pg::EXISTS_SUBLINK) return {"exists"};
      if (node.sub_link().sub_link_type() == pg::ARRAY_SUBLINK) return {"array"};
      const auto found = subqueries.find(&node.sub_link());
      return {found == subqueries.end() ? std::string_view() : found->second};
    }
    case pg::Node::kGroupingFunc: return {"grouping"};
    case pg::Node::kAArrayExpr: return {"array"};
    case pg::Node::kRowExpr: return {"row"};
    case pg::Node::kCoalesceExpr: return {"coalesce"};
    case pg::Node::kMinMaxExpr:
      return {node.min_max_expr().op() == pg::IS_GREATEST ? "greatest" : "least"};
    case pg::Node::kSqlvalueFunction: return {value_function_name(node.sqlvalue_function().op())};
    default: return {};
  }
}

ImpliedName strong_name_or(const pg::Node& expression, std::string_view weak_name,
                           const SubqueryNames& subqueries) {
  const ImpliedName inner = implied_name(expression, subqueries);
  return inner.text.empty() || inner.is_weak ? ImpliedName{weak_name, true} : inner;
}

}  // namespace

std::string dotted_name(const NodeList& parts) {
  std::string name;
  for (const pg::Node& part : parts) {
    if (!name.empty()) name += '.';
    name += part.has_a_star() ? "*" : string_of(part);
  }
  return name;
}

std::string_view builtin_name(const NodeList& parts) {
  if (parts.size() == 1) return string_of(parts[0]);
  if (parts.size() == 2 && string_of(parts[0]) == "pg_catalog") return string_of(parts[1]);
  return {};
}

SourceOffset start_of(const pg::Node& expression) {
  const pg::Node& e = expression;
  switch (e.node_case()) {
    case pg::Node::kAConst: return e.a_const().location();
    case pg::Node::kColumnRef: return e.column_ref().location();
    case pg::Node::kParamRef: return e.param_ref().location();
    case pg::Node::kAExpr: return earlier(e.a_expr().location(), start_of(e.a_expr().lexpr()));
    case pg::Node::kBoolExpr:
      return earlier(e.bool_expr().location(), start_of(e.bool_expr().args(0)));
    case pg::Node::kFuncCall: return e.func_call().location();
    case pg::Node::kTypeCast:
      return earlier(earlier(e.type_cast().location(), e.type_cast().type_name().location()),
                     start_of(e.type_cast().arg()));
    case pg::Node::kSubLink:
      return earlier(e.sub_link().location(), start_of(e.sub_link().testexpr()));
    case pg::Node::kNullTest: return start_of(e.null_test().arg());
    case pg::Node::kBooleanTest: return start_of(e.boolean_test().arg());
    case pg::Node::kCollateClause: return start_of(e.collate_clause().arg());
    case pg::Node::kAIndirection: return start_of(e.a_indirection().arg());
    case pg::Node::kCaseExpr: return e.case_expr().location();
    case pg::Node::kCoalesceExpr: return e.coalesce_expr().location();
    case pg::Node::kMinMaxExpr: return e.min_max_expr().location();
    case pg::Node::kRowExpr: return e.row_expr().location();
    case pg::Node::kAArrayExpr: return e.a_array_expr().location();
    case pg::Node::kGroupingFunc: return e.grouping_func().location();
    case pg::Node::kSqlvalueFunction: return e.sqlvalue_function().location();
    case pg::Node::kSetToDefault: return e.set_to_default().location();
    case pg::Node::kNamedArgExpr: return e.named_arg_expr().location();
    default: return no_offset;
  }
}

bool is_star(const pg::Node& expression) {
  const NodeList& fields = expression.has_column_ref() ? expression.column_ref().fields()
                                                       : expression.a_indirection().indirection();
  return !fields.empty() && fields.rbegin()->has_a_star();
}

const std::string* bare_name(const pg::Node& expression) {
  const NodeList& fields = expression.column_ref().fields();
  return fields.size() == 1 && fields[0].has_string() ? &string_of(fields[0]) : nullptr;
}

bool has_only_list_and_from(const pg::SelectStmt& select) {
  return select.op() == pg::SETOP_NONE && select.values_lists().empty() &&
         !select.has_with_clause() && select.distinct_clause().empty() &&
         !select.has_into_clause() && !select.has_where_clause() && select.group_clause().empty() &&
         !select.has_having_clause() && select.window_clause().empty() &&
         select.sort_clause().empty() && !select.has_limit_count() && !select.has_limit_offset() &&
         select.locking_clause().empty();
}

std::string implied_column_name(const pg::Node& expression, const SubqueryNames& subqueries) {
  const std::string_view name = implied_name(expression, subqueries).text;
  return std::string(name.empty() ? "?column?" : name);
}

}  // namespace asofdb
