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
  return type.id == TypeId::TimestampTz ? &session_zone(call) : nullptr;
}

// Of a function that takes or returns the type, and so may depend on the session's zone.
inline Volatility volatility_of(TypeId type) {
  return type == TypeId::TimestampTz ? Volatility::Stable : Volatility::Immutable;
}

// For a finite timestamp, with no check of the range.
inline int64_t wall_clock(int64_t timestamp, const TimeZone* zone) {
  return zone ? zone->to_local(timestamp) : timestamp;
}

// These two pass infinities on, and throw 22008 for a result out of range.
inline int64_t local_in_zone(int64_t instant, const TimeZone& zone) {
  return is_finite_timestamp(instant) ? checked_timestamp(zone.to_local(instant)) : instant;
}
inline int64_t instant_in_zone(int64_t local, const TimeZone& zone) {
  return is_finite_timestamp(local) ? checked_timestamp(zone.to_instant(local)) : local;
}

}  // namespace asofdb
