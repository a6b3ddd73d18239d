#pragma once

#include <string_view>

namespace asofdb {

// Sends spdlog's default logger to standard error, one line for each message whatever text it
// quotes. It starts with warnings, as text. Call it before other threads start.
void start_logging();
// These two are thread-safe.
void configure_logging(std::string_view level, bool as_json);
void set_log_level(std::string_view level);

}  // namespace asofdb
