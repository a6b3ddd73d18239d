#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "executor/formats/function_arguments.h"

namespace asofdb {

// The options of read_csv that say where the table is, which docs/files.md explains. What is not
// given is detected.
struct CsvOptions {
  std::optional<char> delimiter;
  // A zero byte, which no text holds, for none.
  std::optional<char> quote;
  std::optional<char> escape;
  std::optional<uint64_t> skip;
  std::optional<bool> header;
  std::optional<uint64_t> header_rows;
  std::optional<uint64_t> footer_rows;
  std::optional<std::string> comment;
  std::optional<std::string> null_text;
  std::optional<bool> trim;
  bool null_padding = false;
  bool keep_blank_rows = false;

  // A comment that is a word does not match the start of a longer one.
  bool is_comment(std::string_view record) const;
};

CsvOptions parse_csv_options(FunctionArguments& arguments);

}  // namespace asofdb
