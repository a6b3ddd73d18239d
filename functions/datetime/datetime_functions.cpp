#include "common/types/ascii.h"
#include "common/types/text_form.h"
#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/text_memo.h"
#include "functions/datetime/zones.h"
#include "functions/pending_sleep.h"
#include "functions/registry/builtins.h"

// Clocks, AT TIME ZONE and isfinite.
namespace asofdb {
namespace {

void register_clocks(FunctionRegistry& registry) {
  const Signature signature{{}, TypeId::TimestampTz};
  const auto add_fixed_clock = [&](std::string_view name, int64_t FunctionContext::* reading) {
    registry
        .add_scalar(name, signature, [=](const ScalarCall& call) { return call.context.*reading; })
        .stable()
        .never_fails();
  };
  add_fixed_clock("now", &FunctionContext::transaction_start);
  add_fixed_clock("transaction_timestamp", &FunctionContext::transaction_start);
  add_fixed_clock("statement_timestamp", &FunctionContext::statement_start);
  registry
      .add_scalar("clock_timestamp", signature,
                  [](const ScalarCall& call) { return time_of_day_after_sleep(call.context); })
      .volatile_per_row()
      .reads(SharedState::Clock);
}

template <typename P>
Vector at_named_zone(const ScalarCall& call) {
  const bool to_local = call.result.is(P::timestamp);
  TextMemo<TimeZonePtr> zones;
  return map_rows(call, [&](std::string_view name, int64_t timestamp) {
    if (!is_finite_timestamp(timestamp)) return timestamp;
    const TimeZone& zone = *zones.get(name, time_zone_for_conversion);
    return to_local ? local_in_zone<P>(timestamp, zone) : instant_in_zone<P>(timestamp, zone);
  });
}

template <typename P>
int64_t at_zone_offset(const ScalarCall& call, Interval offset, int64_t timestamp) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  if (offset.months != 0 || offset.days != 0) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "interval time zone \"{}\" must not include months or days",
                   print_value(Value::of(P::interval, offset), call.context.settings));
  }
  const Int128 east = offset.ticks - offset.ticks % P::per_second;
  return checked_timestamp<P>(call.result.is(P::timestamp) ? timestamp + east : timestamp - east);
}

}  // namespace

void throw_unknown_unit(std::string_view name, Type type) {
  throw SqlError(SqlState::InvalidParameterValue, "unit \"{}\" not recognized for type {}",
                 ascii::lowered(name), type.sql_name());
}

void throw_unsupported_unit(std::string_view name, Type type) {
  throw SqlError(SqlState::FeatureNotSupported, "unit \"{}\" not supported for type {}",
                 ascii::lowered(name), type.sql_name());
}

void register_datetime_functions(FunctionRegistry& registry) {
  register_clocks(registry);
  register_datetime_operators(registry);
  register_datetime_constructors(registry);
  register_epoch_counts(registry);
  register_extraction(registry);
  register_truncation(registry);
  register_time_buckets(registry);
  register_gap_filling(registry);
  register_interval_functions(registry);
  register_timestamp_series(registry);

  for_each_precision([&]<typename P>(P) {
    for (const TypeId type : {P::timestamp, P::timestamptz}) {
      const TypeId other = type == P::timestamp ? P::timestamptz : P::timestamp;
      registry.add_kernel("timezone", {{TypeId::Text, type}, other}, at_named_zone<P>);
      registry.add_scalar("timezone", {{P::interval, type}, other}, at_zone_offset<P>);
      registry.add_scalar("isfinite", {{type}, TypeId::Bool}, is_finite_timestamp).never_fails();
    }
    registry.add_scalar("isfinite", {{P::interval}, TypeId::Bool}, [](Interval) { return true; })
        .never_fails();
  });
  registry.add_scalar("isfinite", {{TypeId::Date}, TypeId::Bool}, is_finite_date).never_fails();
}

}  // namespace asofdb
