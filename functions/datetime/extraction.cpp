#include <cmath>

#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/text_memo.h"
#include "functions/datetime/zones.h"
#include "functions/numeric/numeric_kernels.h"

// extract, which gives a numeric, and date_part, which gives a float.
namespace asofdb {
namespace {

bool has_field(TypeId type, TimeUnit unit) {
  using enum TimeUnit;
  switch (type) {
    case TypeId::Date: return unit >= Day && unit <= Epoch;
    case TypeId::Time: return unit <= Hour || unit == Epoch;
    case TypeId::Interval: return (unit <= Millennium && unit != Week) || unit == Epoch;
    case TypeId::Timestamp: return unit <= Epoch;
    default: return true;
  }
}

TimeUnit field_named(std::string_view name, Type type) {
  const std::optional<TimeUnit> unit = find_time_unit(name);
  if (!unit) throw_unknown_unit(name, type);
  if (!has_field(type.id, *unit)) throw_unsupported_unit(name, type);
  return *unit;
}

// Such a field of an infinity is infinite, where the others are NULL.
bool grows_with_time(TimeUnit unit) {
  using enum TimeUnit;
  return (unit >= Year && unit <= Millennium) || (unit >= IsoYear && unit <= Epoch);
}

int field_scale(TimeUnit unit) {
  return unit == TimeUnit::Second ? 6 : unit == TimeUnit::Millisecond ? 3 : 0;
}

// There is no year 0, nor a century or millennium 0.
int64_t counted_from_one(int64_t year, int years) {
  return year > 0 ? (year + years - 1) / years : -((years - year) / years);
}

int64_t calendar_field(TimeUnit unit, int64_t days) {
  using enum TimeUnit;
  switch (unit) {
    case Week: return iso_week(days).week;
    case IsoYear: return counted_from_one(iso_week(days).year, 1);
    case DayOfWeek: return day_of_week(days);
    case IsoDayOfWeek: return days - monday_of_week(days) + 1;
    case Julian: return days - julian_epoch_days;
    case Epoch: return (days - unix_epoch_days) * seconds_per_day;
    default: break;
  }
  const CivilDate date = civil_from_days(days);
  switch (unit) {
    case Day: return date.day;
    case Month: return date.month;
    case Quarter: return (date.month + 2) / 3;
    case DayOfYear: return days - days_from_civil(date.year, 1, 1) + 1;
    case Year: return counted_from_one(date.year, 1);
    case Decade: return floor_div(date.year, 10);
    default: return counted_from_one(date.year, months_per_unit(unit) / 12);
  }
}

Numeric time_field(TimeUnit unit, int64_t micros) {
  switch (unit) {
    case TimeUnit::Epoch: return Numeric::of(micros, 6);
    case TimeUnit::Hour: return Numeric::of(micros / micros_per_hour);
    case TimeUnit::Minute: return Numeric::of(micros / micros_per_minute % 60);
    default: return Numeric::of(micros % micros_per_minute, field_scale(unit));
  }
}

std::optional<Numeric> infinite_field(TimeUnit unit, bool negative) {
  return grows_with_time(unit) ? std::optional(Numeric::infinity(negative)) : std::nullopt;
}

std::optional<Numeric> field_of(TimeUnit unit, int32_t date, TypeId, const TimeZone*) {
  if (!is_finite_date(date)) return infinite_field(unit, date < 0);
  return Numeric::of(calendar_field(unit, date));
}

// Of a time or a timestamp.
std::optional<Numeric> field_of(TimeUnit unit, int64_t micros, TypeId type, const TimeZone* zone) {
  if (type == TypeId::Time) return time_field(unit, micros);
  if (!is_finite_timestamp(micros)) return infinite_field(unit, micros < 0);
  const int64_t offset = zone ? zone->offset_at(micros) : 0;
  const int64_t local = micros + offset * micros_per_second;
  const int64_t days = floor_div(local, micros_per_day);
  const int64_t time = local - days * micros_per_day;
  switch (unit) {
    case TimeUnit::Epoch: return Numeric::of(Int128{micros} - unix_epoch_micros, 6);
    case TimeUnit::Zone: return Numeric::of(offset);
    case TimeUnit::ZoneHour: return Numeric::of(offset / 3600);
    case TimeUnit::ZoneMinute: return Numeric::of(offset / 60 % 60);
    case TimeUnit::Julian:
      return Numeric::of(calendar_field(unit, days)) +
             Numeric::of(time) / Numeric::of(micros_per_day);
    default:
      return unit < TimeUnit::Day ? time_field(unit, time)
                                  : Numeric::of(calendar_field(unit, days));
  }
}

std::optional<Numeric> field_of(TimeUnit unit, Interval interval, TypeId, const TimeZone*) {
  const int months = interval.months % 12;
  switch (unit) {
    case TimeUnit::Day: return Numeric::of(interval.days);
    case TimeUnit::Month: return Numeric::of(months);
    case TimeUnit::Quarter: return Numeric::of(months / 3 + 1);
    case TimeUnit::Epoch: {
      constexpr Int128 micros_per_year = micros_per_day * 1461 / 4;
      return Numeric::of(interval.months / 12 * micros_per_year +
                             interval_span({interval.micros, interval.days, months}),
                         6);
    }
    default:
      return unit < TimeUnit::Day ? time_field(unit, interval.micros)
                                  : Numeric::of(interval.months / months_per_unit(unit));
  }
}

void set_field(VectorBuilder& out, uint32_t row, const Numeric& field) {
  const Type type = out.type();
  if (type.is_fixed_numeric()) return out.set(row, static_cast<int64_t>(field.coefficient));
  if (type.is(TypeId::Numeric)) return set_numeric(out, row, field);
  const auto scaled = static_cast<int64_t>(field.coefficient);
  const bool is_whole = field.is_finite() && field.scale == 0;
  out.set(row, is_whole ? static_cast<double>(scaled) : field.to_double());
}

template <typename T>
Vector extract_fields(const ScalarCall& call) {
  const Vector& names = call.args[0];
  const Vector& values = call.args[1];
  const Type type = values.type();
  const TimeZone* zone = zone_for(type, call);
  TextMemo<TimeUnit> units;
  StrictCall strict(call);
  for (uint32_t row = 0; row < call.size; ++row) {
    if (strict.validity() && !bits::get(strict.validity(), row)) continue;
    const TimeUnit unit = units.get(names.string_at(row),
                                    [&](std::string_view name) { return field_named(name, type); });
    const std::optional<Numeric> field = field_of(unit, values.at<T>(row), type.id, zone);
    field ? set_field(strict.out(), row, *field) : strict.out().set_null(row);
  }
  return strict.finish();
}

// A field that is named by a constant, and cannot be infinite, is a fixed numeric.
void bind_extract(BoundCall& call, ScalarFunction&) {
  const auto unit = call.constant(0) ? find_time_unit(call.constant(0)->bytes()) : std::nullopt;
  if (!unit || grows_with_time(*unit)) return;
  call.result = Type::fixed_numeric(10, field_scale(*unit));
}

}  // namespace

void register_extraction(FunctionRegistry& registry) {
  const std::pair<TypeId, ScalarKernel> kernels[] = {
      {TypeId::Date, extract_fields<int32_t>},      {TypeId::Time, extract_fields<int64_t>},
      {TypeId::Timestamp, extract_fields<int64_t>}, {TypeId::TimestampTz, extract_fields<int64_t>},
      {TypeId::Interval, extract_fields<Interval>},
  };
  for (const auto& [type, kernel] : kernels) {
    registry.add_kernel("extract", {{TypeId::Text, type}, TypeId::Numeric}, kernel)
        .on_bind(bind_extract)
        .function.volatility = volatility_of(type);
    registry.add_kernel("date_part", {{TypeId::Text, type}, TypeId::Float8}, kernel)
        .function.volatility = volatility_of(type);
  }
  // Unlike extract, date_part gives a date the fields of its midnight.
  registry
      .add_kernel("date_part", {{TypeId::Text, TypeId::Date}, TypeId::Float8},
                  extract_fields<int64_t>)
      .on_bind([](BoundCall& call, ScalarFunction&) {
        call.args[1] = coerce(call.args[1], TypeId::Timestamp, Coercion::Implicit, call.context);
      });
}

}  // namespace asofdb
