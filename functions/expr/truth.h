#pragma once

#include <cstdint>

#include "common/vector/vector.h"

// Boolean vectors of any shape as row numbers and as three-valued logic, without branches per row.
namespace asofdb {

// In this order, AND is the least and OR the greatest.
enum class Truth : uint8_t { False, Unknown, True };

void read_truths(const Vector& booleans, Truth* truths);
Vector truths_to_vector(const Truth* truths, uint32_t size);

// Writes the rows that are true, in order, and returns how many there are.
uint32_t true_rows(const Vector& booleans, uint32_t* rows);

// Whether each row is NULL, or whether it is not.
Vector null_flags(const Vector& values, bool when_null);
Vector logical_not(const Vector& booleans);

// A flat copy of `values` that is NULL wherever the boolean `condition` is not true.
Vector null_unless(const Vector& condition, const Vector& values);

}  // namespace asofdb
