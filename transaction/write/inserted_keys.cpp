#include "transaction/write/inserted_keys.h"

#include <utility>

namespace asofdb {

Task<void> InsertedKeys::note_rows(const Batch& rows) {
  row_count_ += rows.size;
  if (byte_count_ <= limits_.block_bytes) byte_count_ += rows.byte_size();
  if (row_count_ <= limits_.block_rows && byte_count_ <= limits_.block_bytes) {
    few_rows_.push_back(rows);
  } else {
    few_rows_.clear();
  }
  return check_noted_parts();
}

Task<void> InsertedKeys::note_part(PartPtr part) {
  co_await keys_.check_within(part);
  const std::lock_guard lock(mutex_);
  unchecked_.push_back(std::move(part));
}

Task<void> InsertedKeys::check_noted_parts() {
  const auto take_unchecked = [this] {
    const std::lock_guard lock(mutex_);
    return std::exchange(unchecked_, {});
  };
  for (const PartPtr& part : take_unchecked()) {
    co_await keys_.check_against_others(part);
    checked_rows_ += part->row_count();
  }
}

Task<void> InsertedKeys::finish() {
  co_await check_noted_parts();
  if (checked_rows_ > 0) few_rows_.clear();
  for (const Batch& rows : few_rows_) {
    co_await keys_.add(rows);
    checked_rows_ += rows.size;
  }
  ASOFDB_CHECK(checked_rows_ == row_count_);
}

}  // namespace asofdb
