#pragma once

#include <memory>
#include <vector>

#include "common/error.h"
#include "common/vector/value.h"
#include "functions/locale/collation.h"
#include "functions/scalar_function.h"

namespace asofdb {

// Names a column throughout one plan.
using ColumnId = uint32_t;

enum class ExprKind : uint8_t {
  Column,     // `column`
  Constant,   // `value`
  Parameter,  // $`column`, counted from 1
  Call,       // `function` of `args`
  Cast,       // args[0] as `type`, through `function`
  Compare,    // args[0] `op` args[1], whose types differ at most in their modifiers or digits
  And,        // two or more `args`
  Or,
  Not,
  IsNull,
  IsNotNull,
  In,        // whether args[0] equals one of the other `args`: constants of its type, or NULL
  Case,      // WHEN args[0] THEN args[1] ..., and last the ELSE; evaluates only the branch taken
  Coalesce,  // evaluates only as far as the first value
  // The optimizer makes these, to keep errors from rows that are rejected later.
  Prefilter,  // true where args[0] is or fails; unless exact, for any row once very many have
              // failed
  Recheck,    // args[0], for rows that passed its Prefilter; as a conjunct, skipped if none failed
  OrNull,     // args[0], or NULL where that fails
};

enum class CompareOp : uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  NotDistinct,
  Distinct,
};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using ExprList = std::vector<ExprPtr>;

// An immutable, typed expression in which every cast is explicit. Subqueries, aggregates and
// window functions are plan nodes, whose results an expression reads as columns.
struct Expr {
  ExprKind kind;
  Type type;
  ExprList args;
  ColumnId column = 0;
  CompareOp op = CompareOp::Equal;
  Value value;
  ScalarFunctionPtr function;
  SourceOffset offset = no_offset;
  // Set only where `args` and `type` do not tell. It is no part of the expression's identity.
  DerivedCollation collation;

  bool is(ExprKind other) const { return kind == other; }
};

// These take operands that already have the right types; functions/resolve.h supplies the casts.
ExprPtr make_column(ColumnId column, Type type);
ExprPtr make_constant(Value value, SourceOffset offset = no_offset);
ExprPtr make_bool(bool value);
ExprPtr make_parameter(uint32_t number, Type type, SourceOffset offset = no_offset);
ExprPtr make_call(ScalarFunctionPtr function, Type result, ExprList args);
ExprPtr make_compare(CompareOp op, ExprPtr left, ExprPtr right);
// These two flatten nested ones, and accept one argument or none.
ExprPtr make_and(ExprList args);
ExprPtr make_or(ExprList args);
ExprPtr make_not(ExprPtr arg);
ExprPtr make_is_null(ExprPtr arg);
ExprPtr make_is_not_null(ExprPtr arg);
ExprPtr make_in(ExprPtr tested, ExprList constants);
ExprPtr make_case(ExprList args);
ExprPtr make_coalesce(ExprList args);
ExprPtr make_prefilter(ExprPtr predicate);
ExprPtr make_exact_prefilter(ExprPtr predicate);
bool is_exact_prefilter(const Expr& expr);
ExprPtr make_recheck(ExprPtr predicate);
ExprPtr make_or_null(ExprPtr arg);
ExprPtr with_args(const Expr& expr, ExprList args);

// The operator for swapped operands, and the one for the opposite result.
CompareOp mirror(CompareOp op);
CompareOp negate(CompareOp op);

}  // namespace asofdb
