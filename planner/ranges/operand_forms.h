#pragma once

#include <optional>
#include <string_view>

#include "functions/resolve.h"

// The arithmetic in a comparison's operands that a bound can see through.
namespace asofdb {

// Two of these can be added or subtracted in 64 bits.
constexpr Int128 max_bound_offset = Int128{1} << 61;

bool is_call_to(const Expr& expr, std::string_view name, size_t arg_count);
// A constant that is not NULL.
bool is_known_value(const Expr& expr);
bool is_within(Int128 offset, Int128 limit);
// Whether it is an integer, a date or a timestamp.
bool counts_units(Type type);

// An interval or integer in the units that `time` stores, with a month as 30 days.
std::optional<Int128> length_in_units(const Value& length, Type time);
// The float nearest to a constant number, unless that is NaN or so large that a sum could overflow.
std::optional<double> moderate_number(const ExprPtr& constant, const ResolveContext& context);

struct ShiftedOperand {
  ExprPtr base;
  Int128 offset = 0;
};
// Splits off only the constants that move every value equally far.
ShiftedOperand split_offset(const ExprPtr& expr, const Settings& settings);

// `a - b`, for two values of one type.
struct OperandDistance {
  ExprPtr a;
  ExprPtr b;
  bool is_absolute = false;
  // Set if the difference is an interval that is measured in units of so many seconds.
  std::optional<double> unit_seconds;
};
std::optional<OperandDistance> as_distance(const ExprPtr& expr, const ResolveContext& context);

}  // namespace asofdb
