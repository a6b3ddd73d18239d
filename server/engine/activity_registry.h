#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "server/engine/activity.h"

namespace asofdb {

// Every connection and session of the process, and the thread that patrols them. Thread-safe.
class ActivityRegistry {
 public:
  // `on_patrol` is given the steady clock's time at each round, for as long as there are sessions.
  explicit ActivityRegistry(std::function<void(int64_t now)> on_patrol);
  ActivityRegistry(const ActivityRegistry&) = delete;
  ActivityRegistry& operator=(const ActivityRegistry&) = delete;
  ~ActivityRegistry();

  // These two call `visit` under the registry's lock. The second returns whether there was one.
  void for_each(const std::function<void(Activity&)>& visit) const;
  bool with_process(int32_t process_id, const std::function<void(Activity&)>& visit) const;

 private:
  friend class Activity;

  int32_t next_process_id();
  void add(Activity& activity);
  void remove(Activity& activity);
  void patrol_until_stopped();

  const std::function<void(int64_t)> on_patrol_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int32_t, Activity*> activities_;
  int32_t last_process_id_ = 0;
  bool is_stopping_ = false;
  std::thread patrol_;
};

}  // namespace asofdb
