#include "executor/spill/spill_space.h"

#include "common/error.h"

namespace asofdb {

void SpillSpace::reserve(uint64_t bytes) {
  if (used_.fetch_add(bytes) + bytes <= limit_) return;
  used_ -= bytes;
  throw SqlError(SqlState::ConfigurationLimitExceeded,
                 "spill files would exceed their limit of {} bytes", limit_);
}

}  // namespace asofdb
