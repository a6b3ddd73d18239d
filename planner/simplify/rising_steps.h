#pragma once

#include <optional>
#include <utility>

#include "common/settings.h"
#include "common/types/datetime/time_zone.h"
#include "functions/expr/expr.h"

// Which functions and casts rise with their operand: see rising_expr.h.
namespace asofdb {

// One step of a chain, or all from one time to the next. If two operands lie further apart than
// `disorder`, the later one does not give the lesser result.
struct RisingStep {
  ExprPtr operand;
  int64_t disorder = 0;  // in microseconds, or for an integer in ones
  // If set, there is disorder only near the times at which its offset changes.
  TimeZonePtr zone;
};

bool is_time_or_date(Type type);
// A step that reads the clock of this zone.
RisingStep step_in_zone(ExprPtr operand, TimeZonePtr zone);
// The steps down to the next operand that is a time, a date or a column of integers.
std::optional<RisingStep> rising_stage(const Expr& expr, const Settings& settings);

// The rest take the type of such an operand.

// A length in microseconds, or for an integer in ones, rounded up to the type's own unit.
int64_t length_in(Type type, int64_t length);
// No time overflows between these, whichever precision a chain passes through.
std::pair<int64_t, int64_t> ordinary_values(Type type);
// Whether the zone changes its offset between these times, or a few days from them.
bool changes_offset_near(const TimeZone& zone, Type type, int64_t first, int64_t last);

}  // namespace asofdb
