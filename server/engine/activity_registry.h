#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "server/engine/activity.h"

namespace asofdb {

// Every connection and session of the process. Thread-safe.
class ActivityRegistry {
 public:
  explicit ActivityRegistry(Clock& clock) : clock_(clock) {}
  ActivityRegistry(const ActivityRegistry&) = delete;
  ActivityRegistry& operator=(const ActivityRegistry&) = delete;

  // These two call `visit` under the registry's lock. The second returns whether there was one.
  void for_each(const std::function<void(Activity&)>& visit) const;
  bool with_process(int32_t process_id, const std::function<void(Activity&)>& visit) const;

 private:
  friend class Activity;

  Clock& clock() const { return clock_; }
  int32_t next_process_id();
  void add(Activity& activity);
  void remove(Activity& activity);

  Clock& clock_;
  mutable std::mutex mutex_;
  std::map<int32_t, Activity*> activities_;
  int32_t last_process_id_ = 0;
};

}  // namespace asofdb
