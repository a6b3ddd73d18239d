#include <cstdint>
#include <string>
#include <string_view>

#include "common/types/datetime/arithmetic.h"
#include "functions/datetime/datetime_groups.h"

// epoch_ns, epoch_us and epoch_ms, which count from 1970, and their inverses to_timestamp_ns etc.
namespace asofdb {
namespace {

[[noreturn]] void throw_uncountable(std::string_view what) {
  throw SqlError(SqlState::DatetimeFieldOverflow, "cannot count {} from the epoch in a bigint",
                 what);
}

// Rounds down.
template <typename P, int64_t NanosPerUnit>
int64_t epoch_count(int64_t timestamp) {
  if (!is_finite_timestamp(timestamp)) throw_uncountable("an infinite time");
  constexpr Int128 count_at_zero = P::unix_nanos_of(0) / NanosPerUnit;
  Int128 count = count_at_zero;
  if constexpr (NanosPerUnit > P::nanos_per_tick) {
    count += floor_div(timestamp, NanosPerUnit / P::nanos_per_tick);
  } else {
    count += Int128{timestamp} * (P::nanos_per_tick / NanosPerUnit);
  }
  if (count != static_cast<int64_t>(count)) throw_uncountable("so distant a time");
  return static_cast<int64_t>(count);
}

template <typename P, int64_t NanosPerUnit>
int64_t timestamp_from_count(int64_t count) {
  return checked_timestamp<P>(P::ticks_of(unix_epoch_micros) +
                              Int128{count} * (NanosPerUnit / P::nanos_per_tick));
}

template <typename P, int64_t NanosPerUnit>
int64_t interval_count(Interval interval) {
  const Int128 nanos = interval_epoch_ticks<P>(interval) * P::nanos_per_tick;
  const Int128 count = nanos / NanosPerUnit - (nanos % NanosPerUnit < 0 ? 1 : 0);
  if (count != static_cast<int64_t>(count)) throw_interval_out_of_range();
  return static_cast<int64_t>(count);
}

// `Result` is the precision of the timestamps that counts of this unit turn into.
template <int64_t NanosPerUnit, typename Result>
void add_epoch_unit(FunctionRegistry& registry, const std::string& unit) {
  const std::string name = "epoch_" + unit;
  for_each_precision([&]<typename P>(P) {
    for (const TypeId type : {P::timestamp, P::timestamptz}) {
      registry.add_scalar(name, {{type}, TypeId::Int8}, [](int64_t timestamp) {
        return epoch_count<P, NanosPerUnit>(timestamp);
      });
    }
    registry.add_scalar(name, {{P::interval}, TypeId::Int8}, interval_count<P, NanosPerUnit>);
  });
  registry.add_scalar(name, {{TypeId::Date}, TypeId::Int8}, [](int32_t date) {
    return epoch_count<Micros, NanosPerUnit>(date_to_timestamp(date));
  });
  // An untyped argument is an instant with every digit that the count has.
  registry.add_scalar(name, {{TypeId::Unknown}, TypeId::Int8}, epoch_count<Result, NanosPerUnit>)
      .on_bind([](BoundCall& call, ScalarFunction&) {
        call.args[0] = coerce(call.args[0], Result::timestamptz, Coercion::Implicit, call.context);
      });
  registry.add_scalar("to_timestamp_" + unit, {{TypeId::Int8}, Result::timestamptz},
                      timestamp_from_count<Result, NanosPerUnit>);
}

}  // namespace

void register_epoch_counts(FunctionRegistry& registry) {
  add_epoch_unit<1, Nanos>(registry, "ns");
  add_epoch_unit<1000, Micros>(registry, "us");
  add_epoch_unit<1'000'000, Micros>(registry, "ms");
}

}  // namespace asofdb
