#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

// Only files that read the tree include "pg_query.pb.h", which is slow to compile.
namespace pg_query {
class JoinExpr;
class Node;
}  // namespace pg_query

namespace asofdb {

// How deep a statement may nest. Calls and subqueries count, as does each link in a chain of
// operators, casts, joins or set operations; lists and chains of AND or OR do not.
constexpr int max_statement_depth = 1000;
// A tree takes some fifty times the memory of its text.
constexpr size_t max_statement_bytes = size_t{64} << 20;

// What the ASOF syntax adds to a join. The join itself is an inner or left one in the tree, with
// its ON or USING clause as the user wrote it.
struct AsofClause {
  SourceOffset offset = no_offset;            // of the word ASOF
  SourceOffset condition_offset = no_offset;  // of MATCH_CONDITION, or else of ON or USING
  const pg_query::Node* match_condition = nullptr;
  const pg_query::Node* tolerance = nullptr;
};

// IGNORE NULLS and RESPECT NULLS, as bits that PostgreSQL leaves free in the frame_options of the
// call's OVER clause. So trees that differ in them are not the same.
constexpr int ignore_nulls_option = 1 << 29;
constexpr int respect_nulls_option = 1 << 30;

// Text in the catalog was accepted when it was stored, so it is not searched for likely mistakes.
enum class SqlOrigin : uint8_t { Client, Catalog };

struct ParsedText;
struct Settings;

// One parsed statement. Immutable, thread-safe and cheap to copy; copies keep the tree alive.
// Every `location` in the tree is an offset into the text that was given to the parser, or -1.
class Statement {
 public:
  Statement(std::shared_ptr<const ParsedText> text, const pg_query::Node& tree, SourceOffset begin,
            SourceOffset end)
      : text_(std::move(text)), tree_(&tree), begin_(begin), end_(end) {}

  const pg_query::Node& tree() const { return *tree_; }
  // A statement within this one, such as the query of EXPLAIN, PREPARE, DECLARE or COPY. It has
  // the same source.
  Statement part(const pg_query::Node& inner) const {
    Statement statement = *this;
    statement.tree_ = &inner;
    return statement;
  }

  // From now on its date, time and interval literals, and those of its parts, are read with these
  // settings, whatever the session's are when it is bound.
  void fix_time_literals(std::shared_ptr<const Settings> settings) {
    time_literal_settings_ = std::move(settings);
  }
  // Null unless they are fixed.
  const Settings* time_literal_settings() const { return time_literal_settings_.get(); }

  // The statement's own text, without its semicolon, and where that starts in the whole text.
  std::string_view source() const { return whole_text().substr(begin_, end_ - begin_); }
  SourceOffset source_offset() const { return begin_; }
  std::string_view whole_text() const;
  SqlOrigin origin() const;

  // Null for an ordinary join.
  const AsofClause* asof_clause(const pg_query::JoinExpr& join) const;

 private:
  std::shared_ptr<const ParsedText> text_;
  const pg_query::Node* tree_;
  SourceOffset begin_;
  SourceOffset end_;
  std::shared_ptr<const Settings> time_literal_settings_;
};

// Parses statements separated by semicolons; empty ones are left out. `sql` is valid UTF-8. Throws
// 42601 with an offset, or 54001 past max_statement_depth, which takes a stack of some megabytes.
std::vector<Statement> parse_statements(std::string sql, SqlOrigin origin = SqlOrigin::Client);

// The name as SQL, quoted only where it must be.
std::string sql_identifier(std::string_view name);

}  // namespace asofdb
