#include <algorithm>
#include <limits>

#include "common/types/scalars/character.h"
#include "functions/math/math_errors.h"
#include "functions/registry/function_registry.h"
#include "functions/strings/characters.h"
#include "functions/strings/string_groups.h"

// Lengths, positions and parts of text, which counts characters, and of bytea, which counts bytes.
namespace asofdb {
namespace {

using std::string_view;

template <bool IsText>
struct Units {
  static int32_t length(string_view text) { return IsText ? count_characters(text) : text.size(); }

  static size_t offset(string_view text, int64_t count) {
    return IsText ? bytes_of_characters(text, count) : std::clamp<int64_t>(count, 0, text.size());
  }

  static string_view rest(string_view text, int32_t start) {
    return text.substr(offset(text, int64_t{start} - 1));
  }

  static string_view part(string_view text, int32_t start, int32_t count) {
    if (count < 0)
      throw SqlError(SqlState::SubstringError, "negative substring length not allowed");
    text = rest(text, start);
    return text.substr(0, offset(text, int64_t{start} + count - std::max(start, 1)));
  }

  static int32_t position(string_view text, string_view wanted) {
    const size_t found = find_bytes(text, wanted);
    return found == string_view::npos ? 0 : length(text.substr(0, found)) + 1;
  }

  static string_view overlay(string_view text, string_view placed, int32_t start, int32_t count) {
    const string_view before = part(text, 1, start > 0 ? start - 1 : -1);
    int32_t resume;
    if (__builtin_add_overflow(start, count, &resume)) throw_integer_overflow(sizeof(resume));
    return result_buffer().append(before).append(placed).append(rest(text, resume));
  }

  static string_view overlay_whole(string_view text, string_view placed, int32_t start) {
    return overlay(text, placed, start, length(placed));
  }

  static string_view trim_left(string_view text, string_view unwanted) {
    while (!text.empty()) {
      const size_t size = offset(text, 1);
      if (unwanted.find(text.substr(0, size)) == string_view::npos) break;
      text.remove_prefix(size);
    }
    return text;
  }

  static string_view trim_right(string_view text, string_view unwanted) {
    while (!text.empty()) {
      size_t start = text.size() - 1;
      while (IsText && start > 0 && continues_character(text[start])) --start;
      if (unwanted.find(text.substr(start)) == string_view::npos) break;
      text = text.substr(0, start);
    }
    return text;
  }

  static string_view trim_both(string_view text, string_view unwanted) {
    return trim_right(trim_left(text, unwanted), unwanted);
  }
};

template <bool IsText>
void add_unit_functions(FunctionRegistry& registry) {
  using enum TypeId;
  using Of = Units<IsText>;
  constexpr TypeId type = IsText ? Text : Bytea;
  registry.add_scalar("length", {{type}, Int4}, Of::length).never_fails();
  registry.add_scalar("bit_length", {{type}, Int4}, [](string_view text) -> int32_t {
    if (text.size() > std::numeric_limits<int32_t>::max() / 8) throw_integer_overflow(4);
    return text.size() * 8;
  });
  registry.add_scalar("position", {{type, type}, Int4}, Of::position).never_fails();
  registry.add_scalar("substr", {{type, Int4}, type}, Of::rest).never_fails();
  registry.add_scalar("substr", {{type, Int4, Int4}, type}, Of::part)
      .on_bind([](BoundCall& call, ScalarFunction& function) {
        function.can_fail = !call.constant(2) || call.constant(2)->as<int32_t>() < 0;
      });
  registry.add_scalar("overlay", {{type, type, Int4}, type}, Of::overlay_whole);
  registry.add_scalar("overlay", {{type, type, Int4, Int4}, type}, Of::overlay);
  for (const auto& [name, trim] :
       {std::pair("ltrim", &Of::trim_left), std::pair("rtrim", &Of::trim_right),
        std::pair("btrim", &Of::trim_both)}) {
    ScalarDefinition& definition =
        registry.add_scalar(name, {{type, type}, type}, trim).never_fails();
    if (IsText) definition.with_defaults({Value::text(" ")});
  }
}

string_view left_characters(string_view text, int32_t count) {
  const int64_t kept = count >= 0 ? count : int64_t{Units<true>::length(text)} + count;
  return text.substr(0, bytes_of_characters(text, kept));
}

string_view right_characters(string_view text, int32_t count) {
  const int64_t dropped = count < 0 ? -int64_t{count} : Units<true>::length(text) - count;
  return text.substr(bytes_of_characters(text, dropped));
}

string_view split_part(string_view text, string_view delimiter, int32_t position) {
  if (position == 0) {
    throw SqlError(SqlState::InvalidParameterValue, "field position must not be zero");
  }
  const auto next = [&](size_t from) {
    return delimiter.empty() ? string_view::npos : find_bytes(text, delimiter, from);
  };
  int64_t skipped = position > 0 ? position - 1 : position + 1;
  for (size_t at = next(0); position < 0 && at != string_view::npos;
       at = next(at + delimiter.size())) {
    ++skipped;
  }
  size_t start = 0;
  for (; skipped > 0 && next(start) != string_view::npos; --skipped) {
    start = next(start) + delimiter.size();
  }
  return skipped == 0 ? text.substr(start, next(start) - start) : "";
}

}  // namespace

void register_substrings(FunctionRegistry& registry) {
  using enum TypeId;
  add_unit_functions<true>(registry);
  registry
      .add_scalar(
          "length", {{Bpchar}, Int4},
          [](string_view text) { return Units<true>::length(without_trailing_blanks(text)); })
      .never_fails();
  registry.add_alias("char_length", "length");
  registry.add_alias("character_length", "length");
  registry.add_alias("strpos", "position");
  add_unit_functions<false>(registry);
  registry.add_alias("substring", "substr");
  for (const TypeId type : {Text, Bpchar, Bytea}) {
    registry.add_scalar("octet_length", {{type}, Int4}, Units<false>::length).never_fails();
  }

  registry.add_scalar("left", left_characters).never_fails();
  registry.add_scalar("right", right_characters).never_fails();
  registry.add_scalar("split_part", split_part);
  const auto starts_with = [](string_view text, string_view start) {
    return text.starts_with(start);
  };
  registry.add_scalar("starts_with", starts_with).never_fails();
  registry.add_operator("^@", starts_with).never_fails();
}

}  // namespace asofdb
