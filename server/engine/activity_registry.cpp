#include "server/engine/activity_registry.h"

#include <chrono>

#include "server/engine/clock.h"

namespace asofdb {

namespace {

// One slow beat for all deadlines costs a statement nothing, where a timer of its own would cost it
// system calls.
constexpr std::chrono::milliseconds patrol_interval{15};

}  // namespace

ActivityRegistry::ActivityRegistry(std::function<void(int64_t)> on_patrol)
    : on_patrol_(std::move(on_patrol)), patrol_([this] { patrol_until_stopped(); }) {}

ActivityRegistry::~ActivityRegistry() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  patrol_.join();
}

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
  if (activities_.empty()) changed_.notify_one();
  activities_.emplace(activity.key().process_id, &activity);
}

void ActivityRegistry::remove(Activity& activity) {
  const std::lock_guard lock(mutex_);
  activities_.erase(activity.key().process_id);
}

void ActivityRegistry::patrol_until_stopped() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (activities_.empty()) {
      changed_.wait(lock);
    } else {
      changed_.wait_for(lock, patrol_interval);
    }
    const int64_t now = steady_clock_now();
    for (const auto& [process_id, activity] : activities_) activity->patrol(now);
    on_patrol_(now);
  }
}

}  // namespace asofdb
