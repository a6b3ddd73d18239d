#include "common/error.h"

#include <new>

namespace asofdb {

std::string sql_state_code(SqlState state) {
  std::string code(5, '0');
  auto packed = static_cast<uint64_t>(state);
  for (size_t i = code.size(); i-- > 0; packed >>= 8) code[i] = static_cast<char>(packed & 0xff);
  return code;
}

SqlError SqlError::with_detail(std::string detail) const {
  SqlError error = *this;
  error.detail_ = std::move(detail);
  return error;
}

SqlError SqlError::with_hint(std::string hint) const {
  SqlError error = *this;
  error.hint_ = std::move(hint);
  return error;
}

SqlError SqlError::with_context(std::string context) const {
  SqlError error = *this;
  error.context_ = std::move(context);
  return error;
}

SqlError SqlError::with_routine(std::string routine) const {
  SqlError error = *this;
  error.routine_ = std::move(routine);
  return error;
}

SqlError SqlError::about(ErrorSubject subject) const {
  SqlError error = *this;
  error.subject_ = std::move(subject);
  return error;
}

SqlError SqlError::without_offset() const {
  SqlError error = *this;
  error.offset_ = no_offset;
  return error;
}

SqlError SqlError::at(SourceOffset offset) const {
  SqlError error = *this;
  if (error.offset_ == no_offset) error.offset_ = offset;
  return error;
}

SqlError unsupported(std::string_view feature) {
  return {SqlState::FeatureNotSupported, "{} is not supported", feature};
}

SqlError to_sql_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const SqlError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {SqlState::OutOfMemory, "out of memory"};
  } catch (const std::exception& error) {
    return {SqlState::InternalError, "internal error: {}", error.what()};
  } catch (...) {
    return {SqlState::InternalError, "internal error"};
  }
}

void fail_check(const char* condition, const char* file, int line) {
  throw SqlError(SqlState::InternalError, "internal error: {} at {}:{}", condition, file, line)
      .with_hint("This is a bug in AsofDB. Please report it with the statement.");
}

}  // namespace asofdb
