#include "planner/binder/binder.h"

#include <gtest/gtest.h>

#include <string>

#include "common/async/thread_pool.h"
#include "functions/resolve.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "transaction/instance.h"
#include "transaction/transaction.h"

namespace asofdb {
namespace {

class Binder : public testing::Test {
 protected:
  Binder() { transaction_.begin_statement(settings_); }

  // The query may read l and r, which have the same columns.
  static std::string with_tables(const std::string& sql) {
    return "WITH l AS (SELECT 1 AS key, now() AS ts, current_date AS day, 1.5 AS price, "
           "'a'::text AS name, '1'::json AS doc), r AS (TABLE l) " +
           sql;
  }

  BoundStatement bind(const std::string& sql, const BindParameters& parameters = {}) {
    return bind_statement(parse_statements(sql).at(0),
                          {transaction_, builtin_functions(), functions_}, parameters);
  }

  SqlError error_of(const std::string& sql, const BindParameters& parameters = {}) {
    try {
      bind(sql, parameters);
    } catch (const SqlError& error) {
      return error;
    }
    return {SqlState::SuccessfulCompletion, "no error"};
  }

  // The error for a query in which ^ marks where it must point.
  SqlError error_at_mark(const std::string& marked) {
    std::string sql = with_tables(marked);
    const size_t offset = sql.find('^');
    SqlError error = error_of(sql.erase(offset, 1));
    EXPECT_EQ(error.offset(), offset) << marked << ": " << error.message();
    return error;
  }

  Settings settings_;

 private:
  ThreadPool workers_{1};
  MemoryPool memory_;
  Instance instance_{{.background_maintenance = false}, workers_, memory_};
  CatalogSession session_{instance_, "postgres", "postgres"};
  Transaction transaction_{session_};
  FunctionContext functions_{settings_};
};

TEST_F(Binder, ExplainsBadAsofConditions) {
  const std::string no_key = "42601 ASOF join requires at least one equi-join criterion";
  const std::string no_time = "42601 ASOF join requires a single supported inequality predicate";
  const std::string no_order =
      "42804 ASOF join inequality requires an orderable type on the build side";
  const std::pair<std::string, std::string> cases[] = {
      {"^ON l.ts >= r.ts", no_key},
      {"^USING (ts)", no_key},
      {"^ON l.key = 1 AND r.key = 1 AND l.ts >= r.ts", no_key},
      {"^ON l.key = r.key OR l.ts >= r.ts", no_key},
      {"^ON l.key = r.key", no_time},
      {"^ON l.key = r.key AND l.ts <> r.ts", no_time},
      {"^ON l.key = r.key AND l.price - r.price > 0", no_time},
      {"^ON l.key = r.key AND (l.ts >= r.ts OR l.day >= r.day)", no_time},
      {"ON l.key = r.key AND l.ts >= r.ts AND l.day ^< r.day", no_time},
      {"ON l.key = r.key AND l.ts >= r.ts AND l.day ^<-> r.day", no_time},
      {"ON l.key = r.key AND ^l.ts BETWEEN r.day AND r.ts", no_time},
      {"ON l.key = r.key AND l.ts ^<-> l.day", no_time},
      {"ON l.key = r.key AND l.doc ^>= r.doc", no_order},
      {"ON l.key = r.key AND r.doc ^< l.ts", no_order},
      {"^USING (key, doc)", no_order},
      {"ON l.key = r.key AND l.name ^<-> r.name",
       "42804 ASOF join cannot find the nearest value of type text"},
  };
  for (const auto& [condition, expected] : cases) {
    const SqlError error = error_at_mark("SELECT FROM l ASOF JOIN r " + condition);
    EXPECT_EQ(sql_state_code(error.state()) + " " + error.message(), expected) << condition;
    EXPECT_FALSE(error.detail().empty() || error.hint().empty()) << condition;
  }
  const std::string time_alone = with_tables("SELECT FROM l ASOF JOIN r USING (ts)");
  EXPECT_NE(error_of(time_alone).hint().find("SET asof_require_equality = off"), std::string::npos);
  settings_.asof_require_equality = false;
  EXPECT_EQ(error_of(time_alone).state(), SqlState::SuccessfulCompletion);
}

std::string summary(const AsofJoin& join) {
  constexpr std::string_view directions[] = {"backward", "forward", "nearest"};
  return fmt::format("{}{} keys={} left={} right={} both={}{}", join.is_strict ? "strictly " : "",
                     directions[static_cast<int>(join.direction)], join.keys.size(),
                     join.left_conjuncts.size(), join.right().kind == PlanKind::Filter ? 1 : 0,
                     join.extra_conjuncts.size(),
                     join.tolerance ? " " + join.tolerance->type.name() : "");
}

TEST_F(Binder, ClassifiesAsofConjuncts) {
  const std::pair<std::string, std::string> cases[] = {
      {"r USING (key, name, ts) TOLERANCE '1'", "backward keys=2 left=0 right=0 both=0 interval"},
      {"r USING (key, day) TOLERANCE '1'", "backward keys=1 left=0 right=0 both=0 int8"},
      {"r USING (key, day) TOLERANCE '1 day'", "backward keys=1 left=0 right=0 both=0 interval"},
      {"r USING (name, key) TOLERANCE 1", "backward keys=1 left=0 right=0 both=0 numeric"},
      {"r ON r.ts < l.ts AND (r.key, r.name) = (l.key, l.name)",
       "strictly backward keys=2 left=0 right=0 both=0"},
      {"r ON l.key IS NOT DISTINCT FROM r.key AND r.day >= l.ts AND l.price > 1 AND r.price > 1",
       "forward keys=1 left=1 right=1 both=0"},
      {"r ON l.key = r.key AND r.ts <-> l.ts AND l.name <> r.name AND abs(l.price - r.price) < 1",
       "nearest keys=1 left=0 right=0 both=2"},
      {"r ON l.key = r.key AND l.ts >= r.ts AND (l.price < r.price) IS TRUE",
       "backward keys=1 left=0 right=0 both=1"},
      {"(SELECT DISTINCT key, ts FROM r) r USING (key, ts)",
       "backward keys=1 left=0 right=0 both=0"},
      {"(SELECT DISTINCT key, ts FROM r ORDER BY 1) r USING (key, ts)",
       "backward keys=1 left=0 right=0 both=0"},
  };
  for (const auto& [rest, expected] : cases) {
    std::string found;
    any_node(*bind(with_tables("SELECT FROM l ASOF JOIN " + rest)).plan.root,
             [&](const PlanNode& node) {
               if (const auto* join = node.as<AsofJoin>()) found = summary(*join);
               return false;
             });
    EXPECT_EQ(found, expected) << rest;
  }
}

TEST_F(Binder, PointsAtErrorsAndGivesHints) {
  const std::pair<std::string, std::string> cases[] = {
      {"SELECT ^prise FROM l", "Perhaps you meant to reference the column \"l.price\"."},
      {"SELECT ^nam FROM l, r",
       "Perhaps you meant to reference the column \"l.name\" or the column \"r.name\"."},
      {"SELECT ^r.nmae FROM l, r", "Perhaps you meant to reference the column \"r.name\"."},
      {"SELECT ^elephant FROM l", ""},
      {"SELECT ^l.key FROM l x", "Perhaps you meant to reference the table alias \"x\"."},
      {"SELECT FROM l, (SELECT ^key) q",
       "There is a column named \"key\" in table \"l\", but it cannot be referenced from this part "
       "of the query."},
      {"SELECT key + ^'x' FROM l", ""},
      {"SELECT key, 1 + ^price FROM l GROUP BY key", ""},
      {"SELECT FROM l WHERE ^key + 1", ""},
      {"SELECT FROM l ASOF JOIN r USING (key, ts) TOLERANCE ^5", ""},
      {"SELECT FROM l ASOF JOIN r USING (key, ts) WHERE ^elephant", ""},
  };
  for (const auto& [sql, hint] : cases) EXPECT_EQ(error_at_mark(sql).hint(), hint) << sql;
}

TEST_F(Binder, InfersParameterTypes) {
  const std::pair<std::string, std::string> cases[] = {
      {"SELECT $1", "text "},
      {"SELECT $2::int2, $1 + price FROM l", "numeric int2 "},
      {"SELECT FROM l WHERE key = ANY ($1) AND name IN ($2, $3) AND $4", "_int4 text text bool "},
      {"SELECT FROM l WHERE ts BETWEEN $1 AND $2 LIMIT $3", "timestamptz timestamptz int8 "},
      {"SELECT $1 UNION SELECT day FROM l", "date "},
      {"SELECT coalesce($1, key), $1 FROM l", "int4 "},
      {"SELECT FROM l WHERE $1 IN (SELECT day FROM r)", "date "},
      {"SELECT FROM l ASOF JOIN r USING (key, ts) TOLERANCE $1", "interval "},
  };
  for (const auto& [sql, expected] : cases) {
    std::string types;
    for (const Type type : bind(with_tables(sql), {.is_open = true}).parameter_types) {
      types += type.name() + " ";
    }
    EXPECT_EQ(types, expected) << sql;
  }
  EXPECT_EQ(error_of("SELECT $2", {.is_open = true}).state(), SqlState::IndeterminateDatatype);
  EXPECT_EQ(error_of("SELECT $0", {.is_open = true}).state(), SqlState::UndefinedParameter);
  EXPECT_EQ(error_of("SELECT $2", {.types = {TypeId::Int4}}).state(), SqlState::UndefinedParameter);
}

TEST_F(Binder, BoundsWhatListsExpandTo) {
  std::string doubling = "WITH c0 AS (SELECT 1 AS n)";
  for (int i = 1; i <= 40; ++i) {
    doubling +=
        fmt::format(", c{0} AS NOT MATERIALIZED (TABLE c{1} UNION ALL TABLE c{1})", i, i - 1);
  }
  EXPECT_EQ(error_of(doubling + " TABLE c40").state(), SqlState::StatementTooComplex);
  std::string wide = "SELECT 1";
  for (int i = 0; i < 2000; ++i) wide += ", 1";
  EXPECT_EQ(error_of(wide).state(), SqlState::TooManyColumns);
  std::string tables = "SELECT FROM l";
  for (int i = 0; i < 5000; ++i) tables += fmt::format(", l l{}", i);
  EXPECT_TRUE(error_of(tables).detail().starts_with("A plan may be 5000 operators deep"));
}

}  // namespace
}  // namespace asofdb
