#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "common/settings.h"
#include "common/vector/value.h"

namespace asofdb {

// One end of a range.
struct RangeEnd {
  // As an array holds a value of the subtype, in bytes that must outlive this. Empty if unbounded.
  std::string_view value;
  bool is_inclusive = false;
  bool is_lower = false;

  bool is_infinite() const { return value.empty(); }
  // The end of what lies just outside it.
  RangeEnd outside() const { return {value, !is_inclusive, !is_lower}; }
};

// A view of a range. Those of integers and dates are always of the form [a,b).
struct RangeView {
  // The first byte of the stored form and of the binary form.
  enum Flag : uint8_t {
    Empty = 1,
    LowerInclusive = 2,
    UpperInclusive = 4,
    LowerInfinite = 8,
    UpperInfinite = 16
  };

  static RangeView with_flags(uint8_t flags, std::string_view lower, std::string_view upper);
  uint8_t flags() const;

  RangeEnd lower{.is_lower = true};
  RangeEnd upper;
  bool is_empty = false;
};

// One of the built-in range types. A vector holds the flags, for a numrange the 32-bit size of the
// lower bound, and then the bounds that are finite.
class RangeType {
 public:
  explicit RangeType(Type range);

  Type subtype() const { return subtype_; }
  bool is_discrete() const { return subtype_ == TypeId::Date || Type(subtype_).is_integer(); }

  RangeView read(std::string_view stored) const;
  // Whether `read` is safe.
  bool is_stored_form(std::string_view bytes) const;
  // The stored form of a range with these bounds. Throws 22000 if they are the wrong way round, and
  // 22003 or 22008 if a bound has no successor and needs one.
  std::string store(RangeView range) const;

  // Where each cuts the line of values: [5 and 5] are at 5, while 5) is before it and (5 after.
  std::weak_ordering compare(const RangeEnd& a, const RangeEnd& b) const;
  // Whether no value lies between the end of one range and the start of another, nor in both.
  bool are_adjacent(const RangeEnd& upper, const RangeEnd& lower) const;

  // Throws 22P02, and what reading a bound or `store` throws.
  std::string parse(std::string_view text, const Settings& settings) const;
  void print(std::string_view stored, const Settings& settings, std::string& out) const;

 private:
  std::weak_ordering compare_values(std::string_view a, std::string_view b) const;
  // Null for an infinite date, which has none.
  std::optional<std::string> successor(std::string_view value) const;

  TypeId subtype_;
  size_t width_;  // zero for numerics
};

}  // namespace asofdb
