#include "planner/parser/long_names.h"

#include <string_view>

#include "catalog/schema/definitions.h"
#include "common/types/ascii.h"
#include "functions/strings/characters.h"
#include "planner/parser/tokens.h"

namespace asofdb {
namespace {

bool is_name_byte(char c) {
  return ascii::is_alphanumeric(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

// Spares most texts a second pass of the lexer. It skips strings, which are often long, until it
// meets something that might make it misjudge where they start or end.
bool may_have_long_name(std::string_view sql) {
  bool knows_strings = true;
  for (size_t at = 0, word = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    word = is_name_byte(c) ? word + 1 : 0;
    if (word > max_name_bytes) return true;
    const std::string_view rest = sql.substr(at + 1);
    if (c == '"') {
      // Unless quotes are known to pair up, any one may open a name.
      const size_t size = rest.find('"');
      if (size == std::string_view::npos) continue;
      if (size > max_name_bytes || rest.substr(size).starts_with("\"\"")) return true;
      if (knows_strings) at += size + 1;
    } else if (c == '\'' && knows_strings) {
      const std::string_view string = rest.substr(0, rest.find('\''));
      knows_strings = !string.ends_with('\\');
      at += string.size() + 1;
    } else if ((c == '-' && rest.starts_with('-')) || (c == '/' && rest.starts_with('*')) ||
               (c == '$' && !rest.empty() && !ascii::is_digit(rest[0]))) {
      knows_strings = false;
    }
  }
  return false;
}

std::string name_spelled_by(std::string_view token) {
  if (!token.starts_with('"')) return ascii::lowered(token);
  std::string name;
  for (size_t i = 1; i + 1 < token.size(); i += token[i] == '"' ? 2 : 1) name += token[i];
  return name;
}

}  // namespace

std::vector<SqlError> truncation_notices(const std::string& sql) {
  std::vector<SqlError> notices;
  if (!may_have_long_name(sql)) return notices;
  const TokenList tokens(sql);
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens.kind(i) != pg_query::IDENT) continue;
    const std::string name = name_spelled_by(tokens.text(i));
    if (name.size() <= max_name_bytes) continue;
    size_t kept = max_name_bytes;
    while (continues_character(name[kept])) --kept;
    notices.push_back({SqlState::NameTooLong, "identifier \"{}\" will be truncated to \"{}\"", name,
                       name.substr(0, kept)});
  }
  return notices;
}

}  // namespace asofdb
