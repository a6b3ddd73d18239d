#pragma once

#include <string_view>

#include "common/error.h"
#include "protocol/fields.h"

namespace asofdb {

// Prints an error or notice on standard error, much as psql does. `sql` is what its offset points
// into, and starts on line `first_line` of its script.
void print_report(Severity severity, const SqlError& error, std::string_view sql = {},
                  size_t first_line = 1);

// The terminal columns that a line of UTF-8 takes.
size_t display_width(std::string_view text);

}  // namespace asofdb
