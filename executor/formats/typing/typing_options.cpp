#include "executor/formats/typing/typing_options.h"

#include <algorithm>

#include "common/types/ascii.h"

namespace asofdb {
namespace {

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

std::vector<std::string> list_option(FunctionArguments& arguments, std::string_view option) {
  const std::string list = arguments.text(option).value_or("");
  std::vector<std::string> items;
  for (std::string_view rest = list; !rest.empty(); ascii::take(rest, ',')) {
    items.emplace_back(ascii::take_while(rest, [](char c) { return c != ','; }));
  }
  return items;
}

std::optional<Type> type_spelled(std::string_view name) {
  if (name.ends_with("[]") || name.ends_with("(9)")) {
    const bool is_array = name.back() == ']';
    const std::optional<Type> base = type_spelled(name.substr(0, name.find(is_array ? '[' : '(')));
    if (base && is_array) return base->array_of();
    if (base && base->in_nanoseconds() != *base) return base->in_nanoseconds();
  }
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
    if (const auto type = type_spelled(ascii::lowered(ascii::trimmed(text.substr(space))))) {
      return NamedType{std::string(text.substr(0, space)), *type};
    }
  }
  return std::nullopt;
}

// A name may have commas too.
std::vector<NamedType> types_option(FunctionArguments& arguments) {
  std::vector<NamedType> types;
  std::string pending;
  for (const std::string& item : list_option(arguments, "types")) {
    const std::optional<NamedType> declared = parse_declaration(pending + item);
    if (declared) types.push_back(*declared);
    pending = declared ? "" : pending + item + ",";
  }
  if (pending.empty()) return types;
  throw arguments.bad_value("types", "a list of columns and types with no modifier but (9)")
      .with_hint("Write types => 'id text, price numeric, at timestamptz(9)'.");
}

}  // namespace

bool TypingOptions::is_missing(std::string_view value) const {
  if (value.empty() || std::ranges::find(missing, value) != missing.end()) return true;
  return !ascii::is_digit(value.back()) && knows_missing_marks && is_missing_mark(value);
}

TypingOptions parse_typing_options(FunctionArguments& arguments) {
  TypingOptions options;
  options.decimal = choice_option<DecimalMark>(arguments, "decimal_mark", {".", ","}, "'.' or ','");
  options.date_order =
      choice_option<DateOrder>(arguments, "date_order", {"mdy", "dmy", "ymd"}, "dmy, mdy or ymd");
  options.nanoseconds = arguments.nanoseconds();
  options.types = types_option(arguments);
  for (const std::string& mark : list_option(arguments, "missing")) {
    options.missing.emplace_back(ascii::trimmed(mark));
  }
  options.all_text = arguments.flag("all_text").value_or(false);
  options.detect_all = arguments.flag("detect_all").value_or(false);
  return options;
}

std::string option_text(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{} => '", name);
  for (const char c : value) text.append(c == '\'' ? 2 : 1, c);
  return text + "'";
}

}  // namespace asofdb
