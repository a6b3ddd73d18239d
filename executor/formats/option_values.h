#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "executor/formats/copy_options.h"

// The values of options that COPY and the file functions share. Case does not matter.
namespace asofdb {

// true, on or 1; false, off or 0.
std::optional<bool> boolean_from_name(std::string_view name);
// The column that the option `filename` asks for: it takes a boolean or a name.
std::string filename_column(std::string_view value);
// Throws 22023.
Nanoseconds parse_nanoseconds_option(std::string_view name);

}  // namespace asofdb
