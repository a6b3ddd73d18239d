#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace asofdb {

// Each value is the field's bit in a modifier.
enum class IntervalField : uint8_t {
  Month = 1,
  Year = 2,
  Day = 3,
  Hour = 10,
  Minute = 11,
  Second = 12,
};

// An interval's modifier: a mask of fields above 16 bits of precision. All ones mean no limit.
class IntervalTypmod {
 public:
  explicit constexpr IntervalTypmod(int32_t typmod) : typmod_(typmod) {}

  constexpr bool has_precision() const { return (typmod_ & 0xffff) != 0xffff; }
  constexpr int precision(int most = 6) const { return std::min(typmod_ & 0xffff, most); }
  constexpr bool has(IntervalField field) const {
    return (typmod_ >> (16 + static_cast<int>(field)) & 1) != 0;
  }
  constexpr IntervalField last_field() const {
    using enum IntervalField;
    for (IntervalField field : {Second, Minute, Hour, Day, Month}) {
      if (has(field)) return field;
    }
    return Year;
  }
  constexpr bool is_minute_to_second() const {
    using enum IntervalField;
    return has(Minute) && has(Second) && !has(Hour);
  }

 private:
  int32_t typmod_;
};

}  // namespace asofdb
