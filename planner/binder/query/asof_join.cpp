#include <algorithm>
#include <span>

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/from.h"
#include "planner/plan/asof_operands.h"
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

struct Inequality {
  JoinBound bound;
  SourceOffset offset;
  bool is_nearest = false;
};

const Expr& without_casts(const Expr& expr) {
  return expr.is(ExprKind::Cast) ? without_casts(*expr.args[0]) : expr;
}

bool is_same_time(const Expr& a, const Expr& b) {
  return same_expr(without_casts(a), without_casts(b));
}

bool is_offset_from(const Expr& moved, const Expr& time) {
  const Expr& call = without_casts(moved);
  if (!call.is(ExprKind::Call) || call.args.size() != 2) return false;
  const std::string& name = call.function->name;
  return ((name == "+" || name == "-") && is_same_time(*call.args[0], time)) ||
         (name == "+" && is_same_time(*call.args[1], time));
}

// Whether `other` compares the same two times, one of them with an offset, from the other side.
bool limits_distance(const JoinBound& other, const Inequality& time) {
  const JoinBound& own = time.bound;
  if (!time.is_nearest && other.is_upper == own.is_upper) return false;
  return (is_same_time(*other.right, *own.right) && is_offset_from(*other.left, *own.left)) ||
         (is_same_time(*other.left, *own.left) && is_offset_from(*other.right, *own.right));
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

  // Comes before the others.
  void add_match_condition(const pg::Node& condition, SourceOffset offset);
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
  JoinBound bound_of(const Expr& comparison) const;
  void choose_row_comparison();
  void choose_times();
  std::string describe(const Expr& time) const;

  QueryScope& scope_;
  Binding& binding_;
  AsofJoin& join_;
  ColumnSet left_;
  ColumnSet right_;
  ExprList right_conjuncts_;
  std::vector<Inequality> inequalities_;
  bool has_match_condition_ = false;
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
  if (is_from_client() && !has_match_condition_) refuse_swapped_using(pairs, offset);
  for (const ColumnPair& pair : pairs) {
    const bool is_time = &pair == &pairs.back() && !has_match_condition_;
    add_comparison(is_time ? ">=" : "=", pair.first, pair.second, offset);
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
  if (has_match_condition_) {
    throw inequality_error("MATCH_CONDITION already says which row is nearest.", offset);
  }
  const JoinBound bound = bound_of(*resolve_comparison(CompareOp::GreaterEqual, std::move(first),
                                                       std::move(second), binding_.resolve));
  const Type type = bound.right->type;
  if (!type.is_number() && !is_point_or_span_of_time(type)) {
    throw SqlError(SqlState::DatatypeMismatch, "ASOF join cannot find the nearest value of type {}",
                   type.sql_name())
        .with_detail("Only numbers, dates and times have a distance.")
        .with_hint("Use one of <, <=, > and >= instead of <->.");
  }
  inequalities_.push_back({bound, offset, true});
}

JoinBound AsofCondition::bound_of(const Expr& comparison) const {
  const bool is_mirrored = side_of(comparison.args[0]) == Side::Right;
  const CompareOp op = is_mirrored ? mirror(comparison.op) : comparison.op;
  return {comparison.args[is_mirrored ? 1 : 0], comparison.args[is_mirrored ? 0 : 1],
          op == CompareOp::Greater || op == CompareOp::GreaterEqual,
          op == CompareOp::Less || op == CompareOp::Greater};
}

void AsofCondition::add_match_condition(const pg::Node& condition, SourceOffset offset) {
  add_on(condition);
  const bool is_one_comparison = inequalities_.size() + join_.extra_conjuncts.size() == 1 &&
                                 join_.keys.empty() && join_.left_conjuncts.empty() &&
                                 right_conjuncts_.empty();
  if (is_one_comparison) choose_times();
  if (!join_.right_time) {
    throw inequality_error("MATCH_CONDITION takes one comparison of the two sides' times.", offset)
        .with_hint("Write it as MATCH_CONDITION (left.time >= right.time), and the rest in ON.");
  }
  has_match_condition_ = true;
}

// A row comparison is a time with sequence numbers, which order the rows of one time.
void AsofCondition::choose_row_comparison() {
  std::vector<std::vector<JoinBound>> found;
  for (const ExprPtr& conjunct : join_.extra_conjuncts) {
    found.push_back(as_row_bounds(*conjunct, right_));
    if (found.back().empty()) found.pop_back();
  }
  if (found.size() != 1) return;
  set_times(join_, found[0][0]);
  for (const JoinBound& bound : std::span(found[0]).subspan(1)) {
    join_.tie_order.push_back({bound.right, bound.is_upper});
  }
}

// One inequality decides which row is closest. Any other must only limit how far that may be.
void AsofCondition::choose_times() {
  if (inequalities_.empty()) return choose_row_comparison();
  const auto decides = [&](const Inequality& each) {
    return std::ranges::all_of(inequalities_, [&](const Inequality& other) {
      return &other == &each || (!other.is_nearest && limits_distance(other.bound, each));
    });
  };
  const auto time = std::ranges::find_if(inequalities_, decides);
  if (time == inequalities_.end()) {
    throw inequality_error(fmt::format("The ON clause has inequalities on \"{}\" and \"{}\".",
                                       describe(*inequalities_[0].bound.right),
                                       describe(*inequalities_[1].bound.right)),
                           inequalities_[1].offset)
        .with_hint(
            "Keep only the one that decides which row is nearest. Write another as "
            "(left.a < right.b) IS TRUE to find the nearest row that passes it, or move it to "
            "WHERE to filter the joined rows. TOLERANCE bounds the distance.");
  }
  set_times(join_, time->bound);
  if (time->is_nearest) join_.direction = AsofDirection::Nearest;
  inequalities_.erase(time);
}

void AsofCondition::add_conjunct(const ExprPtr& conjunct, SourceOffset offset) {
  if (conjunct->is(ExprKind::Compare) && are_opposite(conjunct->args[0], conjunct->args[1])) {
    const CompareOp op = conjunct->op;
    if (is_inequality(op)) {
      inequalities_.push_back({bound_of(*conjunct), offset});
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

void AsofCondition::finish(SourceOffset offset) {
  if (!has_match_condition_) choose_times();
  for (const Inequality& other : inequalities_) {
    join_.extra_conjuncts.push_back(other.bound.comparison());
  }
  const bool needs_key =
      binding_.settings().asof_require_equality && is_from_client() && !has_match_condition_;
  if (join_.keys.empty() && needs_key) {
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
  if (asof.match_condition) {
    condition.add_match_condition(*asof.match_condition, asof.condition_offset);
  }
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
