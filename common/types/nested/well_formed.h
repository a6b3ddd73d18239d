#pragma once

#include <string_view>

#include "common/vector/vector.h"

// Numerics, arrays and jsonb are serialized into strings, and their readers trust the sizes and
// offsets inside. So what comes from a file is checked first. No record passes, as none is stored.
namespace asofdb {

// `bytes` are those of a value that is not NULL, of a type with the string layout.
bool is_well_formed(std::string_view bytes, Type type);
// Of any type and shape.
bool is_well_formed(const Vector& values);

}  // namespace asofdb
