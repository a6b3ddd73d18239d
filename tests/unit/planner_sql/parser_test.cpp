#include "planner/parser/parser.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "pg_query.pb.h"

namespace asofdb {
namespace {

std::optional<SqlError> error_of(const std::string& sql) {
  try {
    parse_statements(sql);
    return std::nullopt;
  } catch (const SqlError& error) {
    return error;
  }
}

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

// The names and constants of an expression. Each is read from the text at its location.
std::string operands(const Statement& statement, const pg_query::Node& node) {
  if (node.has_bool_expr()) {
    std::string text;
    for (const pg_query::Node& operand : node.bool_expr().args()) {
      if (!text.empty()) text += node.bool_expr().boolop() == pg_query::OR_EXPR ? "|" : "&";
      text += operands(statement, operand);
    }
    return "(" + text + ")";
  }
  if (node.has_a_expr()) {
    return operands(statement, node.a_expr().lexpr()) + node.a_expr().name(0).string().sval() +
           operands(statement, node.a_expr().rexpr());
  }
  const std::string_view rest = statement.whole_text().substr(
      node.has_a_const() ? node.a_const().location() : node.column_ref().location());
  return std::string(rest.substr(0, rest.find_first_of(" ),;")));
}

std::string outline(const Statement& statement, const pg_query::Node& item) {
  if (item.has_range_var()) {
    const pg_query::RangeVar& table = item.range_var();
    return table.relname() + (table.has_alias() ? ":" + table.alias().aliasname() : "");
  }
  const pg_query::JoinExpr& join = item.join_expr();
  const AsofClause* asof = statement.asof_clause(join);
  std::string text = "[" + outline(statement, join.larg()) + (asof ? " asof" : "") +
                     (join.jointype() == pg_query::JOIN_LEFT ? " left " : " inner ") +
                     outline(statement, join.rarg());
  if (join.has_quals()) text += " on " + operands(statement, join.quals());
  for (const pg_query::Node& name : join.using_clause()) text += " +" + name.string().sval();
  if (asof && asof->tolerance) text += " within " + operands(statement, *asof->tolerance);
  return text + "]";
}

TEST(Parser, ReadsAsofJoins) {
  const std::pair<std::string, std::string> cases[] = {
      {"a ASOF JOIN b ON p AND q", "[a asof left b on (p&q)]"},
      {"a asof left outer join b on p", "[a asof left b on p]"},
      {"a AsOf /* c */ INNER JOIN b ON p OR q OR r", "[a asof inner b on (p|q|r)]"},
      {"a ASOF JOIN b ON(p OR q)TOLERANCE 5", "[a asof left b on (p|q) within 5]"},
      {"a ASOF JOIN b ON 0 OR p TOLERANCE 0", "[a asof left b on (0|p) within 0]"},
      {"a ASOF JOIN b ON x <-> y TOLERANCE 2 * 3", "[a asof left b on x<->y within 2*3]"},
      {"a ASOF JOIN b USING (k, \"T\", time)", "[a asof left b +k +T +time]"},
      {"a ASOF INNER JOIN b USING(k,t) TOLERANCE '1s'", "[a asof inner b +k +t within '1s']"},
      {"a ASOF JOIN b JOIN c ON p ON q", "[a asof left [b inner c on p] on q]"},
      {"a JOIN b ASOF JOIN c ON p ON q", "[a inner [b asof left c on p] on q]"},
      {"a ASOF JOIN b CROSS JOIN c ON p", "[a asof left [b inner c] on p]"},
      {"a ASOF JOIN (b NATURAL JOIN c) ON p", "[a asof left [b inner c] on p]"},
      {"a ASOF JOIN b USING (k, t) ASOF JOIN c ON p TOLERANCE 1 JOIN d ON q",
       "[[[a asof left b +k +t] asof left c on p within 1] inner d on q]"},
      // Elsewhere the two words are names.
      {"a AS \"asof\" JOIN b ON p", "[a:asof inner b on p]"},
      {"a \"asof\" JOIN b ON p", "[a:asof inner b on p]"},
      {"asof JOIN b ON p", "[asof inner b on p]"},
      {"s.asof JOIN b ON p", "[asof inner b on p]"},
      {"asof asof ASOF JOIN b ON p", "[asof:asof asof left b on p]"},
      {"a JOIN b ON k = asof JOIN c ON p", "[[a inner b on k=asof] inner c on p]"},
      {"a JOIN b ON k = 'asof' JOIN c ON p", "[[a inner b on k='asof'] inner c on p]"},
      {"a ASOF JOIN b ON t - tolerance > u", "[a asof left b on t-tolerance>u]"},
      {"a ASOF JOIN b ON tolerance TOLERANCE tolerance",
       "[a asof left b on tolerance within tolerance]"},
      {"a ASOF JOIN b tolerance ON p JOIN c tolerance ON q",
       "[[a asof left b:tolerance on p] inner c:tolerance on q]"},
      {"a ASOF JOIN b ON b.on > b.join, c tolerance", "[a asof left b on b.on>b.join]"},
  };
  for (const auto& [from, expected] : cases) {
    const Statement statement = parse_statements("SELECT 'é'; SELECT * FROM " + from).at(1);
    EXPECT_EQ(outline(statement, statement.tree().select_stmt().from_clause(0)), expected) << from;
  }
}

TEST(Parser, PointsAtErrorsInTheUsersText) {
  struct Case {
    std::string from;  // ^ marks the position
    std::string code;
    std::string message;
  };
  const Case cases[] = {
      {"a WHERE ^)", "42601", "syntax error at or near \")\""},
      {"a WHERE ^'open", "42601", "unterminated quoted string at or near \"'open\""},
      {"a ^ASOF RIGHT JOIN b ON p", "0A000", "ASOF RIGHT JOIN is not supported"},
      {"a ^ASOF FULL OUTER JOIN b ON p", "0A000", "ASOF FULL JOIN is not supported"},
      {"a NATURAL ^ASOF JOIN b", "0A000", "NATURAL ASOF JOIN is not supported"},
      {"a ^ASOF NATURAL JOIN b", "0A000", "NATURAL ASOF JOIN is not supported"},
      {"a ASOF JOIN b USING (k, t) ^AS u", "0A000",
       "an alias for the USING clause of an ASOF join is not supported"},
      {"a ASOF JOIN b USING (k, b^.t)", "42601", "syntax error at or near \".\""},
      {"a ASOF JOIN b USING (^)", "42601", "syntax error at or near \")\""},
      {"a ASOF JOIN b USING (k, t) ^AND p", "42601", "syntax error at or near \"AND\""},
      {"a ASOF JOIN b USING (k,^", "42601", "syntax error at end of input"},
      {"a ASOF JOIN b^", "42601", "syntax error at end of input"},
      {"a ASOF JOIN ^on p", "42601", "syntax error at or near \"on\""},
      {"a ASOF JOIN b ON p TOLERANCE^", "42601", "syntax error at end of input"},
      {"a ASOF JOIN b ON p TOLERANCE 1 ^TOLERANCE 2", "42601",
       "syntax error at or near \"TOLERANCE\""},
      {"a ASOF JOIN b ON p TOLERANCE 1 WHERE ^,", "42601", "syntax error at or near \",\""},
      {"a JOIN b ON p ^TOLERANCE 1", "42601", "syntax error at or near \"TOLERANCE\""},
  };
  for (const Case& expected : cases) {
    std::string sql = "SELECT 'é€' FROM " + expected.from;
    const size_t offset = sql.find('^');
    const std::optional<SqlError> error = error_of(sql.erase(offset, 1));
    ASSERT_TRUE(error) << sql;
    EXPECT_EQ(
        fmt::format("{} {} @{}", sql_state_code(error->state()), error->message(), error->offset()),
        fmt::format("{} {} @{}", expected.code, expected.message, offset))
        << sql;
  }
}

TEST(Parser, KeepsEachStatementsSource) {
  const std::string join = "SELECT 1 FROM a ASOF JOIN b USING (k, t) TOLERANCE 1";
  const std::vector<Statement> statements = parse_statements(join + ";;\n " + join + "; TABLE c");
  ASSERT_EQ(statements.size(), 3);
  EXPECT_EQ(statements[0].source(), join);
  EXPECT_EQ(statements[1].source(), join);
  EXPECT_EQ(statements[2].source(), "TABLE c");
  EXPECT_TRUE(parse_statements(" ; -- asof join\n").empty());
}

TEST(Parser, RefusesDeepStatements) {
  for (const std::string_view link :
       {"+1", "::int", " IS NULL", " UNION SELECT 1, 2", " BETWEEN 1 AND 2 IS TRUE",
        " + CASE WHEN true THEN 1 END", " AT TIME ZONE 'UTC'", " || ',)'"}) {
    EXPECT_FALSE(error_of("SELECT 1" + repeated(link, max_statement_depth / 2 - 10))) << link;
    for (const int count : {3 * max_statement_depth, 20'000}) {
      const std::optional<SqlError> error = error_of("SELECT 1" + repeated(link, count));
      EXPECT_TRUE(error && error->state() == SqlState::StatementTooComplex) << link << count;
    }
  }
  const std::string cases[] = {
      "SELECT " + repeated("(", 100'000) + "1" + repeated(")", 100'000),
      "SELECT " + repeated("NOT ", 20'000) + "true",
      "SELECT 1 FROM a" + repeated(" JOIN a ON p AND q", 20'000),
      "SELECT " + repeated("(", 100) + "1" + repeated(repeated("+1", 900) + ")", 100),
  };
  for (const std::string& sql : cases) {
    const std::optional<SqlError> error = error_of(sql);
    EXPECT_TRUE(error && error->state() == SqlState::StatementTooComplex) << sql.substr(0, 30);
  }
}

TEST(Parser, AcceptsTheStatedDepthAndLongLists) {
  const std::string cases[] = {
      "SELECT 1" + repeated("+1", max_statement_depth),
      "SELECT 1 IN (0" + repeated(", -1", 10'000) + ")",
      "SELECT p" + repeated(" OR a = 1 AND b BETWEEN 1 AND 2", 3'000),
      "SELECT CASE" + repeated(" WHEN a = 1 THEN -1", 3'000) + " END",
      "SELECT '" + repeated("+(", 100'000) + "'",
      repeated("SELECT 1 UNION SELECT 1;", 6'000),
  };
  for (const std::string& sql : cases) EXPECT_FALSE(error_of(sql)) << sql.substr(0, 30);
}

TEST(Parser, QuotesIdentifiersOnlyWhereNeeded) {
  const std::pair<std::string, std::string> cases[] = {
      {"price_2", "price_2"}, {"value", "value"}, {"select", "\"select\""}, {"time", "\"time\""},
      {"asof", "\"asof\""},   {"A", "\"A\""},     {"2x", "\"2x\""},         {"a\"b", "\"a\"\"b\""},
  };
  for (const auto& [name, expected] : cases) EXPECT_EQ(sql_identifier(name), expected);
}

}  // namespace
}  // namespace asofdb
