#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"

namespace asofdb {

class EnumTypes;
class TimeZone;
std::shared_ptr<const TimeZone> utc_time_zone();

constexpr uint32_t max_batch_rows = 2048;

enum class DateOrder : uint8_t { Mdy, Dmy, Ymd };
enum class IntervalStyle : uint8_t { Postgres, PostgresVerbose, SqlStandard, Iso8601 };
enum class AsofStrategy : uint8_t { Auto, Sweep, Sort, Seek };

// Spells the values of reg* types, which takes a catalog.
class ObjectNames {
 public:
  virtual ~ObjectNames() = default;
  virtual std::string name_of(TypeId type, Oid oid) const = 0;
  // Takes a name or a number, and throws if there is no such name.
  virtual Oid oid_of(TypeId type, std::string_view text) const = 0;
};

// A session's settings. A statement works on a copy that does not change under it.
struct Settings {
  std::shared_ptr<const TimeZone> time_zone = utc_time_zone();
  DateOrder date_order = DateOrder::Mdy;
  IntervalStyle interval_style = IntervalStyle::Postgres;
  // The timestamptz from which 'now' and 'today' are read. Without it they read the clock.
  std::optional<int64_t> transaction_start;
  int extra_float_digits = 1;
  // Nanosecond times print rounded down to so many digits. Only result columns get fewer than nine.
  int printed_second_digits = 9;
  bool bytea_as_escapes = false;
  std::vector<std::string> search_path = {"$user", "public"};
  // Where it is null, reg* values are read and printed as numbers.
  std::shared_ptr<const ObjectNames> object_names;
  // Where it is null, no value of an enum can be read or printed.
  std::shared_ptr<const EnumTypes> enums;
  int64_t statement_timeout_ms = 0;
  int64_t lock_timeout_ms = 0;
  bool enforces_foreign_keys = true;  // unless session_replication_role is replica

  bool enable_optimizer = true;
  bool enable_asof_operator = true;
  bool asof_require_equality = true;
  std::vector<std::string> disabled_rules;

  // For tests, which reach every path with a few rows. None of these changes an answer.
  uint32_t debug_batch_rows = max_batch_rows;
  bool debug_force_spill = false;
  AsofStrategy debug_asof_strategy = AsofStrategy::Auto;

  // The text of every setting that differs from its default, by lower-case name.
  std::map<std::string, std::string, std::less<>> texts;

  // Only what it takes to read dates, times and intervals in the transaction that began at `start`.
  Settings for_reading_times(int64_t start) const {
    return {.time_zone = time_zone,
            .date_order = date_order,
            .interval_style = interval_style,
            .transaction_start = start,
            .search_path = {}};
  }
};

// Whether the type, or its element, is a date, time or interval, or a range of such.
inline bool is_read_as_time(Type type) {
  const char category = type_info(type.id).category;
  return category == 'D' || category == 'T' ||
         (type.id >= TypeId::DateRange && type.id <= TypeId::TsTzRange);
}

}  // namespace asofdb
