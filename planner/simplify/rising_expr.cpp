#include "planner/simplify/rising_expr.h"

#include <algorithm>
#include <array>

#include "common/types/datetime/precision.h"
#include "common/types/datetime/time_zone.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/order_preserving.h"

// No function is inverted by a formula. The first value that passes is found by searching, with the
// expression itself, so the result holds for whatever origin, zone and rounding that has.
namespace asofdb {
namespace {

// One step of a chain, or all from one time to the next. If two operands lie further apart than
// `disorder`, the later one does not give the lesser result.
struct RisingStep {
  ExprPtr operand;
  int64_t disorder = 0;  // in microseconds, or for an integer in ones
  // If set, there is disorder only near the times at which its offset changes.
  TimeZonePtr zone;
};

// No zone has changed its offset by more than a day.
constexpr int64_t zone_disorder = 2 * micros_per_day;
// The last four days of a month may all become one.
constexpr int64_t month_disorder = 4 * micros_per_day + zone_disorder;
// The scale of a numeric quotient varies, and so does its rounding.
constexpr int64_t quotient_disorder = micros_per_second;

bool is_time_or_date(Type type) {
  return type.is_timestamp() || type.is(TypeId::Date);
}

RisingStep step_in_zone(ExprPtr operand, TimeZonePtr zone) {
  if (zone->has_fixed_offset()) return {std::move(operand)};
  return {std::move(operand), zone_disorder, std::move(zone)};
}

RisingStep step_in_named_zone(ExprPtr operand, const Value& name) {
  if (name.type().is_interval()) return {std::move(operand)};
  // Functions differ in what they take an abbreviation with a history for.
  const ZoneAbbreviation* abbreviation = find_zone_abbreviation(name.bytes());
  if (abbreviation != nullptr && abbreviation->zone.empty()) return {std::move(operand)};
  TimeZonePtr zone = abbreviation != nullptr ? nullptr : find_time_zone(name.bytes());
  if (!zone) return {std::move(operand), zone_disorder};
  return step_in_zone(std::move(operand), std::move(zone));
}

// The place of the only argument that is no constant.
std::optional<size_t> varying_argument(const Expr& call) {
  std::optional<size_t> place;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const Expr& argument = *call.args[i];
    // In the form of time_bucket with a zone, NULL stands for the default origin and offset.
    constexpr size_t first_optional = 3;
    if (!argument.is(ExprKind::Constant)) {
      if (std::exchange(place, i)) return std::nullopt;
    } else if (argument.value.is_null() && i < first_optional) {
      return std::nullopt;
    }
  }
  return place;
}

std::optional<RisingStep> step_of_time_function(const Expr& call, size_t place,
                                                const Settings& settings) {
  const std::string& name = call.function->name;
  const ExprPtr& time = call.args[place];
  const auto in_session_zone = [&] {
    return time->type.is_timestamptz() ? step_in_zone(time, settings.time_zone) : RisingStep{time};
  };
  if (name == "date") return in_session_zone();
  if (call.args.size() < 2) return std::nullopt;
  const Value& other = call.args[place == 0 ? 1 : 0]->value;
  if ((name == "+" || (name == "-" && place == 0)) && other.type().is_interval()) {
    return other.as<Interval>().months != 0 ? RisingStep{time, month_disorder} : in_session_zone();
  }
  if (place != 1) return std::nullopt;
  const bool names_zone = call.args.size() > 2 && call.args[2]->type.is(TypeId::Text);
  if (name == "time_bucket" || name == "date_bin" || name == "date_trunc") {
    if (names_zone) return step_in_named_zone(time, call.args[2]->value);
    return name == "date_trunc" ? in_session_zone() : RisingStep{time};
  }
  if (name == "timezone") return step_in_named_zone(time, other);
  if (name != "extract" && name != "date_part") return std::nullopt;
  if (other.bytes() == "epoch") return RisingStep{time};
  return other.bytes() == "year" ? std::optional(in_session_zone()) : std::nullopt;
}

// A factor that is not positive needs no test: the search then finds no first value that passes.
std::optional<RisingStep> step_of_number_function(const Expr& call, size_t place) {
  const std::string& name = call.function->name;
  const ExprPtr& number = call.args[place];
  if (call.args.size() == 1) {
    const bool rises = name == "floor" || name == "ceil" || name == "round" || name == "trunc" ||
                       name.starts_with("to_timestamp");
    return rises ? std::optional(RisingStep{number}) : std::nullopt;
  }
  if (name == "time_bucket" && place == 1) return RisingStep{number};
  if (call.args.size() != 2 || !call.type.is_number()) return std::nullopt;
  if (name == "+" || name == "*" || (name == "-" && place == 0)) return RisingStep{number};
  if (name != "/" || place != 0) return std::nullopt;
  return RisingStep{number, call.type.is(TypeId::Numeric) ? quotient_disorder : 0};
}

std::optional<RisingStep> rising_step(const Expr& expr, const Settings& settings) {
  if (!expr.is(ExprKind::Call) && !expr.is(ExprKind::Cast)) return std::nullopt;
  if (const auto ordered = ordered_operand(expr, settings)) return RisingStep{ordered->operand};
  const std::optional<size_t> place = varying_argument(expr);
  if (!place) return std::nullopt;
  const ExprPtr& operand = expr.args[*place];
  if (expr.is(ExprKind::Cast)) {
    if (operand->type.is_number() && expr.type.is_number()) return RisingStep{operand};
    if (!is_time_or_date(operand->type) || !is_time_or_date(expr.type)) return std::nullopt;
    return step_in_zone(operand, settings.time_zone);
  }
  if (is_time_or_date(operand->type)) return step_of_time_function(expr, *place, settings);
  return operand->type.is_number() ? step_of_number_function(expr, *place) : std::nullopt;
}

// The steps down to the next operand among whose values a search can run.
std::optional<RisingStep> rising_stage(const Expr& expr, const Settings& settings) {
  std::optional<RisingStep> step = rising_step(expr, settings);
  if (!step) return std::nullopt;
  const Expr& operand = *step->operand;
  if (is_time_or_date(operand.type)) return step;
  if (operand.is(ExprKind::Column)) return operand.type.is_integer() ? step : std::nullopt;
  std::optional<RisingStep> rest = rising_stage(operand, settings);
  if (rest && step->disorder > 0) rest = {rest->operand, rest->disorder + step->disorder};
  return rest;
}

int64_t ticks_per_day(Type type) {
  return type.is(TypeId::Date) ? 1 : type.has_nanoseconds() ? Nanos::per_day : Micros::per_day;
}

bool changes_offset_near(const TimeZone& zone, const Value& time) {
  const Type type = time.type();
  if (!is_time_or_date(type)) return false;
  const auto ticks = static_cast<int64_t>(time.as_integer());
  const Int128 micros = type.is(TypeId::Date)    ? Int128{ticks} * micros_per_day
                        : type.has_nanoseconds() ? Nanos::micros_of(ticks)
                                                 : ticks;
  if (!is_timestamp_in_range(micros)) return true;
  // Allow a further day, since the time may be local and not UTC.
  constexpr int64_t reach = zone_disorder + micros_per_day;
  const TimeZone::Span span = zone.span_at(static_cast<int64_t>(micros));
  return micros - reach < span.start || micros + reach >= span.end;
}

class StageSearch {
 public:
  StageSearch(const ExprPtr& expr, const RisingStep& stage, const FunctionContext& context)
      : stage_(stage), type_(stage.operand->type), context_(context) {
    expr_ = replace_parts(expr, [&](const ExprPtr& part) {
      return part == stage.operand ? make_column(operand_column, type_) : nullptr;
    });
  }

  // The bound on the operand that one on the expression gives. A lower one includes its value.
  std::optional<ColumnFilter::Bound> operand_bound(const ColumnFilter::Bound& bound, bool is_upper,
                                                   bool& is_exact) const {
    const bool passes_equal = bound.inclusive != is_upper;
    const ExprPtr is_past =
        make_compare(passes_equal ? CompareOp::GreaterEqual : CompareOp::Greater, expr_,
                     make_constant(bound.value));
    // The rows that stay must still meet an overflow.
    const bool may_overflow = type_.is_integer() && !is_bucket();
    std::optional<Int128> first;
    try {
      Evaluator evaluator({is_past}, {&operand_column, 1}, context_);
      if (may_overflow) check_dropped_end(is_upper);
      first = first_passing(evaluator);
    } catch (const SqlError& error) {
      if (error.state() == SqlState::QueryCanceled) throw;
    }
    const int64_t margin = first ? margin_at(Value::of_integer(type_, *first), bound.value) : 0;
    is_exact = is_exact && first && margin == 0 && !may_overflow;
    if (!first) return std::nullopt;
    return ColumnFilter::Bound{Value::of_integer(type_, *first + (is_upper ? margin : -margin)),
                               !is_upper};
  }

 private:
  static constexpr ColumnId operand_column = 0;

  bool is_bucket() const {
    return expr_->function->name == "time_bucket" && expr_->args[1]->is(ExprKind::Column);
  }

  // Throws if the expression fails for the last of the values that the bound would drop.
  void check_dropped_end(bool is_upper) const {
    const Batch end{{Vector::constant(*extreme_value(type_, is_upper), 1)}, 1};
    Evaluator({expr_}, {&operand_column, 1}, context_).evaluate(end);
  }

  // Nothing overflows between these, whichever precision the chain passes through.
  std::pair<Int128, Int128> searched_values() const {
    if (type_.is_integer()) {
      const Int128 half = extreme_value(type_, true)->as_integer() / 2;
      return {-half, half};
    }
    const int64_t epoch = type_.has_nanoseconds() ? unix_epoch_days : 0;
    return {Int128{days_from_civil(1700, 1, 1) - epoch} * ticks_per_day(type_),
            Int128{days_from_civil(2240, 1, 1) - epoch} * ticks_per_day(type_)};
  }

  // A value that passes, while the one before it does not.
  std::optional<Int128> first_passing(Evaluator& evaluator) const {
    constexpr uint32_t parts = 16;
    std::array<uint32_t, parts + 1> passed{};
    auto [low, high] = searched_values();
    while (high - low > 1) {
      const auto tried = [low, high](uint32_t i) { return low + (high - low) * i / parts; };
      VectorBuilder values(type_, parts + 1);
      dispatch_integer(type_.layout(), [&]<typename T>(T) {
        for (uint32_t i = 0; i <= parts; ++i) values.set(i, static_cast<T>(tried(i)));
      });
      const uint32_t count = evaluator.select({{values.finish()}, parts + 1}, passed.data());
      if (count == 0 || passed[0] == 0 || passed[count - 1] != parts) return std::nullopt;
      low = tried(passed[0] - 1);
      high = tried(passed[0]);
    }
    return high;
  }

  // How far from the value that was found others may lie that are on the wrong side of it.
  int64_t margin_at(const Value& found, const Value& result) const {
    if (stage_.zone && !changes_offset_near(*stage_.zone, found) &&
        !changes_offset_near(*stage_.zone, result)) {
      return 0;
    }
    if (type_.is_integer()) {
      return std::min<Int128>(stage_.disorder, searched_values().second);
    }
    const Int128 scaled = Int128{stage_.disorder} * ticks_per_day(type_);
    return static_cast<int64_t>((scaled + micros_per_day - 1) / micros_per_day);
  }

  const RisingStep& stage_;
  Type type_;
  const FunctionContext& context_;
  ExprPtr expr_;
};

}  // namespace

const Expr* rising_column(const Expr& expr, const Settings& settings) {
  if (expr.is(ExprKind::Column)) {
    return expr.type.is_integer() || is_time_or_date(expr.type) ? &expr : nullptr;
  }
  const std::optional<RisingStep> stage = rising_stage(expr, settings);
  return stage ? rising_column(*stage->operand, settings) : nullptr;
}

std::optional<ColumnRange> range_of_rising_column(const ExprPtr& expr, const ColumnFilter& test,
                                                  const FunctionContext& context) {
  if (expr->is(ExprKind::Column) || !rising_column(*expr, context.settings)) return std::nullopt;
  ColumnRange range{expr, test};
  if (!test.values.empty()) {
    range.filter = {.lower = {{test.values.front()}}, .upper = {{test.values.back()}}};
    range.is_exact = test.values.size() == 1;
  }
  auto& [kind, lower, upper, values] = range.filter;
  while (!range.column->is(ExprKind::Column)) {
    const RisingStep stage = *rising_stage(*range.column, context.settings);
    const StageSearch search(range.column, stage, context);
    if (lower) lower = search.operand_bound(*lower, false, range.is_exact);
    if (upper) upper = search.operand_bound(*upper, true, range.is_exact);
    if (kind == ColumnFilter::Kind::Range && !lower && !upper) return std::nullopt;
    range.column = stage.operand;
  }
  return range;
}

}  // namespace asofdb
