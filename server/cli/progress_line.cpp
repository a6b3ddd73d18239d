#include "server/cli/progress_line.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "common/types/datetime/calendar.h"

namespace asofdb {

namespace {

constexpr const char* clear_line = "\r\x1b[K";

bool is_reading_keyboard(const ActivityStatus& status) {
  return status.copy && status.copy->is_from && !status.copy->is_file && isatty(STDIN_FILENO) != 0;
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
  std::fputs((clear_line + describe(status)).c_str(), stderr);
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
  return line;
}

}  // namespace asofdb
