// The edit that makes ASOF joins acceptable to PostgreSQL's grammar, and its undoing. Every offset
// must point into the user's text, and the tree must be that of the same text with ordinary joins.

#include <google/protobuf/io/coded_stream.h>
#include <pg_query.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "pg_query.pb.h"
#include "planner/parser/depth_guard.h"
#include "planner/parser/parser.h"
#include "planner/parser/tokens.h"
#include "planner/parser/tree_walk.h"
#include "tests/fuzz/harness/fuzz_target.h"

namespace asofdb::fuzz {
namespace {

// The lexer is a library's and gives the fuzzer no feedback, so it could never spell a keyword.
// Instead, each byte above ASCII stands for one of these.
constexpr std::string_view words[] = {"ASOF",
                                      "JOIN",
                                      "ASOF JOIN",
                                      "ON",
                                      "USING",
                                      "TOLERANCE",
                                      "LEFT",
                                      "RIGHT",
                                      "FULL",
                                      "INNER",
                                      "OUTER",
                                      "CROSS",
                                      "NATURAL",
                                      "LATERAL",
                                      "SELECT",
                                      "FROM",
                                      "WHERE",
                                      "GROUP BY",
                                      "ORDER BY",
                                      "LIMIT",
                                      "UNION",
                                      "WITH",
                                      "AS",
                                      "AND",
                                      "OR",
                                      "NOT",
                                      "IS",
                                      "NULL",
                                      "DISTINCT",
                                      "BETWEEN",
                                      "SYMMETRIC",
                                      "LIKE",
                                      "ESCAPE",
                                      "IN",
                                      "ANY",
                                      "EXISTS",
                                      "CASE",
                                      "WHEN",
                                      "THEN",
                                      "END",
                                      "INTERVAL",
                                      "SECOND",
                                      "AT TIME ZONE",
                                      "OPERATOR(+)",
                                      "COLLATE",
                                      "ARRAY",
                                      "OVER",
                                      "FILTER",
                                      "FOR",
                                      "VALUES",
                                      "INSERT INTO",
                                      "CONFLICT",
                                      "DO NOTHING",
                                      "DELETE",
                                      "UPDATE",
                                      "SET",
                                      "RETURNING",
                                      "CREATE VIEW",
                                      "CHECK OPTION",
                                      "EXPLAIN",
                                      "ORDINALITY",
                                      "TABLESAMPLE",
                                      "DOCUMENT",
                                      "NORMALIZED",
                                      "CURRENT_DATE",
                                      "U&\"a\"",
                                      "UESCAPE",
                                      "$1",
                                      "::",
                                      "/*é*/",
                                      "é"};
constexpr uint8_t first_word_byte = 0x80;

std::string expand_words(std::string_view bytes) {
  std::string sql;
  for (const uint8_t byte : bytes) {
    if (byte >= first_word_byte) {
      sql += fmt::format(" {} ", words[(byte - first_word_byte) % std::size(words)]);
    } else if (byte != 0) {
      sql += static_cast<char>(byte);
    }
  }
  return sql;
}

std::string abbreviate_words(std::string sql) {
  for (size_t i = 0; i < std::size(words); ++i) {
    const std::string word = fmt::format(" {} ", words[i]);
    for (size_t at = 0; (at = sql.find(word, at)) != std::string::npos;) {
      sql.replace(at + 1, words[i].size(), 1, static_cast<char>(first_word_byte + i));
    }
  }
  return sql;
}

// Each node's kind and location. AND and OR are left out, since the marker regroups them.
using Outline = std::vector<std::pair<const void*, SourceOffset>>;

void add_outline(pg_query::Node tree, Outline& outline) {
  visit_tree(tree, [&](TreeNode& node) {
    const auto* kind = node.GetDescriptor();
    if (kind == pg_query::Node::descriptor() || kind == pg_query::BoolExpr::descriptor()) return;
    outline.emplace_back(kind, no_offset);
    map_location(node, [&](SourceOffset location) { return outline.back().second = location; });
  });
}

Outline outline_by_postgres(const std::string& sql) {
  const PgQueryProtobufParseResult result = pg_query_parse_protobuf(sql.c_str());
  require(!result.error, fmt::format("PostgreSQL accepts {}", sql));
  pg_query::ParseResult tree;
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(result.parse_tree.data),
      static_cast<int>(result.parse_tree.len));
  stream.SetRecursionLimit(2 * max_statement_depth);
  require(tree.ParseFromCodedStream(&stream), "the tree can be decoded");
  pg_query_free_protobuf_parse_result(result);
  Outline outline;
  for (const pg_query::RawStmt& statement : tree.stmts()) add_outline(statement.stmt(), outline);
  return outline;
}

struct AsofJoin {
  AsofClause clause;
  bool is_left = false;
};

void add_asof_joins(const Statement& statement, const pg_query::Node& tree,
                    std::vector<AsofJoin>& joins) {
  visit_tree(const_cast<pg_query::Node&>(tree), [&](TreeNode& node) {
    if (node.GetDescriptor() != pg_query::JoinExpr::descriptor()) return;
    const auto& join = static_cast<pg_query::JoinExpr&>(node);
    const AsofClause* clause = statement.asof_clause(join);
    if (!clause) return;
    joins.push_back({*clause, join.jointype() == pg_query::JOIN_LEFT});
    if (clause->tolerance) add_asof_joins(statement, *clause->tolerance, joins);
  });
}

void check_offsets(const AsofClause& clause, const TokenList& tokens) {
  require(tokens.is_word(tokens.index_at(clause.offset), "asof"), "a join's offset is its ASOF's");
  const pg_query::Token condition = tokens.kind(tokens.index_at(clause.condition_offset));
  require(condition == pg_query::ON || condition == pg_query::USING,
          "a condition's offset is that of its ON or USING");
  require(!clause.tolerance || clause.tolerance->node_case() != pg_query::Node::NODE_NOT_SET,
          "a tolerance is an expression");
}

void check_statements(const std::string& sql, const std::vector<Statement>& statements) {
  const TokenList tokens(sql);
  accepts([&] { check_token_depth(tokens); });
  Outline outline;
  std::vector<AsofJoin> joins;
  for (const Statement& statement : statements) {
    require(!statement.source().empty(), "a statement has text");
    add_outline(statement.tree(), outline);
    add_asof_joins(statement, statement.tree(), joins);
  }
  std::string ordinary = sql;
  for (const auto& [clause, is_left] : joins) {
    check_offsets(clause, tokens);
    const bool names_type = tokens.kind(tokens.index_at(clause.offset) + 1) != pg_query::JOIN;
    require(names_type || is_left, "ASOF JOIN is a left join");
    ordinary.replace(clause.offset, 4, "    ");
    const size_t before = tokens.index_at(clause.offset) - 1;
    if (tokens.kind(before) == pg_query::AS) ordinary.replace(tokens[before].begin, 2, "  ");
  }
  if (joins.empty() || std::ranges::any_of(joins, [](auto& j) { return j.clause.tolerance; })) {
    return;
  }
  require(outline == outline_by_postgres(ordinary), "the tree is that of ordinary joins");
}

}  // namespace

void run(std::string_view bytes) {
  // Longer texts only repeat what shorter ones do, and take longer.
  constexpr size_t max_input_bytes = 400;
  const std::string sql = expand_words(bytes.substr(0, max_input_bytes));
  std::vector<Statement> statements;
  try {
    statements = parse_statements(sql);
  } catch (const SqlError& error) {
    check_refusal(error);
    require(error.offset() >= no_offset && error.offset() <= std::ssize(sql),
            "an error's offset lies in the text");
    return;
  }
  check_statements(sql, statements);
}

// The statements of the SQL cases.
std::vector<std::string> seeds() {
  std::vector<std::string> seeds;
  for (const auto& entry : std::filesystem::directory_iterator("tests/sql/cases/asof")) {
    std::ifstream file(entry.path());
    std::string sql;
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("query") || line.starts_with("statement")) {
        sql = " ";
      } else if (line.empty() || line.starts_with("--")) {
        if (sql.find("ASOF") != std::string::npos) seeds.push_back(abbreviate_words(sql));
        sql.clear();
      } else if (!sql.empty()) {
        sql += line + " ";
      }
    }
  }
  return seeds;
}

}  // namespace asofdb::fuzz
