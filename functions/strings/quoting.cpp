#include "functions/strings/quoting.h"

#include <algorithm>

#include "common/types/ascii.h"
#include "common/types/nested/array.h"
#include "functions/registry/function_registry.h"
#include "functions/strings/keywords.h"
#include "functions/strings/printed_arguments.h"
#include "functions/strings/string_groups.h"

namespace asofdb {
namespace {

bool is_reserved_word(std::string_view name) {
  const auto found = std::ranges::lower_bound(sql_keywords(), name, {}, &SqlKeyword::word);
  return found != sql_keywords().end() && found->word == name && found->category != 'U';
}

bool is_bare_identifier(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || c == '_' || ascii::is_digit(c);
  };
  return !name.empty() && !ascii::is_digit(name[0]) && std::ranges::all_of(name, is_plain) &&
         !is_reserved_word(name);
}

std::string enclosed(std::string_view text, char quote, std::string_view doubled) {
  std::string result(1, quote);
  for (const char c : text) result.append(doubled.find(c) == std::string_view::npos ? 1 : 2, c);
  return result + quote;
}

bool starts_identifier(char c) {
  return ascii::is_letter(c) || c == '_' || (c & 0x80) != 0;
}

// Reads the parts of a qualified name.
class IdentifierReader {
 public:
  explicit IdentifierReader(std::string_view text) : text_(text), rest_(text) {}

  std::string read_all(bool strict) {
    ArrayWriter parts(TypeId::Text);
    do {
      ascii::take_while(rest_, ascii::is_space);
      parts.add_string(read_part(parts.size() > 0));
      ascii::take_while(rest_, ascii::is_space);
    } while (ascii::take(rest_, '.'));
    if (strict && !rest_.empty()) throw invalid("");
    return std::string(parts.finish());
  }

 private:
  SqlError invalid(const char* detail) const {
    return SqlError(SqlState::InvalidParameterValue, "string is not a valid identifier: \"{}\"",
                    text_)
        .with_detail(detail);
  }

  std::string read_part(bool after_dot) {
    if (rest_.starts_with('"')) return read_quoted();
    if (rest_.starts_with('.')) throw invalid("No valid identifier before \".\".");
    if (rest_.empty() || !starts_identifier(rest_[0])) {
      throw invalid(after_dot ? "No valid identifier after \".\"." : "");
    }
    return ascii::lowered(ascii::take_while(
        rest_, [](char c) { return starts_identifier(c) || ascii::is_digit(c) || c == '$'; }));
  }

  std::string read_quoted() {
    std::string name;
    while (ascii::take(rest_, '"')) {
      name += ascii::take_while(rest_, [](char c) { return c != '"'; });
      if (!ascii::take(rest_, '"')) throw invalid("String has unclosed double quotes.");
      if (rest_.starts_with('"')) name += '"';
    }
    if (name.empty()) throw invalid("Quoted identifier must not be empty.");
    return name;
  }

  std::string_view text_;
  std::string_view rest_;
};

void set_quoted_or_null(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const Vector& text = call.args[0];
  out.set_string(row, text.is_null(row) ? "NULL" : quote_literal(text.string_at(row)));
}

}  // namespace

std::string quote_identifier(std::string_view name) {
  return is_bare_identifier(name) ? std::string(name) : enclosed(name, '"', "\"");
}

std::string quote_literal(std::string_view text) {
  return (text.find('\\') == std::string_view::npos ? "" : "E") + enclosed(text, '\'', "'\\");
}

void register_quoting(FunctionRegistry& registry) {
  registry.add_scalar("quote_ident", quote_identifier);
  for (const ParamType type : {ParamType(TypeId::Text), ParamType(Pseudo::AnyElement)}) {
    registry.add_scalar("quote_literal", {{type}, TypeId::Text}, quote_literal)
        .on_bind(cast_arguments_to_text);
    registry
        .add_kernel("quote_nullable", {{type}, TypeId::Text}, generic_kernel(set_quoted_or_null))
        .accepts_nulls()
        .on_bind(cast_arguments_to_text);
  }
  registry
      .add_scalar("parse_ident", {{TypeId::Text, TypeId::Bool}, Type(TypeId::Text).array_of()},
                  [](std::string_view text, bool strict) {
                    return IdentifierReader(text).read_all(strict);
                  })
      .with_names({"str", "strict"})
      .with_defaults({Value::boolean(true)});
}

}  // namespace asofdb
