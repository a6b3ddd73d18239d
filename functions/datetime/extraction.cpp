#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "common/types/datetime/zoned_time.h"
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
    case TypeId::TimeTz: return unit <= Hour || unit >= Epoch;
    case TypeId::Interval: return (unit <= Millennium && unit != Week) || unit == Epoch;
    case TypeId::Timestamp: return unit <= Epoch;
    default: return true;
  }
}

TimeUnit field_named(std::string_view name, Type type) {
  const std::optional<TimeUnit> unit = find_time_unit(name);
  if (!unit) throw_unknown_unit(name, type);
  if (!has_field(type.in_microseconds().id, *unit)) throw_unsupported_unit(name, type);
  return *unit;
}

// Such a field of an infinity is infinite, where the others are NULL.
bool grows_with_time(TimeUnit unit) {
  using enum TimeUnit;
  return (unit >= Year && unit <= Millennium) || (unit >= IsoYear && unit <= Epoch);
}

// For the fields that count the seconds of a minute, the power of ten by which each does.
std::optional<int> second_exponent(TimeUnit unit) {
  switch (unit) {
    case TimeUnit::Second: return 0;
    case TimeUnit::Millisecond: return 3;
    case TimeUnit::Microsecond: return 6;
    case TimeUnit::Nanosecond: return 9;
    default: return std::nullopt;
  }
}

template <typename P>
int field_scale(TimeUnit unit) {
  return std::max(P::digits - second_exponent(unit).value_or(P::digits), 0);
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

template <typename P>
Numeric time_field(TimeUnit unit, int64_t ticks) {
  switch (unit) {
    case TimeUnit::Epoch: return Numeric::of(ticks, P::digits);
    case TimeUnit::Hour: return Numeric::of(ticks / P::per_hour);
    case TimeUnit::Minute: return Numeric::of(ticks / P::per_minute % 60);
    case TimeUnit::Nanosecond: return Numeric::of(ticks % P::per_minute * P::nanos_per_tick);
    default: return Numeric::of(ticks % P::per_minute, field_scale<P>(unit));
  }
}

std::optional<Numeric> infinite_field(TimeUnit unit, bool negative) {
  return grows_with_time(unit) ? std::optional(Numeric::infinity(negative)) : std::nullopt;
}

template <typename P>
std::optional<Numeric> field_of(TimeUnit unit, int32_t date, TypeId, const TimeZone*) {
  if (!is_finite_date(date)) return infinite_field(unit, date < 0);
  return Numeric::of(calendar_field(unit, date));
}

Numeric zoned_time_field(TimeUnit unit, ZonedTime value) {
  switch (unit) {
    case TimeUnit::Epoch: return time_field<Micros>(unit, value.at_greenwich());
    case TimeUnit::Zone: return Numeric::of(value.offset);
    case TimeUnit::ZoneHour: return Numeric::of(value.offset / 3600);
    case TimeUnit::ZoneMinute: return Numeric::of(value.offset / 60 % 60);
    default: return time_field<Micros>(unit, value.time);
  }
}

// The slot of a timetz, as a type of its own so that the loops over timestamps do not test for it.
enum class StoredZonedTime : int64_t {};

template <typename P>
std::optional<Numeric> field_of(TimeUnit unit, StoredZonedTime stored, TypeId, const TimeZone*) {
  return zoned_time_field(unit, ZonedTime::from_stored(static_cast<int64_t>(stored)));
}

// Of a time or a timestamp.
template <typename P>
std::optional<Numeric> field_of(TimeUnit unit, int64_t ticks, TypeId type, const TimeZone* zone) {
  if (type == TypeId::Time) return time_field<P>(unit, ticks);
  const int64_t micros = P::micros_of(ticks);
  if (!is_finite_timestamp(micros)) return infinite_field(unit, micros < 0);
  const int64_t offset = zone ? zone->offset_at(micros) : 0;
  const int64_t local = micros + offset * micros_per_second;
  const int64_t days = floor_div(local, micros_per_day);
  const int64_t time = (local - days * micros_per_day) * P::per_micro + P::rest_of(ticks);
  switch (unit) {
    case TimeUnit::Epoch: return Numeric::of(ticks - P::ticks_of(unix_epoch_micros), P::digits);
    case TimeUnit::Zone: return Numeric::of(offset);
    case TimeUnit::ZoneHour: return Numeric::of(offset / 3600);
    case TimeUnit::ZoneMinute: return Numeric::of(offset / 60 % 60);
    case TimeUnit::Julian:
      return Numeric::of(calendar_field(unit, days)) + Numeric::of(time) / Numeric::of(P::per_day);
    default:
      return unit < TimeUnit::Day ? time_field<P>(unit, time)
                                  : Numeric::of(calendar_field(unit, days));
  }
}

template <typename P>
std::optional<Numeric> field_of(TimeUnit unit, Interval interval, TypeId, const TimeZone*) {
  const int months = interval.months % 12;
  switch (unit) {
    case TimeUnit::Day: return Numeric::of(interval.days);
    case TimeUnit::Month: return Numeric::of(months);
    case TimeUnit::Quarter: return Numeric::of(months / 3 + 1);
    case TimeUnit::Epoch: return Numeric::of(interval_epoch_ticks<P>(interval), P::digits);
    default:
      return unit < TimeUnit::Day ? time_field<P>(unit, interval.ticks)
                                  : Numeric::of(interval.months / months_per_unit(unit));
  }
}

void set_field(VectorBuilder& out, Type type, uint32_t row, const Numeric& field) {
  if (type.is_fixed_numeric()) return out.set(row, static_cast<int64_t>(field.coefficient));
  if (type.is(TypeId::Numeric)) return set_numeric(out, row, field);
  const auto scaled = static_cast<int64_t>(field.coefficient);
  const bool is_whole = field.is_finite() && field.scale == 0;
  out.set(row, is_whole ? static_cast<double>(scaled) : field.to_double());
}

// Flattened, so that a unit that is known here leaves no switch in the loop.
template <typename P, typename T, typename UnitAt>
[[gnu::flatten]] Vector extract_units(const ScalarCall& call, UnitAt unit_at) {
  const Type type = call.args[1].type();
  const TimeZone* zone = zone_for(type, call);
  StrictCall strict(call);
  const StrictCall::Column column = strict.column(1);
  const uint64_t* validity = strict.validity();
  const Type result = strict.out().type();
  for (uint32_t row = 0, size = call.size; row < size; ++row) {
    if (validity && !bits::get(validity, row)) continue;
    const T value = static_cast<const T*>(column.values)[row & column.mask];
    const std::optional<Numeric> field = field_of<P>(unit_at(row), value, type.id, zone);
    field ? set_field(strict.out(), result, row, *field) : strict.out().set_null(row);
  }
  return strict.finish();
}

template <typename P, TimeUnit Unit>
Vector extract_unit(const ScalarCall& call) {
  return extract_units<P, int64_t>(call, [](uint32_t) { return Unit; });
}

// Null but for the fields by which times are most often grouped.
template <typename P>
Vector (*kernel_for(TimeUnit unit))(const ScalarCall&) {
  using enum TimeUnit;
  switch (unit) {
    case Second: return extract_unit<P, Second>;
    case Minute: return extract_unit<P, Minute>;
    case Hour: return extract_unit<P, Hour>;
    case DayOfWeek: return extract_unit<P, DayOfWeek>;
    case Epoch: return extract_unit<P, Epoch>;
    default: return nullptr;
  }
}

template <typename P, typename T>
Vector extract_fields(const ScalarCall& call) {
  const Vector& names = call.args[0];
  const Type type = call.args[1].type();
  if constexpr (std::is_same_v<T, int64_t>) {
    const auto unit = names.is_constant() && !names.is_null(0) ? find_time_unit(names.string_at(0))
                                                               : std::nullopt;
    const auto kernel = unit ? kernel_for<P>(*unit) : nullptr;
    if (kernel && has_field(type.in_microseconds().id, *unit)) return kernel(call);
  }
  TextMemo<TimeUnit> units;
  return extract_units<P, T>(call, [&](uint32_t row) {
    return units.get(names.string_at(row),
                     [&](std::string_view name) { return field_named(name, type); });
  });
}

// A field that is named by a constant, and cannot be infinite, is a fixed numeric.
template <typename P>
void bind_extract(BoundCall& call, ScalarFunction&) {
  const auto unit = call.constant(0) ? find_time_unit(call.constant(0)->bytes()) : std::nullopt;
  if (!unit || grows_with_time(*unit)) return;
  const bool counts_nanos = P::per_micro > 1 || unit == TimeUnit::Nanosecond;
  call.result = Type::fixed_numeric(counts_nanos ? 11 : 10, field_scale<P>(*unit));
}

template <typename P, typename T>
void add_extraction(FunctionRegistry& registry, TypeId type) {
  registry.add_kernel("extract", {{TypeId::Text, type}, TypeId::Numeric}, extract_fields<P, T>)
      .on_bind(bind_extract<P>)
      .function.volatility = volatility_of(type);
  registry.add_kernel("date_part", {{TypeId::Text, type}, TypeId::Float8}, extract_fields<P, T>)
      .function.volatility = volatility_of(type);
}

}  // namespace

void register_extraction(FunctionRegistry& registry) {
  add_extraction<Micros, int32_t>(registry, TypeId::Date);
  add_extraction<Micros, int64_t>(registry, TypeId::Time);
  add_extraction<Micros, StoredZonedTime>(registry, TypeId::TimeTz);
  for_each_precision([&]<typename P>(P) {
    add_extraction<P, int64_t>(registry, P::timestamp);
    add_extraction<P, int64_t>(registry, P::timestamptz);
    add_extraction<P, Interval>(registry, P::interval);
  });
  // Unlike extract, date_part gives a date the fields of its midnight.
  registry
      .add_kernel("date_part", {{TypeId::Text, TypeId::Date}, TypeId::Float8},
                  extract_fields<Micros, int64_t>)
      .on_bind([](BoundCall& call, ScalarFunction&) {
        call.args[1] = coerce(call.args[1], TypeId::Timestamp, Coercion::Implicit, call.context);
      });
}

}  // namespace asofdb
