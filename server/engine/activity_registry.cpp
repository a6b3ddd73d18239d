#include "server/engine/activity_registry.h"

namespace asofdb {

void ActivityRegistry::for_each(const std::function<void(Activity&)>& visit) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [process_id, activity] : activities_) visit(*activity);
}

bool ActivityRegistry::with_process(int32_t process_id,
                                    const std::function<void(Activity&)>& visit) const {
  const std::lock_guard lock(mutex_);
  const auto found = activities_.find(process_id);
  if (found == activities_.end()) return false;
  visit(*found->second);
  return true;
}

int32_t ActivityRegistry::next_process_id() {
  const std::lock_guard lock(mutex_);
  do {
    last_process_id_ = last_process_id_ % INT32_MAX + 1;
  } while (activities_.contains(last_process_id_));
  return last_process_id_;
}

void ActivityRegistry::add(Activity& activity) {
  const std::lock_guard lock(mutex_);
  activities_.emplace(activity.key().process_id, &activity);
}

void ActivityRegistry::remove(Activity& activity) {
  const std::lock_guard lock(mutex_);
  activities_.erase(activity.key().process_id);
}

}  // namespace asofdb
