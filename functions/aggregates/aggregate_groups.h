#pragma once

// The parts of register_aggregates.
namespace asofdb {

class FunctionRegistry;

void register_counts(FunctionRegistry& registry);
void register_sums(FunctionRegistry& registry);
void register_folds(FunctionRegistry& registry);
void register_extremes(FunctionRegistry& registry);
void register_statistics(FunctionRegistry& registry);
void register_lists(FunctionRegistry& registry);
void register_ordered_sets(FunctionRegistry& registry);
void register_series_aggregates(FunctionRegistry& registry);
void register_distributions(FunctionRegistry& registry);
void register_approx_count_distinct(FunctionRegistry& registry);
void register_approx_percentile(FunctionRegistry& registry);

}  // namespace asofdb
