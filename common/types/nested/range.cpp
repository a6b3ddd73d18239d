#include "common/types/nested/range.h"

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/nested/value_bytes.h"
#include "common/types/numeric/numeric.h"

namespace asofdb {
namespace {

// In the order of the range types.
constexpr TypeId range_subtypes[] = {TypeId::Int4, TypeId::Int8,      TypeId::Numeric,
                                     TypeId::Date, TypeId::Timestamp, TypeId::TimestampTz};

int side_of_value(const RangeEnd& bound) {
  return bound.is_inclusive ? 0 : bound.is_lower ? 1 : -1;
}

int sign_of_infinity(const RangeEnd& bound) {
  return !bound.is_infinite() ? 0 : bound.is_lower ? -1 : 1;
}

}  // namespace

RangeView RangeView::with_flags(uint8_t flags, std::string_view lower, std::string_view upper) {
  return {{lower, (flags & LowerInclusive) != 0, true},
          {upper, (flags & UpperInclusive) != 0, false},
          (flags & Empty) != 0};
}

uint8_t RangeView::flags() const {
  if (is_empty) return Empty;
  return (lower.is_infinite()  ? LowerInfinite
          : lower.is_inclusive ? LowerInclusive
                               : 0) |
         (upper.is_infinite()  ? UpperInfinite
          : upper.is_inclusive ? UpperInclusive
                               : 0);
}

RangeType::RangeType(Type range)
    : subtype_(range_subtypes[static_cast<int>(range.id) - static_cast<int>(TypeId::Int4Range)]),
      width_(subtype_ == TypeId::Numeric ? 0 : Type(subtype_).width()) {}

RangeView RangeType::read(std::string_view stored) const {
  const auto flags = static_cast<uint8_t>(stored[0]);
  if (flags == RangeView::Empty) return {.is_empty = true};
  stored.remove_prefix(1);
  size_t lower_size = (flags & RangeView::LowerInfinite) != 0 ? 0 : width_;
  if (width_ == 0) {
    lower_size = unaligned::load<uint32_t>(stored);
    stored.remove_prefix(sizeof(uint32_t));
  }
  return RangeView::with_flags(flags, stored.substr(0, lower_size), stored.substr(lower_size));
}

bool RangeType::is_stored_form(std::string_view bytes) const {
  if (bytes.empty()) return false;
  const auto flags = static_cast<uint8_t>(bytes[0]);
  if (flags == RangeView::Empty) return bytes.size() == 1;
  if (width_ != 0) {
    const size_t bounds = static_cast<size_t>((flags & RangeView::LowerInfinite) == 0) +
                          static_cast<size_t>((flags & RangeView::UpperInfinite) == 0);
    return bytes.size() == 1 + bounds * width_;
  }
  constexpr size_t header = 1 + sizeof(uint32_t);
  if (bytes.size() < header || unaligned::load<uint32_t>(bytes, 1) > bytes.size() - header) {
    return false;
  }
  const RangeView range = read(bytes);
  return (range.lower.is_infinite() || is_encoded_numeric(range.lower.value)) &&
         (range.upper.is_infinite() || is_encoded_numeric(range.upper.value));
}

std::string RangeType::store(RangeView range) const {
  const auto holds_nothing = [&] {
    return range.is_empty || compare(range.lower, range.upper) > 0;
  };
  if (!range.is_empty && !range.lower.is_infinite() && !range.upper.is_infinite() &&
      compare_values(range.lower.value, range.upper.value) > 0) {
    throw SqlError(SqlState::DataException,
                   "range lower bound must be less than or equal to range upper bound");
  }
  std::optional<std::string> next[2];
  if (is_discrete() && !holds_nothing()) {
    for (RangeEnd* bound : {&range.lower, &range.upper}) {
      if (bound->is_infinite() || bound->is_inclusive == bound->is_lower) continue;
      auto& moved = next[bound->is_lower ? 0 : 1] = successor(bound->value);
      if (moved) *bound = {*moved, bound->is_lower, bound->is_lower};
    }
  }
  range.is_empty = holds_nothing();
  std::string stored(1, static_cast<char>(range.flags()));
  if (range.is_empty) return stored;
  if (width_ == 0) unaligned::append(stored, static_cast<uint32_t>(range.lower.value.size()));
  return stored.append(range.lower.value).append(range.upper.value);
}

std::weak_ordering RangeType::compare(const RangeEnd& a, const RangeEnd& b) const {
  if (a.is_infinite() || b.is_infinite()) return sign_of_infinity(a) <=> sign_of_infinity(b);
  const std::weak_ordering order = compare_values(a.value, b.value);
  return order != 0 ? order : side_of_value(a) <=> side_of_value(b);
}

bool RangeType::are_adjacent(const RangeEnd& upper, const RangeEnd& lower) const {
  return !upper.is_infinite() && !lower.is_infinite() && compare(upper.outside(), lower) == 0;
}

std::weak_ordering RangeType::compare_values(std::string_view a, std::string_view b) const {
  if (width_ == 8) return unaligned::load<int64_t>(a) <=> unaligned::load<int64_t>(b);
  if (width_ == 4) return unaligned::load<int32_t>(a) <=> unaligned::load<int32_t>(b);
  return decode_numeric(a) <=> decode_numeric(b);
}

std::optional<std::string> RangeType::successor(std::string_view value) const {
  const Int128 number = value_from_bytes(subtype_, value).as_integer();
  if (subtype_ == TypeId::Date) {
    if (!is_finite_date(static_cast<int32_t>(number))) return std::nullopt;
    checked_date(static_cast<int64_t>(number) + 1);
  }
  const Value next = Value::of_integer(subtype_, number + 1);
  if (next.as_integer() < number) {
    throw SqlError(SqlState::NumericValueOutOfRange, "{} out of range", subtype().sql_name());
  }
  return bytes_of_value(next);
}

}  // namespace asofdb
