#pragma once

#include <string>
#include <string_view>

#include "common/settings.h"
#include "common/vector/vector_builder.h"

// Each type's input and output as PostgreSQL spells them. Look the function up once per column.
namespace asofdb {

// Sets `row` of `out` from valid UTF-8, applying the type's modifier as an assignment does.
// reg* types take a name only where the settings have object_names.
using TextParser = void (*)(std::string_view text, const Settings&, VectorBuilder& out,
                            uint32_t row);
TextParser text_parser(Type type);

// Appends a row, which is not NULL, of a vector of any shape.
using TextPrinter = void (*)(const Vector& values, uint32_t row, const Settings&, std::string& out);
TextPrinter text_printer(Type type);

Value parse_value(std::string_view text, Type type, const Settings& settings);
// The value must not be NULL.
std::string print_value(const Value& value, const Settings& settings);

// Throws 22021, naming the bytes, for invalid UTF-8 or a zero byte.
void check_utf8(std::string_view text);

}  // namespace asofdb
