#include "transaction/write/inserted_keys.h"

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
  unchecked_.emplace(part->first_id(), part);
}

// In written order, so that loads of the same rows meet at their first key and not in a deadlock.
PartPtr InsertedKeys::take_next_part() {
  const std::lock_guard lock(mutex_);
  if (unchecked_.empty()) return nullptr;
  const auto next = unchecked_.extract(keys_.first_row_id() + checked_rows_);
  return next ? next.mapped() : nullptr;
}

Task<void> InsertedKeys::check_noted_parts() {
  while (const PartPtr part = take_next_part()) {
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
