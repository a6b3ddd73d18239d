#include "server/cli/progress_line.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "server/engine/clock.h"

namespace asofdb {

namespace {

constexpr const char* clear_line = "\r\x1b[K";

bool is_reading_keyboard(const ActivityStatus& status) {
  return status.copy && status.copy->is_from && !status.copy->is_file && isatty(STDIN_FILENO) != 0;
}

}  // namespace

ProgressLine::ProgressLine(Engine& engine, Activity& activity)
    : engine_(engine), activity_(activity) {
  if (isatty(STDERR_FILENO) != 0) thread_ = std::thread([this] { draw_until_stopped(); });
}

ProgressLine::~ProgressLine() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stopping_.notify_one();
  thread_.join();
  erase();
}

void ProgressLine::erase() {
  const std::lock_guard lock(mutex_);
  last_output_ = wall_clock_now();
  if (std::exchange(is_drawn_, false)) std::fputs(clear_line, stderr);
}

void ProgressLine::draw_until_stopped() {
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, std::chrono::milliseconds(200), [&] { return is_stopping_; })) {
    const ActivityStatus status = activity_.status();
    const int64_t silence = wall_clock_now() - std::max(status.query_start, last_output_);
    if (!status.is_active || silence < micros_per_second || is_reading_keyboard(status)) continue;
    std::fputs((clear_line + describe(status)).c_str(), stderr);
    is_drawn_ = true;
  }
}

std::string ProgressLine::describe(const ActivityStatus& status) const {
  std::string line = fmt::format("running for {} s, {} MB in memory",
                                 (wall_clock_now() - status.query_start) / micros_per_second,
                                 engine_.memory().used() >> 20);
  if (const uint64_t spilled = engine_.spill_space().used()) {
    line += fmt::format(", {} MB spilled", spilled >> 20);
  }
  if (status.copy) line += fmt::format(", {} rows copied", status.copy->rows.load());
  return line;
}

}  // namespace asofdb
