#pragma once

#include <cstdint>
#include <optional>

#include "common/type.h"

namespace asofdb {

// How a table that has a time column is divided, and for how long it keeps its rows. Storage knows
// a time as the integer that its column holds: a count of days or ticks, or just a number.
struct Partitioning {
  // The id of a column of dates, timestamps or integers, which is NULL in no live row.
  uint32_t column = 0;
  // The length of new partitions. Zero to go by how far apart the rows are.
  int64_t interval = 0;
  // In microseconds. Never for integers.
  std::optional<Interval> retention;
};

constexpr bool can_be_time_column(Type type) {
  return type.is_timestamp() || type.is(TypeId::Date) || type.is_integer();
}

inline bool have_same_retention(const Partitioning& a, const Partitioning& b) {
  if (!a.retention || !b.retention) return !a.retention && !b.retention;
  return a.retention->ticks == b.retention->ticks && a.retention->days == b.retention->days &&
         a.retention->months == b.retention->months;
}

inline bool operator==(const Partitioning& a, const Partitioning& b) {
  return a.column == b.column && a.interval == b.interval && have_same_retention(a, b);
}

}  // namespace asofdb
