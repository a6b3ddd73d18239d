#include "transaction/exported_snapshots.h"

namespace asofdb {

// The name includes the commit number, so one from before a restart cannot name different rows.
std::string ExportedSnapshots::add(ExportedSnapshot snapshot) {
  const std::lock_guard lock(mutex_);
  std::string name = fmt::format("{:08X}-{:08X}-{}", snapshot.transaction,
                                 snapshot.state->last_commit.number, ++count_);
  snapshots_.emplace(name, std::move(snapshot));
  return name;
}

ExportedSnapshot ExportedSnapshots::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = snapshots_.find(name);
  if (found != snapshots_.end()) return found->second;
  throw SqlError(SqlState::InvalidParameterValue, "invalid snapshot identifier: \"{}\"", name)
      .with_hint("A snapshot can be imported only while the transaction that exported it is open.");
}

void ExportedSnapshots::withdraw(uint64_t transaction) {
  const std::lock_guard lock(mutex_);
  std::erase_if(snapshots_,
                [&](const auto& named) { return named.second.transaction == transaction; });
}

}  // namespace asofdb
