#pragma once

#include <string>
#include <string_view>

#include "common/settings.h"
#include "common/vector/vector.h"

namespace asofdb {

// Appends one row of any type, NULL or not, as JSON. `separator` goes between the parts of an
// outermost array or record.
void append_as_json(const Vector& values, uint32_t row, const Settings& settings, std::string& out,
                    std::string_view separator = ",");

// The same as the key of an object. Throws 22004 for NULL, and 22023 for a value with parts.
void append_as_json_key(const Vector& values, uint32_t row, const Settings& settings,
                        std::string& out);

}  // namespace asofdb
