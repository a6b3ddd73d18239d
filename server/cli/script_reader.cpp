#include "server/cli/script_reader.h"

#include <utility>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/text_form.h"

namespace asofdb {

namespace {

bool is_name_character(char c) {
  return ascii::is_alphanumeric(c) || c == '_' || (c & 0x80) != 0;
}

}  // namespace

SqlError at_script_line(const SqlError& error, size_t line) {
  const std::string place = fmt::format("line {} of the script", line);
  return error.with_context(error.context().empty() ? place : error.context() + "\n" + place);
}

bool ScriptReader::read_line(std::string& line) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (!std::getline(input_, line)) {
    if (input_.bad()) throw SqlError(SqlState::IoError, "could not read the script");
    return false;
  }
  if (lines_read_++ == 0 && line.starts_with(byte_order_mark))
    line.erase(0, byte_order_mark.size());
  if (!input_.eof()) line += '\n';
  return true;
}

void ScriptReader::require_utf8(std::string_view line) const {
  try {
    check_utf8(line);
  } catch (const SqlError& error) {
    throw at_script_line(error.with_hint("Save the script as UTF-8."), lines_read_);
  }
}

std::optional<std::string> ScriptReader::next_statement() {
  is_copy_over_ = false;
  statement_line_ = lines_read_;
  std::string line;
  while (true) {
    if (scanned_ < pending_.size()) {
      if (!closer_.empty()) {
        scan_enclosed();
      } else if (scan_code()) {
        break;
      }
      continue;
    }
    if (ascii::trimmed(pending_).empty()) {
      pending_.clear();
      scanned_ = 0;
      statement_line_ = lines_read_ + 1;
    }
    if (!read_line(line)) break;
    require_utf8(line);
    pending_ += line;
  }
  if (pending_.empty()) return std::nullopt;
  std::string statement = pending_.substr(0, scanned_);
  pending_.erase(0, std::exchange(scanned_, 0));
  return statement;
}

bool ScriptReader::scan_code() {
  const std::string_view rest = std::string_view(pending_).substr(scanned_);
  if (rest.starts_with("--") || rest.starts_with("/*")) {
    closer_ = rest[0] == '-' ? "\n" : "*/";
    comment_depth_ = rest[0] == '-' ? 0 : 1;
    scanned_ += 2;
  } else if (rest.starts_with("E'") || rest.starts_with("e'")) {
    closer_ = "'";
    has_backslash_escapes_ = true;
    scanned_ += 2;
  } else if (is_name_character(rest[0])) {
    scan_word();
  } else if (rest[0] == '$') {
    open_dollar_quote();
  } else if (rest[0] == '\\') {
    skip_backslash_command();
  } else {
    ++scanned_;
    if (rest[0] == '\'' || rest[0] == '"') closer_ = rest[0];
    if (rest[0] == '(') ++parentheses_;
    if (rest[0] == ')' && parentheses_ > 0) --parentheses_;
    follows_begin_ = follows_begin_ && ascii::is_space(rest[0]);
    return rest[0] == ';' && parentheses_ == 0 && open_blocks_ == 0;
  }
  return false;
}

void ScriptReader::scan_word() {
  const size_t start = scanned_;
  while (is_name_character(pending_[scanned_]) || pending_[scanned_] == '$') ++scanned_;
  const auto is = [&](std::string_view word) {
    return parentheses_ == 0 &&
           ascii::equal_ignoring_case(std::string_view(pending_).substr(start, scanned_ - start),
                                      word);
  };
  if (open_blocks_ > 0 ? is("case") : follows_begin_ && is("atomic")) ++open_blocks_;
  if (open_blocks_ > 0 && is("end")) --open_blocks_;
  follows_begin_ = is("begin");
}

void ScriptReader::skip_backslash_command() {
  const std::string_view rest = std::string_view(pending_).substr(scanned_);
  const std::string_view name = rest.substr(0, rest.find_first_of(" \t\r\n"));
  // pg_dump brackets its output with these two, which only turn psql's other commands off and on.
  if (name != "\\restrict" && name != "\\unrestrict") {
    throw at_script_line(unsupported(fmt::format("psql's command {}", name)), lines_read_);
  }
  pending_.erase(scanned_, rest.find('\n'));
}

void ScriptReader::open_dollar_quote() {
  const size_t start = scanned_++;
  if (ascii::is_digit(pending_[scanned_])) return;  // a parameter
  while (is_name_character(pending_[scanned_])) ++scanned_;
  if (pending_[scanned_] == '$') closer_ = pending_.substr(start, ++scanned_ - start);
}

void ScriptReader::scan_enclosed() {
  const std::string_view rest = std::string_view(pending_).substr(scanned_);
  if (has_backslash_escapes_ && rest.size() > 1 && (rest[0] == '\\' || rest.starts_with("''"))) {
    scanned_ += 2;
  } else if (comment_depth_ > 0 && rest.starts_with("/*")) {
    ++comment_depth_;
    scanned_ += 2;
  } else if (rest.starts_with(closer_)) {
    scanned_ += closer_.size();
    if (comment_depth_ > 0 && --comment_depth_ > 0) return;
    closer_.clear();
    has_backslash_escapes_ = false;
  } else {
    ++scanned_;
  }
}

std::string ScriptReader::next_copy_data() {
  constexpr size_t piece_bytes = 256 << 10;
  std::string data;
  std::string line;
  while (!is_copy_over_ && data.size() < piece_bytes) {
    is_copy_over_ = !read_line(line) || line == "\\.\n" || line == "\\.\r\n" || line == "\\.";
    if (!is_copy_over_) data += line;
  }
  return data;
}

}  // namespace asofdb
