#pragma once

#include <cstdint>
#include <span>

namespace asofdb {

// Sorts values that are each within a few places of their own, several times as fast as a general
// sort. False, and soon, if they are not; they are then left in any order.
bool sort_jittered(std::span<uint64_t> values);

}  // namespace asofdb
