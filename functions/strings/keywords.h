#pragma once

#include <string_view>
#include <vector>

namespace asofdb {

// A row of pg_get_keywords.
struct SqlKeyword {
  std::string_view word;
  char category;  // 'U' if it is not reserved anywhere
  std::string_view description;
  bool is_bare_label;
};

// Those of PostgreSQL's grammar, sorted.
const std::vector<SqlKeyword>& sql_keywords();

}  // namespace asofdb
