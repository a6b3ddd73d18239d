#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "executor/formats/charset.h"
#include "executor/formats/function_arguments.h"
#include "executor/formats/input_file.h"

// What the functions that read text files share.
namespace asofdb {

Charset encoding_option(FunctionArguments& arguments);
// Blocks. A byte-order mark overrules the stated encoding. Throws 22P04 for a file of a binary
// kind.
Charset encoding_of(const DataFile& file, const Charset& stated, const Cancellation* cancellation);
// For a record that is not UTF-8.
std::string hint_for_encoding(std::string_view record);

// For the context of an error.
std::string place_in_file(const std::string& path, uint64_t line);
// Throws 54011 for more than a table can have.
void check_column_count(const std::string& path, size_t count);

}  // namespace asofdb
