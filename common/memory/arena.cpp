#include "common/memory/arena.h"

#include <algorithm>

#include "common/error.h"

namespace asofdb {

std::byte* Arena::allocate_chunk(size_t size) {
  constexpr size_t smallest_chunk = 1024;
  constexpr size_t largest_chunk = size_t{1} << 20;
  const size_t held = allocated_bytes();
  // No pool watches a batch on its way through a pipeline, so its strings have a bound of their
  // own.
  if (pool_ == nullptr && held + size > 2 * max_value_bytes) {
    throw SqlError(SqlState::OutOfMemory, "out of memory")
        .with_detail("The values of one column take more than 2 GB within one batch of rows.");
  }
  // What is charged lasts, and may be one of hundreds of arenas, so it keeps less in reserve.
  const size_t growth = pool_ == nullptr ? held : held / 8;
  chunks_.emplace_back(std::max(size, std::clamp(growth, smallest_chunk, largest_chunk)), pool_);
  allocated_bytes_ = held + chunks_.back().size();
  used_ = size;
  return chunks_.back().data();
}

StringRef Arena::copy_long(std::string_view text) {
  if (text.size() > max_value_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded, "value of {} bytes exceeds the limit of {}",
                   text.size(), max_value_bytes);
  }
  auto* bytes = reinterpret_cast<char*>(allocate(text.size()));
  std::memcpy(bytes, text.data(), text.size());
  return StringRef({bytes, text.size()});
}

}  // namespace asofdb
