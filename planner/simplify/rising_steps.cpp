#include "planner/simplify/rising_steps.h"

#include <algorithm>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/precision.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {
namespace {

// No zone has changed its offset by more than a day.
constexpr int64_t zone_disorder = 2 * micros_per_day;
// The last four days of a month may all become one.
constexpr int64_t month_disorder = 4 * micros_per_day + zone_disorder;
// The scale of a numeric quotient varies, and so does its rounding.
constexpr int64_t quotient_disorder = micros_per_second;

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

bool has_months(const ExprPtr& constant) {
  return constant->type.is_interval() && !constant->value.is_null() &&
         constant->value.as<Interval>().months != 0;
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
    const auto shift = other.as<Interval>();
    if (shift.months != 0) return RisingStep{time, month_disorder};
    // The days are added first, and may end at a change of offset that is far from both ends.
    const bool has_far_stop = shift.days != 0 && shift.ticks / micros_per_day != 0;
    return has_far_stop ? RisingStep{time, zone_disorder} : in_session_zone();
  }
  if (place != 1) return std::nullopt;
  const bool names_zone = call.args.size() > 2 && call.args[2]->type.is(TypeId::Text);
  if (name == "time_bucket" || name == "date_bin" || name == "date_trunc") {
    if (std::ranges::any_of(std::span(call.args).subspan(2), has_months)) return std::nullopt;
    if (names_zone) return step_in_named_zone(time, call.args[2]->value);
    return name == "date_trunc" ? in_session_zone() : RisingStep{time};
  }
  if (name == "timezone") return step_in_named_zone(time, other);
  if (name != "extract" && name != "date_part") return std::nullopt;
  if (other.bytes() == "epoch") return RisingStep{time};
  return other.bytes() == "year" ? std::optional(in_session_zone()) : std::nullopt;
}

// With a negative factor it falls instead, which the callers see from its values.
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

int64_t ticks_per_day(Type type) {
  return type.is(TypeId::Date) ? 1 : type.has_nanoseconds() ? Nanos::per_day : Micros::per_day;
}

}  // namespace

bool is_time_or_date(Type type) {
  return type.is_timestamp() || type.is(TypeId::Date);
}

RisingStep step_in_zone(ExprPtr operand, TimeZonePtr zone) {
  if (zone->has_fixed_offset()) return {std::move(operand)};
  return {std::move(operand), zone_disorder, std::move(zone)};
}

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

int64_t length_in(Type type, int64_t length) {
  if (type.is_integer()) return std::min(length, ordinary_values(type).second);
  return static_cast<int64_t>((Int128{length} * ticks_per_day(type) + micros_per_day - 1) /
                              micros_per_day);
}

std::pair<int64_t, int64_t> ordinary_values(Type type) {
  if (type.is_integer()) {
    const int64_t half = (int64_t{1} << (type.width() * 8 - 2)) - 1;
    return {-half, half};
  }
  const int64_t epoch = type.has_nanoseconds() ? unix_epoch_days : 0;
  return {(days_from_civil(1700, 1, 1) - epoch) * ticks_per_day(type),
          (days_from_civil(2240, 1, 1) - epoch) * ticks_per_day(type)};
}

bool changes_offset_near(const TimeZone& zone, Type type, int64_t first, int64_t last) {
  if (!is_time_or_date(type)) return false;
  const auto micros_of = [type](int64_t ticks) -> Int128 {
    if (type.is(TypeId::Date)) return Int128{ticks} * micros_per_day;
    return type.has_nanoseconds() ? Nanos::micros_of(ticks) : ticks;
  };
  if (!is_timestamp_in_range(micros_of(first))) return true;
  // The times may be local ones.
  constexpr int64_t reach = zone_disorder + micros_per_day;
  const TimeZone::Span span = zone.span_at(static_cast<int64_t>(micros_of(first)));
  return micros_of(first) - reach < span.start || micros_of(last) + reach >= span.end;
}

}  // namespace asofdb
