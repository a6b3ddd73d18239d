#pragma once

#include <string_view>

// Whether float8 would keep every digit of a number that is spelled as in SQL.
namespace asofdb {

// A fraction may have more digits than it needs, if they are those of its nearest double, as
// printf's %.17g and %.18e write them.
bool float8_keeps_digits(std::string_view number);
// The same, for a number that has been read as `value`.
bool float8_keeps_digits(std::string_view number, double value);

}  // namespace asofdb
