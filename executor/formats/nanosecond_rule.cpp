#include "executor/formats/nanosecond_rule.h"

#include <string>
#include <string_view>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/interval_typmod.h"

namespace asofdb {
namespace {

// How many fractional digits of a second a value may have before it counts as losing some. It is
// six for any microsecond column: one declared with fewer rounds, as in PostgreSQL.
size_t guarded_digits(Type column) {
  if (!column.has_nanoseconds()) return Micros::digits;
  const bool is_interval = column.id == TypeId::IntervalNs;
  return is_interval ? IntervalTypmod(column.typmod).precision(Nanos::digits)
                     : column.declared_typmod();
}

// In an interval, a fraction may be of hours or days.
bool counts_seconds(std::string_view after_fraction, Type column) {
  const std::string_view unit = ascii::trimmed(after_fraction);
  return column.in_microseconds().id != TypeId::Interval || unit.empty() ||
         !ascii::is_letter(unit[0]) || ascii::to_lower(unit[0]) == 's' || unit.starts_with("ago");
}

// The first digits of a second that the column would lose and that are not all zero, if any.
std::string_view lost_digits(std::string_view text, Type column) {
  const size_t kept = guarded_digits(column);
  for (size_t point = text.find('.'); point != std::string_view::npos; point = text.find('.')) {
    text.remove_prefix(point + 1);
    const std::string_view digits = ascii::take_digits(text);
    const bool is_lossy = digits.find_first_not_of('0', kept) != std::string_view::npos;
    if (is_lossy && counts_seconds(text, column)) return digits.substr(kept);
  }
  return {};
}

void parse_without_loss(std::string_view text, const Settings& settings, VectorBuilder& out,
                        uint32_t row) {
  const Type column = out.type();
  text_parser(column)(text, settings, out, row);
  if (lost_digits(text, column).empty()) return;
  throw SqlError(SqlState::DatetimeFieldOverflow, "\"{}\" has more digits than type {} holds", text,
                 column.declaration())
      .with_hint(
          "Use a column of precision 9, such as timestamptz(9), or add NANOSECONDS 'truncate' to "
          "drop the digits.");
}

void parse_truncated(std::string_view text, const Settings& settings, VectorBuilder& out,
                     uint32_t row) {
  const Type column = out.type();
  std::string kept;
  for (auto lost = lost_digits(text, column); !lost.empty(); lost = lost_digits(text, column)) {
    const auto start = static_cast<size_t>(lost.data() - text.data());
    kept += text.substr(0, start);
    text.remove_prefix(start + lost.size());
  }
  text_parser(column)(kept.empty() ? text : kept.append(text), settings, out, row);
}

// A timestamp counts from 1970, in UTC unless it has a zone, and a time of day from midnight.
void parse_as_nanosecond_count(std::string_view text, const Settings& settings, VectorBuilder& out,
                               uint32_t row) {
  if (text.find(':') == std::string_view::npos) {
    return text_parser(out.type())(text, settings, out, row);
  }
  const bool is_time_of_day = ascii::trimmed(text).find(':') <= 2;
  if (is_time_of_day) {
    parse_time(text, settings);  // for its checks
    return out.set(row, parse_interval<Nanos>(text, no_typmod, IntervalStyle::Postgres).ticks);
  }
  const Settings in_utc{.date_order = settings.date_order, .search_path = {}};
  out.set(row, parse_timestamptz<Nanos>(text, in_utc));
}

}  // namespace

TextParser csv_field_parser(Type column, Nanoseconds rule) {
  if (column.is(TypeId::Int8) && rule == Nanoseconds::Bigint) return parse_as_nanosecond_count;
  const bool has_seconds = is_read_as_time(column) && column.id != TypeId::Date;
  if (!has_seconds || guarded_digits(column) == Nanos::digits) return text_parser(column);
  return rule == Nanoseconds::Truncate ? parse_truncated : parse_without_loss;
}

}  // namespace asofdb
