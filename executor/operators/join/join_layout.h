#pragma once

#include <optional>
#include <vector>

#include "executor/operators/input_columns.h"
#include "planner/plan/join_nodes.h"

namespace asofdb {

// A condition on a pair of rows, in positions of the probe (left) and build (right) batches.
struct JoinMatch {
  // Comparable columns that must be equal.
  Positions probe_keys;
  Positions build_keys;
  std::vector<bool> matches_nulls;
  // What each probe key is computed from.
  ExprList probe_key_exprs;
  // A bool column without which a probe row matches nothing.
  std::optional<uint32_t> guard;
  // The other conjuncts, and the columns that they read: the probe's and then the build's.
  ExprList residual;
  ColumnList residual_ids;
  Positions residual_probe;
  Positions residual_build;
};

// What it takes to tell whether a row whose key has failed had a partner; see failed_keys.h.
struct FallibleKeys {
  struct Side {
    ColumnList ids;       // of its batches
    Positions safe_keys;  // those of the equalities that cannot fail
    ExprPtr has_failed;
  };

  ExprList conjuncts;
  Side probe;
  Side build;
};

// A Join node, worked out in positions.
struct JoinLayout {
  JoinLayout(const Join& join, const ColumnSet& needed, QueryContext& query);

  bool keeps_unmatched_probe_rows() const {
    return type == JoinType::Left || type == JoinType::Full || type == JoinType::Single;
  }
  // Whether a probe row that matches nothing has no effect.
  bool ignores_unmatched_probe_rows() const {
    return type == JoinType::Inner || type == JoinType::Semi ||
           (tracks_build_rows() && type != JoinType::Full);
  }
  bool tracks_build_rows() const {
    return type == JoinType::Right || type == JoinType::Full || yields_only_build_rows();
  }
  bool yields_only_build_rows() const {
    return type == JoinType::RightSemi || type == JoinType::RightAnti;
  }
  bool yields_only_probe_rows() const {
    return type == JoinType::Semi || type == JoinType::Anti || type == JoinType::Mark;
  }

  // A mark join on just one of the matches, which yields every probe column.
  JoinLayout marking(size_t match) const;
  // For a column that the caller adds to the end of the probe batches. Returns its position.
  uint32_t add_probe_column(Type column_type);
  // Likewise for an int8, which the result gains as a first column that `output` does not list.
  uint32_t number_probe_rows();

  JoinType type;
  const QueryContext& query;
  InputColumns probe;
  InputColumns build;
  // The first is the join's condition. A mark is NULL if it is not true and a later one matches.
  std::vector<JoinMatch> matches;
  // Set if a key can fail and other conjuncts may reject its row.
  std::optional<FallibleKeys> fallible_keys;
  // The result is these, and then the mark.
  Positions probe_output;
  Positions build_output;
  ColumnList output;
};

}  // namespace asofdb
