#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "common/sql_state.h"

namespace asofdb {

// A byte offset into the text that the user sent.
using SourceOffset = int32_t;
constexpr SourceOffset no_offset = -1;

// The objects that an error is about, from which a program can tell which rule its data broke.
struct ErrorSubject {
  std::string schema;
  std::string table;
  std::string column;
  std::string constraint;
  std::string data_type;
};

// An error or notice for the user. The message is one lower-case line with no period; the detail
// (facts) and the hint (advice) are sentences.
class SqlError : public std::exception {
 public:
  SqlError(SqlState state, std::string message) : state_(state), message_(std::move(message)) {}

  template <typename First, typename... Rest>
  SqlError(SqlState state, fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : SqlError(state, fmt::vformat(format, fmt::make_format_args(first, rest...))) {}

  SqlError with_detail(std::string detail) const;
  SqlError with_hint(std::string hint) const;
  // Where the work stood, such as the line and column of a COPY.
  SqlError with_context(std::string context) const;
  // The protocol's routine field, which some drivers act on.
  SqlError with_routine(std::string routine) const;
  SqlError about(ErrorSubject subject) const;
  // Keeps an offset that is already set, since the innermost one is the most exact.
  SqlError at(SourceOffset offset) const;
  // For an error in some other text than the one that the user sent.
  SqlError without_offset() const;

  const char* what() const noexcept override { return message_.c_str(); }
  SqlState state() const { return state_; }
  const std::string& message() const { return message_; }
  const std::string& detail() const { return detail_; }
  const std::string& hint() const { return hint_; }
  const std::string& context() const { return context_; }
  const std::string& routine() const { return routine_; }
  const ErrorSubject& subject() const { return subject_; }
  SourceOffset offset() const { return offset_; }

 private:
  SqlState state_;
  std::string message_;
  std::string detail_;
  std::string hint_;
  std::string context_;
  std::string routine_;
  ErrorSubject subject_;
  SourceOffset offset_ = no_offset;
};

// 0A000 "<feature> is not supported".
SqlError unsupported(std::string_view feature);

// Any exception as the user should see it: bad_alloc is 53200 and a foreign one is XX000.
SqlError to_sql_error(const std::exception_ptr& exception);

[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace asofdb

// For our own bugs, in every build. Fails the statement with XX000 and leaves the server serving.
#define ASOFDB_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::asofdb::fail_check(#condition, __FILE_NAME__, __LINE__))
#define ASOFDB_UNREACHABLE() ::asofdb::fail_check("unreachable", __FILE_NAME__, __LINE__)
