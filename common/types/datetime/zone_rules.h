#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/datetime/time_zone.h"

namespace asofdb {

// A zone's transitions, in a table that a look-up indexes directly.
class TimeZone::Rules {
 public:
  struct Era {
    int64_t start;
    Period period;
  };

  // Null unless it is a valid zone file, fat or slim.
  static std::shared_ptr<const Rules> read(const std::string& path);
  // Which offset a wall-clock time that is skipped has: that before the gap, or that after it.
  enum class GapOffset : uint8_t { Before, After };
  // The eras are in order, the first from minus infinity.
  Rules(std::vector<Era> eras, GapOffset gap_offset);

  // The latest meaning of the abbreviation at each time, or its first. Null if it is never used.
  std::shared_ptr<const Rules> meanings_of(std::string_view abbreviation) const;

  bool is_fixed() const { return eras_.size() == 1; }
  const Period& first_period() const { return eras_.front().period; }

  // These are for rules that are not fixed.
  const Period& period_at(int64_t instant) const { return eras_[era_at(folded(instant))].period; }
  Span span_at(int64_t instant) const;
  int32_t offset_for_local(int64_t local) const;

 private:
  static constexpr int bucket_bits = 43;  // about 100 days

  int64_t folded(int64_t time) const;
  size_t era_at(int64_t instant) const;

  std::vector<Era> eras_;
  GapOffset gap_offset_;
  std::vector<uint32_t> buckets_;  // the era in which each stretch of time begins
};

}  // namespace asofdb
