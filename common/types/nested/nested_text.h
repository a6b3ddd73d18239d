#pragma once

#include <string>
#include <string_view>

#include "common/settings.h"
#include "common/type.h"

// Arrays, int2vector, oidvector and records as text.
namespace asofdb {

// Returns the array's bytes. Throws 22P02, or 0A000 for more than one dimension.
std::string parse_array(std::string_view text, Type type, const Settings& settings);
void append_array(std::string_view array, Type type, const Settings& settings, std::string& out);
void append_record(std::string_view record, const Settings& settings, std::string& out);

}  // namespace asofdb
