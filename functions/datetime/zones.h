#pragma once

#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/time_zone.h"
#include "functions/scalar_function.h"

// What lets one function serve both timestamp and timestamptz.
namespace asofdb {

inline const TimeZone& session_zone(const ScalarCall& call) {
  return *call.context.settings.time_zone;
}

// Null unless the type is timestamptz.
inline const TimeZone* zone_for(Type type, const ScalarCall& call) {
  return type.is_timestamptz() ? &session_zone(call) : nullptr;
}

// Of a function that takes or returns the type, and so may depend on the session's zone.
inline Volatility volatility_of(TypeId type) {
  return Type(type).is_timestamptz() ? Volatility::Stable : Volatility::Immutable;
}

// For a finite timestamp, with no check of the range.
inline int64_t wall_clock(int64_t timestamp, const TimeZone* zone) {
  return zone ? zone->to_local(timestamp) : timestamp;
}

// These two pass infinities on, and throw 22008 for a result out of range.
template <typename P = Micros>
int64_t local_in_zone(int64_t instant, const TimeZone& zone) {
  if (!is_finite_timestamp(instant)) return instant;
  return checked_timestamp<P>(instant + zone.offset_at(P::micros_of(instant)) * P::per_second);
}
template <typename P = Micros>
int64_t instant_in_zone(int64_t local, const TimeZone& zone) {
  if (!is_finite_timestamp(local)) return local;
  return checked_timestamp<P>(local - zone.offset_for_local(P::micros_of(local)) * P::per_second);
}

}  // namespace asofdb
