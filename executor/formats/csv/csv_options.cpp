#include "executor/formats/csv/csv_options.h"

#include "common/types/ascii.h"
#include "executor/formats/option_values.h"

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

// The position of the option's value among `choices`.
template <typename Enum>
std::optional<Enum> choice_option(FunctionArguments& arguments, std::string_view option,
                                  std::initializer_list<std::string_view> choices,
                                  std::string_view expected) {
  const std::optional<std::string> text = arguments.text(option);
  if (!text) return std::nullopt;
  const auto* found = std::ranges::find(choices, ascii::lowered(*text));
  if (found == choices.end()) throw arguments.bad_value(option, expected);
  return static_cast<Enum>(found - choices.begin());
}

std::optional<Type> type_spelled(std::string_view spelling) {
  const std::string name = ascii::lowered(ascii::trimmed(spelling));
  if (name == "int") return TypeId::Int4;
  for (const TypeInfo& info : all_types()) {
    const bool is_pseudo_type = info.category == 'P' || info.category == 'X';
    if (!is_pseudo_type && (info.name == name || info.sql_name == name)) return info.id;
  }
  return std::nullopt;
}

// Both a name and a type may have spaces, so the longest type wins.
std::optional<NamedType> parse_declaration(std::string_view text) {
  text = ascii::trimmed(text);
  for (size_t space = text.find(' '); space != std::string_view::npos;
       space = text.find(' ', space + 1)) {
    if (const std::optional<Type> type = type_spelled(text.substr(space))) {
      return NamedType{std::string(text.substr(0, space)), *type};
    }
  }
  return std::nullopt;
}

std::vector<NamedType> types_option(FunctionArguments& arguments) {
  const std::string list = arguments.text("types").value_or("");
  std::vector<NamedType> types;
  for (std::string_view rest = list; !rest.empty(); ascii::take(rest, ',')) {
    const auto declared =
        parse_declaration(ascii::take_while(rest, [](char c) { return c != ','; }));
    if (!declared) {
      throw arguments.bad_value("types", "a list of columns and types without modifiers")
          .with_hint("Write types => 'id text, price numeric'.");
    }
    types.push_back(*declared);
  }
  return types;
}

}  // namespace

CsvOptions parse_csv_options(FunctionArguments& arguments) {
  CsvOptions options;
  options.delimiter = character_option(arguments, "delimiter");
  options.quote = character_option(arguments, "quote").value_or('"');
  if (options.quote == options.delimiter) {
    throw arguments.bad_value("quote", "different from the delimiter");
  }
  options.escape = character_option(arguments, "escape");
  if (const std::optional<std::string> name = arguments.text("encoding")) {
    options.encoding = text_encoding_from_name(*name);
    if (!options.encoding) {
      throw arguments.bad_value("encoding", "utf8, utf16le, utf16be, latin1 or win1252");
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
  options.comment = arguments.text("comment");
  options.null_text = arguments.text("null_text");
  options.trim = arguments.flag("trim");
  options.decimal = choice_option<DecimalMark>(arguments, "decimal_mark", {".", ","}, "'.' or ','");
  options.date_order =
      choice_option<DateOrder>(arguments, "date_order", {"mdy", "dmy", "ymd"}, "dmy, mdy or ymd");
  options.nanoseconds = arguments.nanoseconds();
  options.types = types_option(arguments);
  options.all_text = arguments.flag("all_text").value_or(false);
  options.detect_all = arguments.flag("detect_all").value_or(false);
  options.null_padding = arguments.flag("null_padding").value_or(false);
  options.keep_blank_rows = arguments.flag("keep_blank_rows").value_or(false);
  arguments.refuse_others();
  return options;
}

}  // namespace asofdb
