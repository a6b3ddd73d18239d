#include "planner/parser/parser.h"

#include <google/protobuf/io/coded_stream.h>
#include <pg_query.h>

#include "planner/parser/depth_guard.h"
#include "planner/parser/extended_syntax.h"
#include "planner/parser/tokens.h"

namespace asofdb {

struct ParsedText {
  std::string sql;
  SqlOrigin origin;
  google::protobuf::Arena arena;
  AsofClauses asof_clauses;
};

namespace {

// A level is a Node and the message in it; the rest is for the statement around the deepest part.
constexpr int max_message_depth = 2 * max_statement_depth + 16;

struct GrammarOutput {
  explicit GrammarOutput(const std::string& sql) : result(pg_query_parse_protobuf(sql.c_str())) {}
  GrammarOutput(const GrammarOutput&) = delete;
  GrammarOutput& operator=(const GrammarOutput&) = delete;
  ~GrammarOutput() { pg_query_free_protobuf_parse_result(result); }

  PgQueryProtobufParseResult result;
};

pg_query::ParseResult& run_grammar(const std::string& sql, google::protobuf::Arena& arena) {
  const GrammarOutput output(sql);
  if (const PgQueryError* error = output.result.error) {
    throw grammar_error(error->message, error->cursorpos, sql);
  }
  const PgQueryProtobuf& encoded = output.result.parse_tree;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(encoded.data),
                                                static_cast<int>(encoded.len));
  stream.SetRecursionLimit(max_message_depth);
  auto* tree = google::protobuf::Arena::CreateMessage<pg_query::ParseResult>(&arena);
  if (!tree->ParseFromCodedStream(&stream)) throw too_deep_error();
  return *tree;
}

pg_query::ParseResult& parse_edited(ParsedText& text, const ExtendedSyntax& syntax) {
  try {
    return run_grammar(syntax.edit(text.sql), text.arena);
  } catch (const SqlError& error) {
    throw syntax.original_error(error, text.sql);
  }
}

pg_query::ParseResult& parse_text(ParsedText& text) {
  const bool check_depth = may_be_too_deep(text.sql);
  if (!check_depth && !may_have_extensions(text.sql)) {
    return run_grammar(text.sql, text.arena);
  }
  const TokenList tokens(text.sql);
  if (check_depth) check_token_depth(tokens);
  const ExtendedSyntax syntax(tokens, text.origin);
  if (!syntax.has_edits()) return run_grammar(text.sql, text.arena);
  pg_query::ParseResult& tree = parse_edited(text, syntax);
  text.asof_clauses = syntax.restore(tree);
  return tree;
}

}  // namespace

std::string_view Statement::whole_text() const {
  return text_->sql;
}

SqlOrigin Statement::origin() const {
  return text_->origin;
}

const AsofClause* Statement::asof_clause(const pg_query::JoinExpr& join) const {
  const auto found = text_->asof_clauses.find(&join);
  return found == text_->asof_clauses.end() ? nullptr : &found->second;
}

std::vector<Statement> parse_statements(std::string sql, SqlOrigin origin) {
  if (sql.size() > max_statement_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded, "query text is longer than {} MB",
                   max_statement_bytes >> 20)
        .with_hint("Load bulk data with COPY.");
  }
  const auto text = std::make_shared<ParsedText>();
  text->sql = std::move(sql);
  text->origin = origin;
  std::vector<Statement> statements;
  for (const pg_query::RawStmt& raw : parse_text(*text).stmts()) {
    const size_t begin = text->sql.find_first_not_of(" \t\r\n\f", raw.stmt_location());
    const size_t end =
        raw.stmt_len() == 0 ? text->sql.size() : raw.stmt_location() + raw.stmt_len();
    statements.emplace_back(text, raw.stmt(), static_cast<SourceOffset>(begin),
                            static_cast<SourceOffset>(end));
  }
  return statements;
}

}  // namespace asofdb
