#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/function_arguments.h"
#include "executor/formats/typing/value_spellings.h"

namespace asofdb {

// The options that read_csv and read_json share, which docs/files.md explains.
struct TypingOptions {
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> date_order;
  Nanoseconds nanoseconds = Nanoseconds::Refuse;
  std::vector<NamedType> types;
  std::vector<std::string> missing;
  bool knows_missing_marks = true;
  bool all_text = false;
  bool detect_all = false;

  // Whether a value with no blanks around it is NULL, outside text columns.
  bool is_missing(std::string_view value) const;
};

TypingOptions parse_typing_options(FunctionArguments& arguments);

// As a hint must spell it: name => 'value'.
std::string option_text(std::string_view name, std::string_view value);

}  // namespace asofdb
