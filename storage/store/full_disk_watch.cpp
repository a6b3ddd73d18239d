#include "storage/store/full_disk_watch.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace asofdb {
namespace {

// A write that fails gives back what it had taken, so the room that is there just after it says
// nothing.
constexpr uint32_t ticks_after_lack_of_room = 20;

}  // namespace

bool FullDiskWatch::tick() {
  const uint64_t failures = directory_.failures_for_room();
  const uint64_t earlier = std::exchange(failures_seen_, failures);
  const bool expects_room = expects_room_.exchange(false);
  if (failures == 0) return false;
  if (earlier == 0) spdlog::error("the disk of \"{}\" is full", directory_.path());
  if (failures != earlier) ticks_to_wait_ = ticks_after_lack_of_room;
  if (expects_room) ticks_to_wait_ = 0;
  if (ticks_to_wait_ > 0) --ticks_to_wait_;
  if (ticks_to_wait_ > 0 || !committer_.restore_reserve()) return false;
  directory_.note_room();
  failures_seen_ = 0;
  return true;
}

}  // namespace asofdb
