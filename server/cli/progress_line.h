#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "common/async/periodic_job.h"
#include "server/engine/engine.h"

namespace asofdb {

// While a statement has been silent for a second, keeps one line of standard error up to date with
// its time, memory and copied rows, and a bar for the files that it reads. Does nothing unless that
// is a terminal. Thread-safe.
class ProgressLine {
 public:
  ProgressLine(Engine& engine, Activity& activity);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Call before printing anything.
  void erase();

 private:
  void draw();
  std::string describe(const ActivityStatus& status) const;

  Engine& engine_;
  Activity& activity_;
  std::mutex mutex_;
  bool is_drawn_ = false;
  int64_t last_output_ = 0;
  std::optional<PeriodicJob> drawing_;
};

}  // namespace asofdb
