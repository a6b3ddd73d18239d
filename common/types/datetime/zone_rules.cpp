#include "common/types/datetime/zone_rules.h"

#include <absl/time/time.h>

#include <algorithm>
#include <utility>

#include "common/types/datetime/calendar.h"

namespace asofdb {
namespace {

using ZoneEra = TimeZone::Rules::Era;

// A yearly rule that has no end is listed for 400 years, after which the calendar repeats.
constexpr int64_t calendar_cycle = days_per_400_years * micros_per_day;
bool has_endless_rule(const std::vector<ZoneEra>& eras) {
  constexpr int64_t beyond_any_law = days_from_civil(2300, 1, 1) * micros_per_day;
  return eras.back().start >= beyond_any_law;
}

// In a slim file the 400 years begin with the year in which the rule came into force, perhaps only
// for a part of it. One more year makes the last 400 regular; 28 years earlier it has its like.
void list_another_year(std::vector<ZoneEra>& eras) {
  constexpr size_t transitions_in_28_years = size_t{2} * 28;
  constexpr int64_t micros_in_28_years = (28 * 365 + 7) * micros_per_day;
  eras.pop_back();  // Abseil describes its last transition by the time 400 years before it
  for (int i = 0; i < 3 && eras.size() > transitions_in_28_years; ++i) {
    const ZoneEra earlier = eras[eras.size() - transitions_in_28_years];
    eras.push_back({earlier.start + micros_in_28_years, earlier.period});
  }
}

}  // namespace

std::shared_ptr<const TimeZone::Rules> TimeZone::Rules::read(const std::string& path) {
  absl::TimeZone zone;
  if (!absl::LoadTimeZone(path, &zone)) return nullptr;
  std::vector<Era> eras;
  const auto add = [&](int64_t start, absl::Time instant) {
    // Abseil never unloads a zone, so its abbreviations last.
    const absl::TimeZone::CivilInfo found = zone.At(instant);
    eras.push_back({start, {found.offset, found.is_dst, found.zone_abbr}});
  };
  absl::Time instant = absl::FromCivil(absl::CivilSecond(1000), zone);
  add(timestamp_minus_infinity, instant);
  for (absl::TimeZone::CivilTransition next; zone.NextTransition(instant, &next);) {
    instant = std::max(zone.At(next.to).trans, instant + absl::Seconds(1));
    add(unix_epoch_micros + absl::ToUnixMicros(instant), instant);
  }
  if (has_endless_rule(eras)) list_another_year(eras);
  return std::make_shared<const Rules>(std::move(eras), GapOffset::Before);
}

TimeZone::Rules::Rules(std::vector<Era> eras, GapOffset gap_offset)
    : eras_(std::move(eras)), gap_offset_(gap_offset) {
  for (size_t index = 0; index + 1 < eras_.size();) {
    const int64_t bucket_start = eras_[1].start + (std::ssize(buckets_) << bucket_bits);
    while (index + 1 < eras_.size() && eras_[index + 1].start <= bucket_start) ++index;
    buckets_.push_back(static_cast<uint32_t>(index));
  }
}

std::shared_ptr<const TimeZone::Rules> TimeZone::Rules::meanings_of(
    std::string_view abbreviation) const {
  std::vector<Era> meanings;
  for (const Era& era : eras_) {
    if (era.period.abbreviation != abbreviation) continue;
    if (meanings.empty()) {
      meanings.push_back({timestamp_minus_infinity, era.period});
    } else if (meanings.back().period.offset != era.period.offset) {
      meanings.push_back(era);
    }
  }
  if (meanings.empty()) return nullptr;
  return std::make_shared<const Rules>(std::move(meanings), GapOffset::After);
}

TimeZone::Span TimeZone::Rules::span_at(int64_t instant) const {
  const int64_t listed = folded(instant);
  const size_t index = era_at(listed);
  const int64_t shift = instant - listed;
  Span span{eras_[index].start + shift, timestamp_infinity, eras_[index].period.offset};
  if (index + 1 < eras_.size() && eras_[index + 1].start < timestamp_infinity - shift) {
    span.end = eras_[index + 1].start + shift;
  }
  return span;
}

int32_t TimeZone::Rules::offset_for_local(int64_t local) const {
  local = folded(local);
  // An era owns the wall-clock times from the first that it shows.
  size_t index = era_at(local + micros_per_day);
  while (index > 0 && local < eras_[index].start + eras_[index].period.offset * micros_per_second) {
    --index;
  }
  const int32_t offset = eras_[index].period.offset;
  if (gap_offset_ == GapOffset::Before) return offset;
  return period_at(local - offset * micros_per_second).offset;
}

int64_t TimeZone::Rules::folded(int64_t time) const {
  const int64_t last = eras_.back().start;
  if (time < last || !has_endless_rule(eras_)) return time;
  return time - ((time - last) / calendar_cycle + 1) * calendar_cycle;
}

size_t TimeZone::Rules::era_at(int64_t instant) const {
  if (instant < eras_[1].start) return 0;
  if (instant >= eras_.back().start) return eras_.size() - 1;
  size_t index = buckets_[(instant - eras_[1].start) >> bucket_bits];
  while (eras_[index + 1].start <= instant) ++index;
  return index;
}

}  // namespace asofdb
