#pragma once

#include <compare>

#include "common/vector/vector.h"

// Joins, grouping, sorting and statistics compare only signed integers and byte strings. Every
// orderable type maps to one of these so that order and equality are PostgreSQL's: -0 is 0, NaN
// equals itself and is greatest, 1.0 is 1.00, a month is 30 days, char(n) ignores trailing blanks.
namespace asofdb {

// Whether the type's values already compare that way. If so, equal values are also identical.
bool is_own_comparable(Type type);

// The type itself, or else: int4 for float4, int8 for float8, int2 for "char", a 128-bit fixed
// numeric for interval, and bytea for the rest.
Type comparable_type(Type type);

// Keeps NULLs and the shape, but flattens a dictionary with more entries than rows. Returns
// `values` itself where is_own_comparable.
Vector to_comparable(const Vector& values);
Value to_comparable(const Value& value);

// For two values of one type, neither NULL.
std::weak_ordering compare_values(const Value& a, const Value& b);

}  // namespace asofdb
