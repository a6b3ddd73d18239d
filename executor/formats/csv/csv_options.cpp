#include "executor/formats/csv/csv_options.h"

#include "common/types/ascii.h"

namespace asofdb {
namespace {

std::optional<char> character_option(FunctionArguments& arguments, std::string_view option) {
  const std::optional<std::string> text = arguments.text(option);
  if (!text) return std::nullopt;
  if (text == "\\t") return '\t';
  if (text->empty() && option == "quote") return '\0';
  if (text->size() != 1 || text == "\n" || text == "\r") {
    throw arguments.bad_value(option, "one ASCII character other than a line end");
  }
  return text->front();
}

}  // namespace

bool CsvOptions::is_comment(std::string_view record) const {
  if (!comment || comment->empty() || !record.starts_with(*comment)) return false;
  const auto is_in_word = [](char c) { return ascii::is_alphanumeric(c) || (c & 0x80) != 0; };
  return record == *comment || !ascii::is_alphanumeric(comment->back()) ||
         !is_in_word(record[comment->size()]);
}

CsvOptions parse_csv_options(FunctionArguments& arguments) {
  CsvOptions options;
  options.delimiter = character_option(arguments, "delimiter");
  options.quote = character_option(arguments, "quote");
  options.escape = character_option(arguments, "escape");
  for (const auto& [name, value] : {std::pair("quote", options.quote.value_or('"')),
                                    std::pair("escape", options.escape.value_or('"'))}) {
    const std::string taken = options.delimiter ? std::string{' ', *options.delimiter} : " \t,;|";
    if (taken.find(value) != std::string::npos) {
      throw arguments.bad_value(name, "different from any delimiter");
    }
  }
  options.skip = arguments.count("skip");
  options.header = arguments.flag("header");
  options.header_rows = arguments.count("header_rows");
  if (options.header_rows) {
    if (options.header == (options.header_rows == 0)) {
      throw arguments.bad_value("header_rows", "in agreement with \"header\"");
    }
    options.header = options.header_rows > 0;
  }
  options.footer_rows = arguments.count("footer_rows");
  options.comment = arguments.text("comment");
  options.null_text = arguments.text("null_text");
  options.trim = arguments.flag("trim");
  options.null_padding = arguments.flag("null_padding").value_or(false);
  options.keep_blank_rows = arguments.flag("keep_blank_rows").value_or(false);
  return options;
}

}  // namespace asofdb
