#pragma once

#include <optional>

#include "planner/plan/join_nodes.h"

// What operators cost, without their inputs, in nanoseconds of one core.
namespace asofdb {

struct JoinWork {
  JoinType type;
  double probe_rows;  // the left input's
  double build_rows;
  double result_rows;
  bool has_keys = true;  // or else every pair is tested
  // Those with equal keys, if further conjuncts must be tested on them.
  double tested_pairs = 0;
  bool has_range = false;  // so it may become a range join
};

double join_cost(const JoinWork& work);
// The type that gives the same rows for swapped inputs, if there is one.
std::optional<JoinType> flipped(JoinType type);
bool is_cheaper_flipped(const JoinWork& work);
// `tested_pairs` are here those within the range.
double range_join_cost(const JoinWork& work);
// The cost with the better of the two build sides, or as a range join.
double best_join_cost(const JoinWork& work);

// Of reading a stored value, or of computing or testing one.
double values_cost(double values);
double aggregate_cost(double rows, double groups);
// `kept` is less than `rows` for a top-N.
double sort_cost(double rows, double kept);

}  // namespace asofdb
