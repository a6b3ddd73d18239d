#pragma once

#include <string>
#include <string_view>

#include "common/memory/arena.h"

// Pieces of byte strings that sort as values do. None is a prefix of another of its kind, so they
// can be joined into the key of an array, a record or a jsonb value.
namespace asofdb {

struct Numeric;

void append_string_key(std::string_view bytes, std::string& out);
void append_numeric_key(const Numeric& value, std::string& out);
// The same bytes, for a slot of the string layout.
StringRef numeric_key(const StringRef& slot, Arena& arena);

}  // namespace asofdb
