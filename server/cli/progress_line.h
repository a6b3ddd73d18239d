#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "server/engine/engine.h"

namespace asofdb {

// While a statement has been silent for a second, keeps one line of standard error up to date with
// its time, memory and copied rows. Does nothing unless that is a terminal. Thread-safe.
class ProgressLine {
 public:
  ProgressLine(Engine& engine, Activity& activity);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Call before printing anything.
  void erase();

 private:
  void draw_until_stopped();
  std::string describe(const ActivityStatus& status) const;

  Engine& engine_;
  Activity& activity_;
  std::mutex mutex_;
  std::condition_variable stopping_;
  bool is_stopping_ = false;
  bool is_drawn_ = false;
  int64_t last_output_ = 0;
  std::thread thread_;
};

}  // namespace asofdb
