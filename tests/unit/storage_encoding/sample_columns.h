#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "storage/encoding/column_codec.h"

namespace asofdb::samples {

using Random = std::mt19937_64;

// A family of columns, and the encoding that a full block of one should get.
struct ColumnPattern {
  std::string name;
  Type type;
  Encoding expected;
  std::function<Value(uint32_t row, Random&)> value;
};

const std::vector<ColumnPattern>& column_patterns();

// Each row is NULL with the given chance.
std::vector<Value> sample_values(const ColumnPattern& pattern, uint32_t rows, double null_chance,
                                 Random& random);

}  // namespace asofdb::samples
