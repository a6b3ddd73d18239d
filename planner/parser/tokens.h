#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "pg_query.pb.h"

namespace asofdb {

struct SqlToken {
  SourceOffset begin;
  SourceOffset end;
  // A keyword that serves as a name, after a dot or AS, is IDENT.
  pg_query::Token kind;
  pg_query::KeywordKind keyword;
};

namespace token {
constexpr pg_query::Token open_paren = pg_query::ASCII_40;
constexpr pg_query::Token close_paren = pg_query::ASCII_41;
constexpr pg_query::Token star = pg_query::ASCII_42;
constexpr pg_query::Token comma = pg_query::ASCII_44;
constexpr pg_query::Token dot = pg_query::ASCII_46;
constexpr pg_query::Token semicolon = pg_query::ASCII_59;
constexpr pg_query::Token open_bracket = pg_query::ASCII_91;
constexpr pg_query::Token close_bracket = pg_query::ASCII_93;
}  // namespace token

// A text's tokens, without its comments. The text must outlive this.
class TokenList {
 public:
  // Throws 42601 for what the lexer refuses, such as an unterminated string.
  explicit TokenList(const std::string& sql);

  size_t size() const { return tokens_.size(); }
  const SqlToken& operator[](size_t index) const { return tokens_[index]; }
  // NUL beyond either end, so that callers can look around freely.
  pg_query::Token kind(size_t index) const {
    return index < tokens_.size() ? tokens_[index].kind : pg_query::NUL;
  }
  std::string_view text(size_t index) const;
  // Whether the token is this lower-case word, in any case and unquoted, and no keyword.
  bool is_word(size_t index, std::string_view word) const;
  // Whether it may name a column or table.
  bool is_name(size_t index) const;
  // Whether it starts what follows an item of FROM: another join, a condition or a later clause.
  bool ends_from_item(size_t index) const;
  // The first token that ends after `offset`.
  size_t index_at(SourceOffset offset) const;

 private:
  std::string_view sql_;
  std::vector<SqlToken> tokens_;
};

// An error of libpg_query's, whose position counts the characters of `sql` from 1.
SqlError grammar_error(const char* message, int position, std::string_view sql);

}  // namespace asofdb
