#pragma once

#include <string>
#include <vector>

#include "common/error.h"

namespace asofdb {

// A notice for each name in the text that the parser truncates. `sql` has been parsed.
std::vector<SqlError> truncation_notices(const std::string& sql);

}  // namespace asofdb
