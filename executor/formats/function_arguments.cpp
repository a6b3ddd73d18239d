#include "executor/formats/function_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "common/types/scalars/character.h"
#include "common/types/text_form.h"
#include "executor/formats/option_values.h"

namespace asofdb {
namespace {

std::string argument_text(const Value& value) {
  return value.type().is(TypeId::Bool) ? (value.is_true() ? "true" : "false")
                                       : print_value(value, Settings());
}

std::string cut_to_bytes(const std::string& name, size_t size) {
  while (size > 0 && size < name.size() && (name[size] & 0xc0) == 0x80) --size;
  return name.substr(0, size);
}

}  // namespace

FunctionArguments::FunctionArguments(std::string_view function,
                                     std::span<const TableFunctionArgument> arguments)
    : function_(function), arguments_(arguments) {
  if (std::ranges::count(arguments, "", &TableFunctionArgument::name) != 1 ||
      !arguments[0].name.empty() || arguments[0].value.type().is_array) {
    throw SqlError(SqlState::UndefinedFunction, "{} takes one path, and then options by name",
                   function)
        .with_hint(fmt::format("Write {}('path', option => value).", function));
  }
  for (const TableFunctionArgument& argument : arguments) {
    if (argument.value.is_null()) {
      throw SqlError(SqlState::NullValueNotAllowed, "arguments of {} must not be null", function);
    }
    if (std::ranges::count(arguments, argument.name, &TableFunctionArgument::name) > 1) {
      throw SqlError(SqlState::SyntaxError, "argument name \"{}\" used more than once",
                     argument.name);
    }
  }
}

std::string FunctionArguments::path() const {
  return argument_text(arguments_[0].value);
}

std::optional<std::string> FunctionArguments::text(std::string_view option) {
  known_.push_back(option);
  const auto found = std::ranges::find(arguments_, option, &TableFunctionArgument::name);
  return found == arguments_.end() ? std::nullopt : std::optional(argument_text(found->value));
}

std::optional<bool> FunctionArguments::flag(std::string_view option) {
  const std::optional<std::string> word = text(option);
  if (!word) return std::nullopt;
  if (const std::optional<bool> value = boolean_from_name(*word)) return value;
  throw bad_value(option, "true or false");
}

std::optional<uint64_t> FunctionArguments::count(std::string_view option) {
  const std::optional<std::string> digits = text(option);
  if (!digits) return std::nullopt;
  uint32_t value = 0;
  const char* end = digits->data() + digits->size();
  const auto [stop, error] = std::from_chars(digits->data(), end, value);
  if (error != std::errc() || stop != end) throw bad_value(option, "a whole number, not negative");
  return value;
}

Nanoseconds FunctionArguments::nanoseconds() {
  return parse_nanoseconds_option(text("nanoseconds").value_or("refuse"));
}

void FunctionArguments::refuse_others() const {
  for (const TableFunctionArgument& argument : arguments_.subspan(1)) {
    if (std::ranges::find(known_, argument.name) != known_.end()) continue;
    throw SqlError(SqlState::InvalidParameterValue, "{} has no option \"{}\"", function_,
                   argument.name)
        .with_hint(fmt::format("Its options are: {}.", fmt::join(known_, ", ")));
  }
}

SqlError FunctionArguments::bad_value(std::string_view option, std::string_view expected) const {
  return {SqlState::InvalidParameterValue, "option \"{}\" of {} must be {}", option, function_,
          expected};
}

void mend_column_names(std::vector<std::string>& names) {
  for (std::string& name : names) name = cut_to_bytes(name, max_name_bytes);
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, size_t> uses;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) {
      names[i] = fmt::format("column{}", i + 1);
      if (!taken.insert(names[i]).second) uses[names[i]] += 1;
    }
    size_t& number = uses[names[i]];
    if (++number == 1) continue;
    for (const std::string stem = names[i];; ++number) {
      const std::string suffix = fmt::format("_{}", number);
      names[i] = cut_to_bytes(stem, max_name_bytes - suffix.size()) + suffix;
      if (taken.insert(names[i]).second) break;
    }
  }
}

}  // namespace asofdb
