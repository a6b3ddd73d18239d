#include "executor/write/checked_writer.h"

namespace asofdb {

Task<void> CheckedWriter::insert(Batch rows) {
  checker_.check(rows);
  if (!recorder_.empty()) co_await recorder_.inserted(rows);
  co_await writer_.insert(std::move(rows));
}

Task<std::vector<RowAddress>> CheckedWriter::insert_unless_taken(Batch rows,
                                                                 std::span<const uint32_t> arbiters,
                                                                 bool locks_holders) {
  checker_.check(rows);
  std::vector<RowAddress> holders =
      co_await writer_.insert_unless_taken(rows, arbiters, locks_holders);
  if (recorder_.empty()) co_return holders;
  std::vector<uint32_t> inserted;
  for (uint32_t row = 0; row < rows.size; ++row) {
    if (holders[row] == no_row_address) inserted.push_back(row);
  }
  co_await recorder_.inserted(rows.take(inserted));
  co_return holders;
}

Task<void> CheckedWriter::update(std::span<const RowAddress> addresses, Batch old_rows,
                                 Batch rows) {
  checker_.check(rows);
  if (!recorder_.empty()) co_await recorder_.updated(std::move(old_rows), rows);
  co_await writer_.update(addresses, std::move(rows));
}

Task<void> CheckedWriter::remove(std::span<const RowAddress> addresses, Batch old_rows) {
  if (!recorder_.empty()) co_await recorder_.deleted(std::move(old_rows));
  co_await writer_.remove(addresses);
}

Task<void> CheckedWriter::move_out(std::span<const RowAddress> addresses, Batch old_rows,
                                   Batch rows) {
  if (!recorder_.empty()) co_await recorder_.moved_out(std::move(old_rows), std::move(rows));
  co_await writer_.remove(addresses);
}

}  // namespace asofdb
