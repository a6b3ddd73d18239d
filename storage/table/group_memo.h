#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "common/type.h"

namespace asofdb {

class TableSnapshot;

// For each partitioned table, the last group of its partitions that was read in one state of the
// store. It ends with that state, so it keeps no part alive. Thread-safe. A copy starts empty.
class GroupMemo {
 public:
  struct Group {
    // What the members' numbers refer to.
    std::shared_ptr<const void> definition;
    std::vector<uint32_t> members;
    std::shared_ptr<const TableSnapshot> rows;
  };

  GroupMemo() = default;
  GroupMemo(const GroupMemo& /*other*/) {}
  GroupMemo& operator=(const GroupMemo& other) {
    if (this != &other) groups_.clear();
    return *this;
  }

  // Null if it is not there.
  std::shared_ptr<const TableSnapshot> find(Oid table, const void* definition,
                                            const std::vector<uint32_t>& members) const {
    const std::lock_guard lock(mutex_);
    const auto found = groups_.find(table);
    if (found == groups_.end()) return nullptr;
    const Group& group = found->second;
    return group.definition.get() == definition && group.members == members ? group.rows : nullptr;
  }

  void keep(Oid table, Group group) const {
    const std::lock_guard lock(mutex_);
    std::swap(groups_[table], group);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Oid, Group> groups_;
};

}  // namespace asofdb
