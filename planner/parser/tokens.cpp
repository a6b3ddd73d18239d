#include "planner/parser/tokens.h"

#include <pg_query.h>

#include <algorithm>

#include "common/types/ascii.h"
#include "planner/parser/depth_guard.h"
#include "planner/parser/parser.h"

namespace asofdb {
namespace {

struct ScanOutput {
  explicit ScanOutput(const std::string& sql) : result(pg_query_scan(sql.c_str())) {}
  ScanOutput(const ScanOutput&) = delete;
  ScanOutput& operator=(const ScanOutput&) = delete;
  ~ScanOutput() { pg_query_free_scan_result(result); }

  PgQueryScanResult result;
};

SourceOffset offset_of_character(std::string_view sql, int position) {
  if (position <= 0) return no_offset;
  size_t offset = 0;
  for (; offset < sql.size(); ++offset) {
    const bool starts_character = (static_cast<uint8_t>(sql[offset]) & 0xC0) != 0x80;
    if (starts_character && --position == 0) break;
  }
  return static_cast<SourceOffset>(offset);
}

// libpg_query drops the SQLSTATE, so the few that are not 42601 are known by their wording.
SqlState state_of_grammar_message(std::string_view message) {
  const auto has = [&](std::string_view part) { return message.find(part) != message.npos; };
  if (has(" at or near ") || has(" at end of input")) return SqlState::SyntaxError;
  if (message.starts_with("frame ")) return SqlState::WindowingError;
  if (message.starts_with("precision for type")) return SqlState::InvalidParameterValue;
  if (message.starts_with("invalid byte sequence")) return SqlState::CharacterNotInRepertoire;
  if (message.starts_with("invalid Unicode escape")) return SqlState::InvalidEscapeSequence;
  if (message.starts_with("role name ") || has("cannot be used as a role name")) {
    return SqlState::ReservedName;
  }
  if (has("implemented") || has("no longer supported")) return SqlState::FeatureNotSupported;
  return SqlState::SyntaxError;
}

bool follows_as_without_being_a_name(pg_query::Token kind) {
  return kind == pg_query::SELECT || kind == pg_query::WITH || kind == pg_query::VALUES ||
         kind == pg_query::TABLE;
}

}  // namespace

SqlError grammar_error(const char* message, int position, std::string_view sql) {
  if (std::string_view(message).starts_with("memory exhausted")) return too_deep_error();
  return SqlError(state_of_grammar_message(message), message)
      .at(offset_of_character(sql, position));
}

TokenList::TokenList(const std::string& sql) : sql_(sql) {
  const ScanOutput scan(sql);
  if (const PgQueryError* error = scan.result.error) {
    throw grammar_error(error->message, error->cursorpos, sql);
  }
  google::protobuf::Arena arena;
  auto* decoded = google::protobuf::Arena::CreateMessage<pg_query::ScanResult>(&arena);
  ASOFDB_CHECK(decoded->ParseFromArray(scan.result.pbuf.data, scan.result.pbuf.len));
  tokens_.reserve(decoded->tokens_size());
  for (int i = 0; i < decoded->tokens_size(); ++i) {
    const pg_query::ScanToken& scanned = decoded->tokens(i);
    SqlToken next{scanned.start(), scanned.end(), scanned.token(), scanned.keyword_kind()};
    if (next.kind == pg_query::SQL_COMMENT || next.kind == pg_query::C_COMMENT) continue;
    // The scanner reports no proper end for U&"..." and U&'...'.
    if (next.kind == pg_query::UIDENT || next.kind == pg_query::USCONST) {
      next.end = i + 1 < decoded->tokens_size() ? decoded->tokens(i + 1).start()
                                                : static_cast<SourceOffset>(sql.size());
    }
    const pg_query::Token previous = kind(size() - 1);
    const bool is_label = previous == pg_query::AS && !follows_as_without_being_a_name(next.kind);
    if (next.keyword != pg_query::NO_KEYWORD && (previous == token::dot || is_label)) {
      next.kind = pg_query::IDENT;
      next.keyword = pg_query::NO_KEYWORD;
    }
    tokens_.push_back(next);
  }
}

std::string_view TokenList::text(size_t index) const {
  return sql_.substr(tokens_[index].begin, tokens_[index].end - tokens_[index].begin);
}

bool TokenList::is_word(size_t index, std::string_view word) const {
  return kind(index) == pg_query::IDENT && ascii::lowered(text(index)) == word;
}

bool TokenList::is_name(size_t index) const {
  if (index >= size()) return false;
  const SqlToken& name = tokens_[index];
  return name.kind == pg_query::IDENT || name.kind == pg_query::UIDENT ||
         name.keyword == pg_query::UNRESERVED_KEYWORD || name.keyword == pg_query::COL_NAME_KEYWORD;
}

bool TokenList::ends_from_item(size_t index) const {
  using enum pg_query::Token;
  switch (kind(index)) {
    case LEFT:
    case RIGHT: return kind(index + 1) != token::open_paren;
    case NUL:
    case token::comma:
    case token::semicolon:
    case token::close_paren:
    case JOIN:
    case INNER_P:
    case FULL:
    case CROSS:
    case NATURAL:
    case ON:
    case USING:
    case WHERE:
    case GROUP_P:
    case HAVING:
    case WINDOW:
    case ORDER:
    case LIMIT:
    case OFFSET:
    case FETCH:
    case FOR:
    case UNION:
    case INTERSECT:
    case EXCEPT:
    case RETURNING: return true;
    default: return false;
  }
}

size_t TokenList::index_at(SourceOffset offset) const {
  const auto ends_before = [&](const SqlToken& candidate) { return candidate.end <= offset; };
  return std::partition_point(tokens_.begin(), tokens_.end(), ends_before) - tokens_.begin();
}

std::string sql_identifier(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
  };
  std::string text(name);
  if (!name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_plain) &&
      name != "asof" && TokenList(text)[0].keyword <= pg_query::UNRESERVED_KEYWORD) {
    return text;
  }
  text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

}  // namespace asofdb
