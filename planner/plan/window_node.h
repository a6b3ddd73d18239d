#pragma once

#include <vector>

#include "planner/plan/nodes.h"

namespace asofdb {

enum class WindowFunction : uint8_t {
  RowNumber,
  Rank,
  DenseRank,
  PercentRank,
  CumeDist,
  Ntile,  // (int4)
  Lag,    // (value, int4 offset, default of the value's type), all three present
  Lead,
  FirstValue,
  LastValue,
  NthValue,  // (value, int4)
  Aggregate,
};

struct FrameBound {
  enum class Kind : uint8_t {
    UnboundedPreceding,
    Preceding,
    CurrentRow,
    Following,
    UnboundedFollowing,
  };

  Kind kind = Kind::UnboundedPreceding;
  // For Preceding and Following; reads no input column. It is int8 for ROWS and GROUPS. For RANGE
  // it is an interval if the sort key is a date, time, timestamp or interval, int8 if the key is an
  // integer, float8 if it is a float, and numeric if it is numeric.
  ExprPtr offset;
};

struct WindowFrame {
  enum class Unit : uint8_t { Rows, Range, Groups };
  enum class Exclusion : uint8_t { None, CurrentRow, Group, Ties };

  Unit unit = Unit::Range;
  FrameBound start;
  FrameBound end{FrameBound::Kind::CurrentRow};
  Exclusion exclusion = Exclusion::None;
};

struct WindowCall {
  ColumnId column;
  WindowFunction function;
  ExprList args;
  WindowFrame frame;
  AggregateFunctionPtr aggregate;  // for WindowFunction::Aggregate
  ExprPtr filter;                  // likewise, and may be null
  // From Lag to NthValue: whether rows count only if their first argument is not NULL.
  bool ignores_nulls = false;
};

// Adds its calls to the input's columns.
struct Window : PlanNodeOf<PlanKind::Window> {
  ExprList partition_keys;
  std::vector<SortKey> order;
  // Orders the rows that are peers by `order`, which they stay. Otherwise they are as they arrive.
  std::vector<SortKey> tie_breakers;
  std::vector<WindowCall> calls;
  // Every call is a running aggregate that `can_accumulate`, and rows may come out in the input's
  // order. Otherwise they are sorted by partition and `order`.
  bool may_keep_input_order = false;
};

}  // namespace asofdb
