#pragma once

#include <cstdint>
#include <limits>

namespace asofdb {

// As a number of rows to read: however many there are.
constexpr uint64_t all_rows = std::numeric_limits<uint64_t>::max();

}  // namespace asofdb
