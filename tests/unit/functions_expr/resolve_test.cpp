#include <gtest/gtest.h>

#include "functions/expr/expr_analysis.h"
#include "tests/unit/functions_expr/expr_fixture.h"

namespace asofdb {
namespace {

// Scans can filter on a column only while it stays uncast.
TEST(Resolve, CastsTheConstantInsteadOfTheColumnWhereNothingIsLost) {
  using enum TypeId;
  struct Case {
    Type column;
    const char* constant;
    Type constant_type;
    const char* sql;
  };
  const Case cases[] = {
      {Int4, "5", Int8, "c < 5"},
      {Int4, "5000000000", Int8, "c::bigint < 5000000000"},
      {Int4, "5.0", Type::fixed_numeric(2, 1), "c < 5"},
      {Int4, "5.5", Type::fixed_numeric(2, 1), "c::numeric < 5.5"},
      {Int8, "5", Float8, "c::double precision < 5"},
      {Float4, "0.5", Float8, "c < 0.5"},
      {Float4, "0.1", Float8, "c::double precision < 0.1"},
      {Type::fixed_numeric(12, 2), "24", Int4, "c < 24.00"},
      {Type::fixed_numeric(12, 2), "0.5", Unknown, "c < 0.50"},
      {Date, "2020-01-02", Timestamp, "c < '2020-01-02'::date"},
      {Varchar, "a", Text, "c < 'a'"},
      {Varchar, "a", Unknown, "c < 'a'"},
  };
  const Exprs exprs;
  for (const Case& test : cases) {
    const ExprPtr comparison = exprs.op("<", make_column(0, test.column),
                                        exprs.literal(test.constant, test.constant_type));
    EXPECT_EQ(
        expr_to_sql(*comparison, [](ColumnId) { return "c"; }, exprs.context().settings), test.sql);
  }
}

TEST(Resolve, InfersTheTypesOfParameters) {
  const Exprs exprs;
  std::string inferred;
  ResolveContext context = exprs.resolving();
  context.infer_parameter = [&](uint32_t, Type type) { inferred += type.name() + " "; };
  const ExprPtr parameter = make_parameter(1, TypeId::Unknown);
  resolve_operator("+", {make_column(0, TypeId::Int8), parameter}, context);
  resolve_operator("=", {make_column(0, TypeId::Varchar), parameter}, context);
  resolve_operator("=", {parameter, make_column(0, Type::fixed_numeric(5, 2))}, context);
  resolve_quantified("=", false, make_column(0, TypeId::Date), parameter, context);
  resolve_function("left", {parameter, parameter}, context);
  EXPECT_EQ(inferred, "int8 text numeric _date text int4 ");
}

}  // namespace
}  // namespace asofdb
