#pragma once

#include <span>
#include <vector>

#include "executor/references/key_recorder.h"
#include "executor/write/row_checker.h"
#include "executor/write/row_writer.h"
#include "transaction/write/table_writer.h"

namespace asofdb {

// A TableWriter with the rest of a Modify node's constraints: it checks new rows, and records the
// keys that foreign keys watch.
class CheckedWriter final : public RowWriter {
 public:
  CheckedWriter(const Modify& node, TableWriter& writer, QueryContext& query)
      : writer_(writer), checker_(node, query.functions), recorder_(node, query) {}

  TableWriter& table() const { return writer_; }

  Task<void> insert(Batch rows) override;
  Task<std::vector<RowAddress>> insert_unless_taken(Batch rows, std::span<const uint32_t> arbiters,
                                                    bool locks_holders) override;
  Task<void> update(std::span<const RowAddress> addresses, Batch old_rows, Batch rows) override;
  Task<void> remove(std::span<const RowAddress> addresses, Batch old_rows) override;
  // Removes rows whose new versions go to other partitions.
  Task<void> move_out(std::span<const RowAddress> addresses, Batch old_rows, Batch rows);

  bool has_touched(RowAddress row) override { return writer_.has_touched(row); }
  Task<void> recognize_upserted(std::span<RowAddress> rows) override {
    return writer_.recognize_upserted(rows);
  }
  Task<Batch> fetch(std::span<const RowAddress> rows) override { return writer_.fetch(rows); }

 private:
  TableWriter& writer_;
  RowChecker checker_;
  KeyRecorder recorder_;
};

}  // namespace asofdb
