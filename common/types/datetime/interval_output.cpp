#include <fmt/core.h>

#include <cstdlib>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"

namespace asofdb {
namespace {

// Prints an interval in each IntervalStyle.
class IntervalPrinter {
 public:
  template <typename P>
  IntervalPrinter(P, Interval interval, std::string& out)
      : interval_(interval),
        years_(interval.months / 12),
        months_(interval.months % 12),
        days_(interval.days),
        hours_(interval.ticks / P::per_hour),
        minutes_(interval.ticks / P::per_minute % 60),
        nanos_(interval.ticks % P::per_minute * P::nanos_per_tick),
        out_(out) {}

  void print_postgres() {
    const size_t start = out_.size();
    bool after_negative = false;
    const auto separate = [&](int64_t value) {
      if (out_.size() > start) out_ += ' ';
      if (after_negative && value > 0) out_ += '+';
      after_negative = value < 0;
    };
    for (const auto& [value, unit] : {Part{years_, "year"}, {months_, "mon"}, {days_, "day"}}) {
      if (value == 0) continue;
      separate(value);
      put_count(value, unit);
    }
    if (interval_.ticks == 0 && out_.size() > start) return;
    separate(interval_.ticks);
    if (interval_.ticks < 0) out_ += '-';
    put_clock(2);
  }

  void print_verbose() {
    out_ += is_zero() ? "@ 0" : "@";
    const bool is_ago = interval_.months != 0 ? interval_.months < 0
                        : days_ != 0          ? days_ < 0
                                              : interval_.ticks < 0;
    const int sign = is_ago ? -1 : 1;
    for (const auto& [value, unit] : {Part{years_, "year"},
                                      {months_, "mon"},
                                      {days_, "day"},
                                      {hours_, "hour"},
                                      {minutes_, "min"}}) {
      if (value == 0) continue;
      out_ += ' ';
      put_count(sign * value, unit);
    }
    if (nanos_ != 0) {
      out_ += sign * nanos_ < 0 ? " -" : " ";
      put_seconds(1);
      out_ += std::abs(nanos_) == Nanos::per_second ? " sec" : " secs";
    }
    if (is_ago) out_ += " ago";
  }

  void print_sql_standard() {
    const bool has_negative = interval_.months < 0 || days_ < 0 || interval_.ticks < 0;
    const bool has_positive = interval_.months > 0 || days_ > 0 || interval_.ticks > 0;
    const bool has_day_or_time = days_ != 0 || interval_.ticks != 0;
    const auto sign = [](int64_t value) { return value < 0 ? '-' : '+'; };
    if (is_zero()) {
      out_ += '0';
    } else if ((has_negative && has_positive) || (interval_.months != 0 && has_day_or_time)) {
      // The standard has no form for this, so every part gets a sign.
      put("{}{}-{} {:+} {}", sign(interval_.months), std::abs(years_), std::abs(months_), days_,
          sign(interval_.ticks));
      put_clock(1);
    } else {
      if (has_negative) out_ += '-';
      if (!has_day_or_time) return put("{}-{}", std::abs(years_), std::abs(months_));
      if (days_ != 0) put("{} ", std::abs(days_));
      put_clock(1);
    }
  }

  void print_iso8601() {
    out_ += is_zero() ? "PT0S" : "P";
    for (const auto& [value, unit] : {Part{years_, "Y"}, {months_, "M"}, {days_, "D"}}) {
      if (value != 0) put("{}{}", value, unit);
    }
    if (interval_.ticks != 0) out_ += 'T';
    if (hours_ != 0) put("{}H", hours_);
    if (minutes_ != 0) put("{}M", minutes_);
    if (nanos_ == 0) return;
    if (nanos_ < 0) out_ += '-';
    put_seconds(1);
    out_ += 'S';
  }

 private:
  struct Part {
    int64_t value;
    const char* unit;
  };

  bool is_zero() const { return interval_.months == 0 && days_ == 0 && interval_.ticks == 0; }

  template <typename... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  void put_count(int64_t value, const char* unit) {
    put("{} {}{}", value, unit, value == 1 ? "" : "s");
  }

  // These two print no sign.
  void put_seconds(int width) {
    put("{:0{}}", std::abs(nanos_) / Nanos::per_second, width);
    append_second_fraction(std::abs(nanos_) % Nanos::per_second, out_);
  }
  void put_clock(int hour_width) {
    put("{:0{}}:{:02}:", std::abs(hours_), hour_width, std::abs(minutes_));
    put_seconds(2);
  }

  Interval interval_;
  int64_t years_;
  int64_t months_;
  int64_t days_;
  int64_t hours_;
  int64_t minutes_;
  int64_t nanos_;
  std::string& out_;
};

}  // namespace

template <typename P>
void append_interval(Interval interval, IntervalStyle style, std::string& out) {
  IntervalPrinter printer(P{}, interval, out);
  switch (style) {
    case IntervalStyle::Postgres: return printer.print_postgres();
    case IntervalStyle::PostgresVerbose: return printer.print_verbose();
    case IntervalStyle::SqlStandard: return printer.print_sql_standard();
    case IntervalStyle::Iso8601: return printer.print_iso8601();
  }
}

template void append_interval<Micros>(Interval, IntervalStyle, std::string&);
template void append_interval<Nanos>(Interval, IntervalStyle, std::string&);

}  // namespace asofdb
