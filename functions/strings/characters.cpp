#include "functions/strings/characters.h"

#include <algorithm>
#include <cstring>

#include "common/error.h"
#include "common/vector/string_ref.h"

namespace asofdb {

size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

size_t bytes_of_characters(std::string_view text, int64_t count) {
  if (count >= std::ssize(text)) return text.size();
  size_t size = 0;
  for (; size < text.size(); ++size) {
    if (!continues_character(text[size]) && count-- <= 0) break;
  }
  return size;
}

size_t find_bytes(std::string_view text, std::string_view wanted, size_t from) {
  // For a short needle, memchr on its first byte beats memmem's set-up.
  constexpr size_t max_short_needle = 16;
  if (wanted.size() <= max_short_needle || from >= text.size()) return text.find(wanted, from);
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

std::string& result_buffer() {
  constexpr size_t max_kept_bytes = 1 << 20;
  thread_local std::string buffer;
  if (buffer.capacity() > max_kept_bytes) std::string().swap(buffer);
  buffer.clear();
  return buffer;
}

void check_result_size(size_t bytes) {
  if (bytes <= max_value_bytes) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "requested length too large")
      .with_detail(fmt::format("A value may have at most {} bytes.", max_value_bytes));
}

}  // namespace asofdb
