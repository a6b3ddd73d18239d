#include "executor/rows/spill_budget.h"

#include "common/memory/memory_budget.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

size_t spill_budget(const QueryContext& query) {
  if (query.spill_space == nullptr) return MemoryPool::unlimited;
  if (query.settings().debug_force_spill) return 0;
  const budget::Share share =
      should_spill(query) ? budget::one_operator_when_short : budget::one_operator;
  return share.of(query.memory_share());
}

}  // namespace asofdb
