#pragma once

#include <cstdint>
#include <span>
#include <utility>

// Questions about arrays of integers, compiled for each instruction set.
namespace asofdb {

// The least and the greatest.
std::pair<int64_t, int64_t> extremes_of(std::span<const int64_t> values);

// How many values at the start equal the first, or do not descend.
size_t equal_prefix(std::span<const uint32_t> values);
size_t ascending_prefix(std::span<const int64_t> values);

}  // namespace asofdb
