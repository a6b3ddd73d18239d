#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "catalog/schema/virtual_table.h"

namespace asofdb {

struct SequencePosition {
  int64_t last_value = 0;
  bool is_called = false;
};

// The counters of sequences, as one session uses them. They lie outside every snapshot.
// Thread-safe.
class SequenceAccess {
 public:
  virtual ~SequenceAccess() = default;

  // As last committed, or null if there is no such sequence now.
  virtual std::shared_ptr<const SequenceDefinition> latest_definition(Oid sequence) const = 0;
  virtual SequencePosition position(const SequenceDefinition& sequence) const = 0;
  // Throws 2200H at the end of a sequence that does not cycle.
  virtual int64_t next(const SequenceDefinition& sequence) = 0;
  virtual void set(const SequenceDefinition& sequence, SequencePosition position) = 0;

  // What the session was last given.
  virtual std::optional<int64_t> last_value_of(Oid sequence) const = 0;
  // Zero before the first `next`.
  virtual Oid last_sequence() const = 0;
};

}  // namespace asofdb
