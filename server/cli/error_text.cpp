#include "server/cli/error_text.h"

#include <utf8proc.h>

#include <algorithm>

#include "protocol/server_messages.h"
#include "server/settings/setting_text.h"

namespace asofdb {

namespace {

// Part of the line that holds the offset, and a caret under that place.
std::string excerpt_with_caret(std::string_view sql, size_t offset, size_t first_line) {
  constexpr size_t reach = 60;
  const std::string_view before = sql.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;
  const size_t near = whole_characters(before, std::max(before.size(), reach) - reach).size();
  const size_t start = std::max(line_start, near);
  const std::string label =
      fmt::format("LINE {}: {}", first_line + std::count(before.begin(), before.end(), '\n'),
                  start > line_start ? "..." : "");
  std::string line(whole_characters(sql.substr(start, sql.find('\n', start) - start), 2 * reach));
  std::replace(line.begin(), line.end(), '\t', ' ');
  const size_t column =
      label.size() + display_width(std::string_view(line).substr(0, before.size() - start));
  return fmt::format("{}{}\n{}^\n", label, line, std::string(column, ' '));
}

}  // namespace

void print_report(Severity severity, const SqlError& error, std::string_view sql,
                  size_t first_line) {
  std::string text = fmt::format("{}:  {}", severity_name(severity), error.message());
  if (severity == Severity::Error)
    text += fmt::format(" (SQLSTATE {})", sql_state_code(error.state()));
  text += '\n';
  if (error.offset() != no_offset && !sql.empty()) {
    text += excerpt_with_caret(sql, error.offset(), first_line);
  }
  if (!error.detail().empty()) text += fmt::format("DETAIL:  {}\n", error.detail());
  if (!error.hint().empty()) text += fmt::format("HINT:  {}\n", error.hint());
  if (!error.context().empty()) text += fmt::format("CONTEXT:  {}\n", error.context());
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    width += bytes > 0 ? utf8proc_charwidth(character) : 1;
    text.remove_prefix(std::max<utf8proc_ssize_t>(bytes, 1));
  }
  return width;
}

}  // namespace asofdb
