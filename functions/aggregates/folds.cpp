#include <functional>

#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/fold.h"

// Boolean and bitwise aggregates.
namespace asofdb {
namespace {

template <typename T>
void add_bit_aggregates(FunctionRegistry& registry) {
  const Signature signature{{RowType<T>::sql_type}, RowType<T>::sql_type};
  add_op_aggregate<Fold<T, std::bit_and<>>>(registry, "bit_and", signature);
  add_op_aggregate<Fold<T, std::bit_or<>>>(registry, "bit_or", signature);
  add_op_aggregate<Fold<T, std::bit_xor<>>>(registry, "bit_xor", signature);
}

}  // namespace

void register_folds(FunctionRegistry& registry) {
  const Signature of_bools{{TypeId::Bool}, TypeId::Bool};
  add_op_aggregate<Fold<int8_t, PickExtreme<false>>>(registry, "bool_and", of_bools);
  add_op_aggregate<Fold<int8_t, PickExtreme<false>>>(registry, "every", of_bools);
  add_op_aggregate<Fold<int8_t, PickExtreme<true>>>(registry, "bool_or", of_bools);
  add_bit_aggregates<int16_t>(registry);
  add_bit_aggregates<int32_t>(registry);
  add_bit_aggregates<int64_t>(registry);
}

}  // namespace asofdb
