#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/formats/csv/value_spellings.h"
#include "executor/formats/function_arguments.h"

namespace asofdb {

// The options of read_csv, which docs/files.md explains. What is not given is detected.
struct CsvOptions {
  std::optional<char> delimiter;
  // A zero byte, which no text holds, for none.
  char quote = '"';
  std::optional<char> escape;
  std::optional<TextEncoding> encoding;
  std::optional<uint64_t> skip;
  std::optional<bool> header;
  std::optional<uint64_t> header_rows;
  std::optional<std::string> comment;
  std::optional<std::string> null_text;
  std::optional<bool> trim;
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> date_order;
  Nanoseconds nanoseconds = Nanoseconds::Refuse;
  std::vector<NamedType> types;
  bool all_text = false;
  bool detect_all = false;
  bool null_padding = false;
  bool keep_blank_rows = false;
};

CsvOptions parse_csv_options(FunctionArguments& arguments);

}  // namespace asofdb
