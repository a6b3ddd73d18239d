#include "server/cli/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "common/types/datetime/calendar.h"
#include "executor/formats/copy_progress.h"

namespace asofdb {

namespace {

constexpr const char* clear_line = "\r\x1b[K";

bool is_reading_keyboard(const ActivityStatus& status) {
  return status.copy && status.copy->is_from && !status.copy->is_file && isatty(STDIN_FILENO) != 0;
}

// Empty if it is not known how much there is to read.
std::string progress_bar(const CopyProgress& progress) {
  constexpr int64_t width = 12;
  const int64_t total = progress.total_bytes;
  if (total == 0) return {};
  const int64_t percent = std::min<int64_t>(progress.bytes * 100 / total, 100);
  return fmt::format("[{:<{}}] {}% ", std::string(percent * width / 100, '#'), width, percent);
}

}  // namespace

ProgressLine::ProgressLine(Engine& engine, Activity& activity)
    : engine_(engine), activity_(activity) {
  if (isatty(STDERR_FILENO) == 0) return;
  drawing_.emplace(engine.clock(), std::chrono::milliseconds(200), [this] { draw(); });
}

ProgressLine::~ProgressLine() {
  drawing_.reset();
  erase();
}

void ProgressLine::erase() {
  const std::lock_guard lock(mutex_);
  last_output_ = engine_.clock().time_of_day();
  if (std::exchange(is_drawn_, false)) std::fputs(clear_line, stderr);
}

void ProgressLine::draw() {
  const std::lock_guard lock(mutex_);
  const ActivityStatus status = activity_.status();
  const int64_t silence =
      engine_.clock().time_of_day() - std::max(status.query_start, last_output_);
  if (!status.is_active || silence < micros_per_second || is_reading_keyboard(status)) return;
  // A line that wrapped could not be redrawn.
  winsize window{};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  const std::string line = describe(status).substr(0, has_width ? window.ws_col - 1 : SIZE_MAX);
  std::fputs((clear_line + line).c_str(), stderr);
  is_drawn_ = true;
}

std::string ProgressLine::describe(const ActivityStatus& status) const {
  std::string line =
      fmt::format("running for {} s, {} MB in memory",
                  (engine_.clock().time_of_day() - status.query_start) / micros_per_second,
                  engine_.memory().used() >> 20);
  if (const uint64_t spilled = engine_.spill_space().used()) {
    line += fmt::format(", {} MB spilled", spilled >> 20);
  }
  if (status.copy) line += fmt::format(", {} rows copied", status.copy->rows.load());
  const std::shared_ptr<const CopyProgress> reading =
      status.copy && status.copy->is_from ? status.copy : status.file_scan.lock();
  return reading ? progress_bar(*reading) + line : line;
}

}  // namespace asofdb
