#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace asofdb {

// "<first>_<second>_<label>" as PostgreSQL makes such names: shortened to fit, and numbered until
// `is_taken` is false. `second` may be empty.
std::string choose_name(std::string first, std::string second, std::string_view label,
                        const std::function<bool(const std::string&)>& is_taken);

}  // namespace asofdb
