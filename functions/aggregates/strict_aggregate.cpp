#include "functions/aggregates/strict_aggregate.h"

#include <vector>

#include "common/settings.h"
#include "functions/aggregates/present_rows.h"

namespace asofdb {

void StrictAggregate::update(AggregateStates states, Rows groups, std::span<const Vector> args,
                             AggregateContext& context) const {
  PresentRows present(args, groups.size(), first_strict_);
  if (present.size() > 0) add_rows(states, present.groups_of(groups), present.args(), context);
}

void StrictAggregate::update_one(std::byte* state, uint32_t size, std::span<const Vector> args,
                                 AggregateContext& context) const {
  const PresentRows present(args, size, first_strict_);
  if (present.size() > 0) add_rows_to_one(state, present.args(), context);
}

void StrictAggregate::add_rows_to_one(std::byte* state, std::span<const Vector> args,
                                      AggregateContext& context) const {
  static constexpr uint32_t zeros[max_batch_rows] = {};
  const uint32_t size = args[0].size();
  if (size <= max_batch_rows) return add_rows({state, 0}, {zeros, size}, args, context);
  add_rows({state, 0}, std::vector<uint32_t>(size), args, context);
}

Vector StrictAggregate::finalize(AggregateStates states, size_t begin, uint32_t count,
                                 AggregateContext& context) const {
  VectorBuilder out(result_type(), count);
  for (uint32_t row = 0; row < count; ++row) {
    set_result(&states.at<std::byte>(begin + row), out, row, context);
  }
  return out.finish();
}

}  // namespace asofdb
