#pragma once

#include <string>
#include <string_view>

#include "common/settings.h"
#include "common/vector/vector_builder.h"

// Each type's binary form in the wire protocol and in COPY, without the length before it. Of the
// settings, only the enums matter.
namespace asofdb {

// Sets `row` of `out`, checking the bytes as strictly as text input is checked.
using BinaryParser = void (*)(std::string_view bytes, const Settings&, VectorBuilder& out,
                              uint32_t row);
BinaryParser binary_parser(Type type);

// Appends a row, which is not NULL, of a vector of any shape.
using BinaryPrinter = void (*)(const Vector& values, uint32_t row, const Settings&,
                               std::string& out);
BinaryPrinter binary_printer(Type type);

// For single values, which are not NULL.
Value parse_binary_value(std::string_view bytes, Type type, const Settings& settings);
std::string print_binary_value(const Value& value, const Settings& settings);

}  // namespace asofdb
