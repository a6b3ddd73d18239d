#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/from.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

enum class Side : uint8_t { Neither, Left, Right, Both };

bool is_inequality(CompareOp op) {
  return op == CompareOp::Less || op == CompareOp::LessEqual || op == CompareOp::Greater ||
         op == CompareOp::GreaterEqual;
}

bool is_point_or_span_of_time(Type type) {
  return type.is(TypeId::Date) || type.is(TypeId::Time) || type.is_timestamp() ||
         type.is_interval();
}

SqlError inequality_error(std::string detail, SourceOffset offset) {
  return SqlError(SqlState::SyntaxError,
                  "ASOF join requires a single supported inequality predicate")
      .with_detail(std::move(detail))
      .at(offset);
}

// Sorts the conjuncts of an ASOF join's condition into the fields of its node.
class AsofCondition {
 public:
  AsofCondition(QueryScope& scope, AsofJoin& join)
      : scope_(scope),
        binding_(scope.binding),
        join_(join),
        left_(output_set(*join.left())),
        right_(output_set(*join.right())) {}

  void add_on(const pg::Node& condition);
  void add_using(const std::vector<ColumnPair>& pairs, SourceOffset offset);
  // Checks that nothing is missing, and applies what reads only the right side.
  void finish(SourceOffset offset);

 private:
  bool is_from_client() const { return binding_.source->origin() == SqlOrigin::Client; }
  void refuse_swapped_using(const std::vector<ColumnPair>& pairs, SourceOffset offset) const;
  Side side_of(const ExprPtr& expr) const;
  bool are_opposite(const ExprPtr& a, const ExprPtr& b) const;
  void add_comparison(std::string_view symbol, ExprPtr first, ExprPtr second, SourceOffset offset);
  void add_nearest(ExprPtr first, ExprPtr second, SourceOffset offset);
  void add_conjunct(const ExprPtr& conjunct, SourceOffset offset);
  void set_times(const ExprPtr& comparison, SourceOffset offset);
  std::string describe(const Expr& time) const;

  QueryScope& scope_;
  Binding& binding_;
  AsofJoin& join_;
  ColumnSet left_;
  ColumnSet right_;
  ExprList right_conjuncts_;
};

Side AsofCondition::side_of(const ExprPtr& expr) const {
  const ColumnSet columns = columns_behind(binding_, expr);
  if (columns.intersects(left_)) return columns.intersects(right_) ? Side::Both : Side::Left;
  return columns.intersects(right_) ? Side::Right : Side::Neither;
}

bool AsofCondition::are_opposite(const ExprPtr& a, const ExprPtr& b) const {
  const Side first = side_of(a);
  const Side second = side_of(b);
  return (first == Side::Left && second == Side::Right) ||
         (first == Side::Right && second == Side::Left);
}

std::string AsofCondition::describe(const Expr& time) const {
  return expr_to_sql(
      time, [&](ColumnId id) { return binding_.columns[id].name; }, binding_.settings());
}

void AsofCondition::add_on(const pg::Node& condition) {
  if (condition.bool_expr().boolop() == pg::AND_EXPR) {
    for (const pg::Node& conjunct : condition.bool_expr().args()) add_on(conjunct);
    return;
  }
  const pg::A_Expr& operation = condition.a_expr();
  const std::string_view symbol = builtin_name(operation.name());
  const bool may_be_time =
      symbol == "<" || symbol == "<=" || symbol == ">" || symbol == ">=" || symbol == "<->";
  if (operation.kind() != pg::AEXPR_OP || !may_be_time || !operation.has_lexpr() ||
      operation.lexpr().has_row_expr()) {
    for (const ExprPtr& conjunct : conjuncts_of(bind_condition(scope_, condition, "JOIN/ON"))) {
      add_conjunct(conjunct, start_of(condition));
    }
    return;
  }
  ExprPtr first = bind_expr(scope_, operation.lexpr());
  add_comparison(symbol, std::move(first), bind_expr(scope_, operation.rexpr()),
                 operation.location());
}

// Text can serve as the time, but beside a real time it is almost surely a key.
void AsofCondition::refuse_swapped_using(const std::vector<ColumnPair>& pairs,
                                         SourceOffset offset) const {
  const auto time = std::ranges::find_if(
      pairs, [](const ColumnPair& pair) { return is_point_or_span_of_time(pair.second->type); });
  if (time == pairs.end() || !pairs.back().second->type.is_text_like()) return;
  const std::string last = describe(*pairs.back().second);
  throw SqlError(SqlState::DatatypeMismatch,
                 "the last column of USING is an ASOF join's time, but \"{}\" is text", last)
      .with_hint(fmt::format("Name the keys first and \"{}\" last. If \"{}\" really is the time, "
                             "compare it in an ON clause.",
                             describe(*time->second), last))
      .at(offset);
}

void AsofCondition::add_using(const std::vector<ColumnPair>& pairs, SourceOffset offset) {
  if (is_from_client()) refuse_swapped_using(pairs, offset);
  for (const ColumnPair& pair : pairs) {
    add_comparison(&pair == &pairs.back() ? ">=" : "=", pair.first, pair.second, offset);
  }
}

void AsofCondition::add_comparison(std::string_view symbol, ExprPtr first, ExprPtr second,
                                   SourceOffset offset) {
  const Expr& right = side_of(first) == Side::Right ? *first : *second;
  if (symbol != "=" && are_opposite(first, second) && !right.type.is_orderable()) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "ASOF join inequality requires an orderable type on the build side")
        .with_detail(fmt::format("The right side's \"{}\" is of type {}, which has no ordering.",
                                 describe(right), right.type.sql_name()))
        .with_hint("Cast it to a type that has one, such as timestamp or numeric.")
        .at(offset);
  }
  try {
    if (symbol == "<->") {
      add_nearest(std::move(first), std::move(second), offset);
    } else {
      add_conjunct(resolve_operator(symbol, {first, second}, binding_.resolve), offset);
    }
  } catch (const SqlError& error) {
    throw error.at(offset);
  }
}

void AsofCondition::add_nearest(ExprPtr first, ExprPtr second, SourceOffset offset) {
  if (!are_opposite(first, second)) {
    throw inequality_error("An operand of <-> must read the left side, and the other the right.",
                           offset)
        .with_hint("Write it as left.time <-> right.time.");
  }
  set_times(resolve_comparison(CompareOp::GreaterEqual, std::move(first), std::move(second),
                               binding_.resolve),
            offset);
  const Type type = join_.right_time->type;
  if (!type.is_number() && !is_point_or_span_of_time(type)) {
    throw SqlError(SqlState::DatatypeMismatch, "ASOF join cannot find the nearest value of type {}",
                   type.sql_name())
        .with_detail("Only numbers, dates and times have a distance.")
        .with_hint("Use one of <, <=, > and >= instead of <->.");
  }
  join_.direction = AsofDirection::Nearest;
}

void AsofCondition::set_times(const ExprPtr& comparison, SourceOffset offset) {
  const bool is_mirrored = side_of(comparison->args[0]) == Side::Right;
  const ExprPtr& right_time = comparison->args[is_mirrored ? 0 : 1];
  if (join_.right_time) {
    throw inequality_error(fmt::format("The ON clause has inequalities on \"{}\" and \"{}\".",
                                       describe(*join_.right_time), describe(*right_time)),
                           offset)
        .with_hint(
            "Keep only the one that decides which row is nearest. Write another as "
            "(left.a < right.b) IS TRUE to find the nearest row that passes it, or move it to "
            "WHERE to filter the joined rows. TOLERANCE bounds the distance.");
  }
  const CompareOp op = is_mirrored ? mirror(comparison->op) : comparison->op;
  join_.left_time = comparison->args[is_mirrored ? 1 : 0];
  join_.right_time = right_time;
  join_.is_strict = op == CompareOp::Less || op == CompareOp::Greater;
  join_.direction = op == CompareOp::Greater || op == CompareOp::GreaterEqual
                        ? AsofDirection::Backward
                        : AsofDirection::Forward;
}

void AsofCondition::add_conjunct(const ExprPtr& conjunct, SourceOffset offset) {
  if (conjunct->is(ExprKind::Compare) && are_opposite(conjunct->args[0], conjunct->args[1])) {
    const CompareOp op = conjunct->op;
    if (is_inequality(op)) {
      set_times(conjunct, offset);
      return;
    }
    if (op == CompareOp::Equal || op == CompareOp::NotDistinct) {
      const size_t left = side_of(conjunct->args[0]) == Side::Left ? 0 : 1;
      join_.keys.push_back(
          {conjunct->args[left], conjunct->args[1 - left], op == CompareOp::NotDistinct});
      return;
    }
  }
  switch (side_of(conjunct)) {
    case Side::Right: right_conjuncts_.push_back(conjunct); break;
    case Side::Both: join_.extra_conjuncts.push_back(conjunct); break;
    default: join_.left_conjuncts.push_back(conjunct);
  }
}

// The operator computes every left row's keys and time, even if a conjunct leaves it unmatched.
void guard_left_operands(AsofJoin& join) {
  const ExprPtr condition = make_and(join.left_conjuncts);
  if (join.left_conjuncts.empty() || is_volatile(*condition)) return;
  const auto guard = [&](ExprPtr& operand) {
    if (!may_raise(*operand)) return;
    operand = make_case({condition, operand, make_constant(Value::null(operand->type))});
  };
  for (TimeJoinKey& key : join.keys) guard(key.left);
  guard(join.left_time);
  if (join.exact_left_time) guard(join.exact_left_time);
}

// No 64-bit scale holds the times of both precisions. So the right time keeps its own, which keeps
// its rows apart and in place, and the left time is converted so that it finds the same rows.
void match_precisions(AsofJoin& join) {
  const ExprPtr left = without_added_digits(join.left_time);
  const ExprPtr right = without_added_digits(join.right_time);
  if (left == join.left_time && right == join.right_time) return;
  join.exact_left_time = left;
  if (right == join.right_time) return;
  const bool is_backward = join.direction == AsofDirection::Backward;
  const Toward toward = join.direction == AsofDirection::Nearest ? Toward::NearerOrEarlier
                        : is_backward != join.is_strict          ? Toward::Earlier
                                                                 : Toward::Later;
  join.left_time = as_rounded_micros(left, toward);
  join.right_time = right;
}

void AsofCondition::finish(SourceOffset offset) {
  if (join_.keys.empty() && binding_.settings().asof_require_equality && is_from_client()) {
    throw SqlError(SqlState::SyntaxError, "ASOF join requires at least one equi-join criterion")
        .with_detail("With no key, a row would match the closest row of any other series.")
        .with_hint(
            "Add an equality such as left.symbol = right.symbol, or name the keys before the time "
            "in USING. To join on time alone, SET asof_require_equality = off.")
        .at(offset);
  }
  if (!join_.right_time) {
    throw inequality_error("The ON clause has no inequality between the two sides.", offset)
        .with_hint(
            "Compare an expression of each side with one of <, <=, >, >= and <->, as in "
            "left.time >= right.time, and join it to the rest with AND.");
  }
  match_precisions(join_);
  guard_left_operands(join_);
  join_.right() = filter_with_deferred(binding_, std::move(join_.right()), right_conjuncts_);
  join_.left() = attach_deferred(binding_, std::move(join_.left()), join_.left_conjuncts);
  const auto attach = [&](PlanPtr& side, const ExprPtr& expr) {
    side = attach_deferred(binding_, std::move(side), {expr});
  };
  for (const TimeJoinKey& key : join_.keys) {
    attach(join_.left(), key.left);
    attach(join_.right(), key.right);
  }
  attach(join_.left(), join_.left_time);
  attach(join_.right(), join_.right_time);
  attach_to_sides(binding_, join_.extra_conjuncts, join_.left(), join_.right());
  if (!needed_deferred(binding_, join_.extra_conjuncts).empty()) {
    throw unsupported("a subquery that reads both sides of an ASOF join in its condition")
        .at(offset);
  }
}

Type tolerance_type(Type time, const Expr& tolerance) {
  if (time.is_number()) return time.is_float() ? TypeId::Float8 : TypeId::Numeric;
  if (!is_point_or_span_of_time(time)) {
    throw SqlError(SqlState::DatatypeMismatch, "TOLERANCE is not defined for times of type {}",
                   time.sql_name())
        .with_detail("Only numbers, dates and times have a distance.");
  }
  const bool is_digits =
      tolerance.type.is(TypeId::Unknown) && tolerance.is(ExprKind::Constant) &&
      tolerance.value.bytes().find_first_not_of("+- 0123456789") == std::string::npos;
  const bool counts_days = time.is(TypeId::Date) && (tolerance.type.is_number() || is_digits);
  if (!counts_days) {
    const bool is_untyped = tolerance.type.is(TypeId::Unknown);
    const bool has_nanoseconds = (is_untyped ? time : tolerance.type).has_nanoseconds();
    return type_for_literal(tolerance, has_nanoseconds ? TypeId::IntervalNs : TypeId::Interval);
  }
  return is_digits || tolerance.type.is_integer() ? TypeId::Int8 : TypeId::Numeric;
}

ExprPtr bind_tolerance(QueryScope& scope, const pg::Node& syntax, Type time) {
  try {
    ExprPtr tolerance = bind_expr_in(scope, clause::standalone("TOLERANCE"), syntax);
    if (!columns_of(*tolerance).empty() || is_volatile(*tolerance)) {
      throw SqlError(SqlState::InvalidColumnReference, "argument of TOLERANCE must be a constant")
          .with_hint("For a bound that differs by row, add a condition on the distance to ON.");
    }
    const Type type = tolerance_type(time, *tolerance);
    // Any number will do, though a float is not a numeric implicitly.
    const Coercion coercion =
        tolerance->type.is_number() ? Coercion::Assignment : Coercion::Implicit;
    if (!can_coerce(tolerance->type, type, coercion)) {
      throw SqlError(SqlState::DatatypeMismatch,
                     "argument of TOLERANCE must be type {}, not type {}", type.sql_name(),
                     tolerance->type.sql_name())
          .with_detail(fmt::format("The times are of type {}.", time.sql_name()));
    }
    return coerce(std::move(tolerance), type, coercion, scope.binding.resolve);
  } catch (const SqlError& error) {
    throw error.at(start_of(syntax));
  }
}

}  // namespace

PlanPtr bind_asof_join(QueryScope& scope, const pg::JoinExpr& join, const AsofClause& asof,
                       PlanPtr left, PlanPtr right, const std::vector<ColumnPair>& using_pairs) {
  auto node = make_node<AsofJoin>(std::move(left), std::move(right));
  node->type = join.jointype() == pg::JOIN_LEFT ? JoinType::Left : JoinType::Inner;
  AsofCondition condition(scope, *node);
  if (join.has_quals()) condition.add_on(join.quals());
  condition.add_using(using_pairs, asof.condition_offset);
  condition.finish(asof.condition_offset);
  if (asof.tolerance) {
    const Type left_type = node->measured_left_time()->type;
    node->tolerance = bind_tolerance(
        scope, *asof.tolerance, left_type.has_nanoseconds() ? left_type : node->right_time->type);
  }
  return node;
}

}  // namespace asofdb
