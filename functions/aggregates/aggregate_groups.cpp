#include "functions/aggregates/aggregate_groups.h"

#include "functions/registry/builtins.h"

namespace asofdb {

void register_aggregates(FunctionRegistry& registry) {
  register_counts(registry);
  register_sums(registry);
  register_folds(registry);
  register_extremes(registry);
  register_statistics(registry);
  register_lists(registry);
  register_ordered_sets(registry);
  register_series_aggregates(registry);
  register_distributions(registry);
  register_approx_count_distinct(registry);
  register_approx_percentile(registry);
}

}  // namespace asofdb
