#include "catalog/records/microsecond_sql.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "common/types/ascii.h"
#include "common/types/datetime/precision.h"

// The catalog lies below the parser, and needs only enough of a lexer to tell code from text.
namespace asofdb {
namespace {

bool starts_word(char c) {
  return ascii::is_letter(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

bool continues_tag(char c) {
  return starts_word(c) || ascii::is_digit(c);
}

void skip_bytes(std::string_view& rest, size_t count) {
  rest.remove_prefix(std::min(count, rest.size()));
}

void skip_block_comment(std::string_view& rest) {
  int depth = 0;
  do {
    const int step = rest.starts_with("/*") ? 1 : rest.starts_with("*/") ? -1 : 0;
    depth += step;
    skip_bytes(rest, step == 0 ? 1 : 2);
  } while (depth > 0 && !rest.empty());
}

void skip_blanks_and_comments(std::string_view& rest) {
  while (true) {
    ascii::take_while(rest, ascii::is_space);
    if (rest.starts_with("--")) {
      skip_bytes(rest, rest.find_first_of("\r\n"));
    } else if (rest.starts_with("/*")) {
      skip_block_comment(rest);
    } else {
      return;
    }
  }
}

// A doubled quote, or a string that goes on in the next line, reads as a further part.
void skip_quoted(std::string_view& rest, bool has_escapes) {
  const char quote = rest[0];
  for (std::string_view next = rest; ascii::take(next, quote); skip_blanks_and_comments(next)) {
    while (!next.empty() && !ascii::take(next, quote)) {
      skip_bytes(next, has_escapes && next[0] == '\\' ? 2 : 1);
    }
    rest = next;
  }
}

void skip_from_dollar(std::string_view& rest) {
  const std::string_view start = rest;
  skip_bytes(rest, 1);
  ascii::take_while(rest, continues_tag);
  if (!ascii::take(rest, '$')) return;
  const std::string_view delimiter = start.substr(0, start.size() - rest.size());
  skip_bytes(rest, rest.find(delimiter));
  skip_bytes(rest, delimiter.size());
}

void skip_token(std::string_view& rest) {
  const char first = rest[0];
  if (ascii::to_lower(first) == 'e' && rest.substr(1).starts_with('\'')) {
    skip_bytes(rest, 1);
    skip_quoted(rest, true);
  } else if (first == '\'' || first == '"') {
    skip_quoted(rest, false);
  } else if (first == '$') {
    skip_from_dollar(rest);
  } else if (starts_word(first)) {
    ascii::take_while(rest, [](char c) { return continues_tag(c) || c == '$'; });
  } else if (ascii::take_digits(rest).empty()) {
    skip_bytes(rest, 1);
  }
}

std::vector<std::string_view> sql_tokens(std::string_view rest) {
  std::vector<std::string_view> tokens;
  for (skip_blanks_and_comments(rest); !rest.empty(); skip_blanks_and_comments(rest)) {
    const std::string_view start = rest;
    skip_token(rest);
    tokens.push_back(start.substr(0, start.size() - rest.size()));
  }
  return tokens;
}

// No function of these names takes a number, so before one they can only be types.
bool takes_second_digits(std::string_view token) {
  constexpr auto names =
      std::to_array<std::string_view>({"timestamp", "timestamptz", "interval", "second"});
  if (ascii::take(token, '"')) token.remove_suffix(token.empty() ? 0 : 1);
  ascii::take(token, '_');
  return std::ranges::count(names, ascii::lowered(token)) > 0;
}

}  // namespace

void limit_to_microseconds(std::string& sql) {
  const std::vector<std::string_view> tokens = sql_tokens(sql);
  std::string limited;
  size_t copied = 0;
  for (size_t i = 2; i + 1 < tokens.size(); ++i) {
    const bool is_precision = takes_second_digits(tokens[i - 2]) && tokens[i - 1] == "(" &&
                              ascii::is_digit(tokens[i][0]) && tokens[i + 1] == ")";
    if (!is_precision || ascii::saturated_number(tokens[i]) <= Micros::digits) continue;
    const auto start = static_cast<size_t>(tokens[i].data() - sql.data());
    limited += sql.substr(copied, start - copied) + std::to_string(Micros::digits);
    copied = start + tokens[i].size();
  }
  sql = limited + sql.substr(copied);
}

}  // namespace asofdb
