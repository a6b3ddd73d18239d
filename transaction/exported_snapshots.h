#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "storage/records/store_state.h"

namespace asofdb {

struct ExportedSnapshot {
  std::shared_ptr<const StoreState> state;
  uint64_t transaction = 0;
  Oid database = 0;
  bool is_serializable = false;
};

// The snapshots that open transactions offer to others, as pg_dump's workers need. Thread-safe.
class ExportedSnapshots {
 public:
  // Returns its name.
  std::string add(ExportedSnapshot snapshot);
  // Throws 22023 if there is none.
  ExportedSnapshot find(const std::string& name) const;
  void withdraw(uint64_t transaction);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, ExportedSnapshot> snapshots_;
  uint64_t count_ = 0;
};

}  // namespace asofdb
