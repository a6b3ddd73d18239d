#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_version.h"

namespace asofdb {

// The one way to a table's blocks. It yields, in order, the segments of one run that have a live
// row and whose statistics do not rule out its tests. It visits only the nodes and parts that may
// hold such a segment, and reads a footer only when it gets there. Not thread-safe.
class TableCursor {
 public:
  // The versions are read one after another, and must outlive it.
  TableCursor(std::span<const TableVersion> versions, Run run, ColumnTests tests);

  Task<std::optional<Segment>> next();
  Task<std::vector<Segment>> all();

 private:
  // Null at the end.
  const MarkedPart* next_part();

  std::span<const TableVersion> versions_;
  Run run_;
  ColumnTests tests_;
  const TableVersion* version_ = nullptr;
  // From the root down, each with its next child or entry.
  std::vector<std::pair<const PartTree::Node*, size_t>> path_;
  const MarkedPart* part_ = nullptr;
  FooterPtr footer_;
  uint32_t block_ = 0;
};

// Whether it has a live row, and its statistics do not rule out the tests.
bool may_match(const Segment& segment, std::span<const ColumnTest> tests);
// The live rows that pass the tests. See StoredPart for the pool.
Task<std::vector<uint32_t>> matching_rows(const Segment& segment, std::span<const ColumnTest> tests,
                                          MemoryPool* own_memory = nullptr);
// The same among a few rows, from which it drops the others.
Task<void> keep_matching(const Segment& segment, std::span<const ColumnTest> tests,
                         std::vector<uint32_t>& rows);

}  // namespace asofdb
