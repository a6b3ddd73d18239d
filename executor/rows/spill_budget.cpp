#include "executor/rows/spill_budget.h"

#include "executor/spill/spill_file.h"

namespace asofdb {

size_t spill_budget(const QueryContext& query) {
  if (query.spill_space == nullptr) return MemoryPool::unlimited;
  if (query.settings().debug_force_spill) return 0;
  return query.memory_share() / (should_spill(query) ? 16 : 4);
}

}  // namespace asofdb
