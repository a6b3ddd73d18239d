#include "server/config/logging.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <utf8proc.h>

#include <algorithm>
#include <string>

namespace asofdb {

namespace {

// Those that could end a line, drive a terminal or reorder the text around them.
bool is_control_character(utf8proc_int32_t character) {
  const utf8proc_category_t category = utf8proc_category(character);
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP ||
         (category == UTF8PROC_CATEGORY_CF && character <= 0xFFFF);
}

// With JSON's escapes. A byte that is not UTF-8 becomes U+FFFD.
std::string escape_for_log(std::string_view text, bool escapes_quotes) {
  constexpr std::string_view lettered = "\\\n\r\t\"";
  constexpr std::string_view letters = "\\nrt\"";
  std::string escaped;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    const size_t letter = lettered.find(text[0]);
    if (letter != std::string_view::npos && (escapes_quotes || text[0] != '"')) {
      escaped += {'\\', letters[letter]};
    } else if (bytes < 0 || is_control_character(character)) {
      escaped += fmt::format("\\u{:04x}", bytes < 0 ? 0xFFFD : character);
    } else {
      escaped += text.substr(0, bytes);
    }
    text.remove_prefix(std::max<utf8proc_ssize_t>(bytes, 1));
  }
  return escaped;
}

class EscapedMessage final : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedMessage(bool as_json) : as_json_(as_json) {}

  void format(const spdlog::details::log_msg& message, const std::tm&,
              spdlog::memory_buf_t& out) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    const std::string escaped = escape_for_log(text, as_json_);
    out.append(escaped.data(), escaped.data() + escaped.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(as_json_);
  }

 private:
  bool as_json_;
};

}  // namespace

void start_logging() {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "asofdb", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  configure_logging("warning", false);
}

void configure_logging(std::string_view level, bool as_json) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', as_json)
      .set_pattern(as_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%*"})"
                           : "%Y-%m-%dT%H:%M:%S.%eZ %l: %*");
  spdlog::set_formatter(std::move(formatter));
  set_log_level(level);
}

void set_log_level(std::string_view level) {
  spdlog::set_level(spdlog::level::from_str(std::string(level)));
}

}  // namespace asofdb
