#pragma once

#include <string>
#include <string_view>

namespace asofdb {

// In double quotes, unless SQL would read it back as it is.
std::string quote_identifier(std::string_view name);
// As a string constant that means the same whatever standard_conforming_strings says.
std::string quote_literal(std::string_view text);

}  // namespace asofdb
