#include "transaction/definition_memory.h"

#include "catalog/schema/definition_bytes.h"
#include "common/error.h"

namespace asofdb {

ObjectPtr DefinitionMemory::admit(const ObjectPtr& object, const Catalog& catalog) const {
  const ObjectPtr old = catalog.find(object->oid);
  const size_t old_bytes = old ? definition_bytes(*old) : 0;
  const size_t bytes = definition_bytes(*object);
  if (bytes > old_bytes && catalog.user_bytes() + bytes - old_bytes > uncommitted_->limit()) {
    throw SqlError(SqlState::OutOfMemory, "the catalog would pass its share of memory_limit")
        .with_hint("Drop some tables or views, or raise memory_limit.");
  }
  struct Holder {
    ObjectPtr object;
    std::shared_ptr<MemoryPool> pool;
    MemoryCharge charge;
  };
  const auto holder = std::make_shared<Holder>(object, uncommitted_, MemoryCharge(*uncommitted_));
  holder->charge.add(bytes);
  return {holder, object.get()};
}

}  // namespace asofdb
