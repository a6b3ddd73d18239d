#pragma once

#include <string>

namespace asofdb {

// Storage format 1 read a timestamp's or an interval's precision above 6 as 6. This writes the 6
// into valid SQL from that time, so that it keeps its meaning. Strings and comments are untouched.
void limit_to_microseconds(std::string& sql);

}  // namespace asofdb
