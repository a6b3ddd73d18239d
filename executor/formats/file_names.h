#pragma once

#include <string>
#include <string_view>

namespace asofdb {

// Whether the file or folder is one that writers leave beside their data: _SUCCESS, _temporary/,
// notes and checksums.
bool is_companion(const std::string& name);

// In any case, and before the extension of a compression, if there is one.
bool has_extension(std::string_view path, std::string_view extension);

}  // namespace asofdb
