#include "planner/join_order/cost_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace asofdb {
namespace {

// Fitted to `bench/run optimizer costs`.
constexpr double value_ns = 1;
constexpr double join_setup_ns = 20'000;
constexpr double build_row_ns = 10;
constexpr double probe_row_ns = 3;
constexpr double result_row_ns = 4;
constexpr double tested_pair_ns = 3.5;
constexpr double range_setup_ns = 60'000;
constexpr double range_build_row_ns = 20;
constexpr double range_probe_row_ns = 15;
constexpr double grouped_row_ns = 2.5;
constexpr double group_ns = 18;
constexpr double sort_step_ns = 0.8;
// A lookup costs this much more in a table that is far larger than the cache.
constexpr double cache_miss_ns = 20;
constexpr double cached_rows = 200'000;

double lookup_penalty(double table_rows) {
  return cache_miss_ns * table_rows / (table_rows + cached_rows);
}

// These mark each build row that matches, and go through the table again at the end.
bool tracks_build_rows(JoinType type) {
  return type == JoinType::Right || type == JoinType::Full || type == JoinType::RightSemi ||
         type == JoinType::RightAnti;
}

std::optional<JoinWork> flipped_work(const JoinWork& work) {
  const std::optional<JoinType> type = flipped(work.type);
  if (!type) return std::nullopt;
  JoinWork other = work;
  other.type = *type;
  std::swap(other.probe_rows, other.build_rows);
  return other;
}

}  // namespace

double join_cost(const JoinWork& work) {
  const double penalty = lookup_penalty(work.build_rows);
  const double per_probe =
      probe_row_ns + (work.has_keys ? penalty : work.build_rows * tested_pair_ns);
  const double per_build =
      build_row_ns + penalty + (tracks_build_rows(work.type) ? result_row_ns : 0);
  return join_setup_ns + work.probe_rows * per_probe + work.build_rows * per_build +
         work.result_rows * result_row_ns +
         (work.has_keys ? work.tested_pairs * tested_pair_ns : 0);
}

double range_join_cost(const JoinWork& work) {
  const bool may_flip = work.type == JoinType::Inner || work.type == JoinType::Left ||
                        work.type == JoinType::Right || work.type == JoinType::Full;
  const double stored = may_flip ? std::min(work.probe_rows, work.build_rows) : work.build_rows;
  const double searching = work.probe_rows + work.build_rows - stored;
  return range_setup_ns + searching * (range_probe_row_ns + lookup_penalty(stored)) +
         stored * (range_build_row_ns + lookup_penalty(stored)) +
         work.tested_pairs * tested_pair_ns + work.result_rows * result_row_ns;
}

std::optional<JoinType> flipped(JoinType type) {
  switch (type) {
    case JoinType::Inner:
    case JoinType::Full: return type;
    case JoinType::Left: return JoinType::Right;
    case JoinType::Semi: return JoinType::RightSemi;
    case JoinType::Anti: return JoinType::RightAnti;
    default: return std::nullopt;
  }
}

bool is_cheaper_flipped(const JoinWork& work) {
  const std::optional<JoinWork> other = flipped_work(work);
  return other && join_cost(*other) < join_cost(work);
}

double best_join_cost(const JoinWork& work) {
  const std::optional<JoinWork> other = flipped_work(work);
  const double hashing = other ? std::min(join_cost(work), join_cost(*other)) : join_cost(work);
  if (!work.has_range) return hashing;
  JoinWork searching = work;
  searching.tested_pairs = 0;
  return std::min(hashing, range_join_cost(searching));
}

double values_cost(double values) {
  return values * value_ns;
}

double aggregate_cost(double rows, double groups) {
  return rows * (grouped_row_ns + lookup_penalty(groups)) + groups * group_ns;
}

double sort_cost(double rows, double kept) {
  return rows * sort_step_ns * std::log2(kept + 2);
}

}  // namespace asofdb
