#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

namespace asofdb {

// Cuts a script into statements as it is read, so that the data of a COPY FROM STDIN may follow its
// statement, as in the output of pg_dump. The parser cannot do this, since that data is no SQL.
class ScriptReader {
 public:
  explicit ScriptReader(std::istream& input) : input_(input) {}

  // Up to and including the next semicolon outside quotes, comments and parentheses, or the rest.
  // Nothing at the end. Throws 58030 if the input cannot be read, 22021 if it is not UTF-8, and
  // 0A000 at one of psql's commands.
  std::optional<std::string> next_statement();
  // The line on which that text starts, from 1.
  size_t statement_line() const { return statement_line_; }

  // More lines of the COPY data that starts on the line after the statement. Empty once a line of
  // "\." or the end of the input has been reached.
  std::string next_copy_data();

 private:
  bool read_line(std::string& line);
  void require_utf8(std::string_view line) const;
  // Both advance `scanned_` in `pending_`. The first returns whether it passed the end of a
  // statement.
  bool scan_code();
  void scan_enclosed();
  void skip_backslash_command();
  void open_dollar_quote();
  void scan_word();

  std::istream& input_;
  std::string pending_;
  size_t scanned_ = 0;
  std::string closer_;  // what ends the quote or comment that the scan is in
  bool has_backslash_escapes_ = false;
  int comment_depth_ = 0;
  int parentheses_ = 0;
  int open_blocks_ = 0;  // BEGIN ATOMIC, and each CASE within that
  bool follows_begin_ = false;
  bool is_copy_over_ = false;
  size_t lines_read_ = 0;
  size_t statement_line_ = 1;
};

// The error, with the line added to its context.
SqlError at_script_line(const SqlError& error, size_t line);

}  // namespace asofdb
