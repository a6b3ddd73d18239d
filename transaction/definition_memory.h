#pragma once

#include <memory>

#include "catalog/schema/catalog.h"
#include "common/memory/memory_budget.h"
#include "common/memory/memory_pool.h"

namespace asofdb {

// Keeps definitions from crowding out queries. What is stored loads whatever the limit, and may
// always be dropped or made smaller. Thread-safe.
class DefinitionMemory {
 public:
  explicit DefinitionMemory(MemoryPool& memory)
      : uncommitted_(std::make_shared<MemoryPool>(memory, budget::definitions.of(memory.limit()))) {
  }

  // The same object, charged for as long as it is held this way. Throws 53200 if it would take
  // either the catalog or all uncommitted definitions past their share of the memory limit.
  ObjectPtr admit(const ObjectPtr& object, const Catalog& catalog) const;

 private:
  std::shared_ptr<MemoryPool> uncommitted_;
};

}  // namespace asofdb
