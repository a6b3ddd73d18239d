#pragma once

#include <optional>

#include "common/settings.h"
#include "functions/expr/expr.h"

// Expressions that keep the order of their one operand, as a shifted or widened time does.
namespace asofdb {

struct OrderedOperand {
  ExprPtr operand;
  bool keeps_apart;  // otherwise different values may become equal
};

// The operand, if the expression never falls as that rises, and is NULL only where that is. If it
// fails at all, then only below or above some value.
std::optional<OrderedOperand> ordered_operand(const Expr& expr, const Settings& settings);
// The same through any number of steps, including none.
OrderedOperand innermost_ordered_operand(const ExprPtr& expr, const Settings& settings);

// Whether `a` never falls as `b` rises, and has one value for each of b's.
bool rises_with(const ExprPtr& a, const ExprPtr& b, const Settings& settings);

// Whether adding the interval moves every time of the type equally far.
bool has_fixed_length(const Value& interval, Type time, const Settings& settings);

// The greatest or least value, for integers, floats, dates and timestamps.
std::optional<Value> extreme_value(Type type, bool is_greatest);

}  // namespace asofdb
