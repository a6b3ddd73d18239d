#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_version.h"

namespace asofdb {

struct IndexLookup;

// The statistics of a growing chunk are worked out again after each commit. A search by key, for
// which the chunk has a hash table, does better to leave them alone.
enum class TailPruning : uint8_t { On, Off };

// Yields, in order, the parts of one run whose statistics do not rule out its tests. It visits only
// the nodes that may hold such a part. Not thread-safe.
class PartCursor {
 public:
  // The versions are read one after another, and must outlive it.
  PartCursor(std::span<const TableVersion> versions, Run run, ColumnTests tests,
             TailPruning tail_pruning);

  // Null at the end.
  const MarkedPart* next();
  // That of the last part.
  const TableVersion& version() const { return *version_; }
  const ColumnTests& tests() const { return tests_; }

 private:
  std::span<const TableVersion> versions_;
  Run run_;
  ColumnTests tests_;
  TailPruning tail_pruning_;
  const TableVersion* version_ = nullptr;
  // From the root down, each with its next child or entry.
  std::vector<std::pair<const PartTree::Node*, size_t>> path_;
};

// Of all runs.
std::vector<const MarkedPart*> parts_that_may_match(std::span<const TableVersion> versions,
                                                    const ColumnTests& tests,
                                                    TailPruning tail_pruning);

// The one way to a table's blocks. It yields, in order, the segments of one run that have a live
// row and whose statistics do not rule out its tests, and reads a footer only when it gets there.
// With a look-up, it yields only those in which the index finds rows, and names those rows as their
// candidates, unless a part has no index or too many matches. Not thread-safe.
class TableCursor {
 public:
  // The versions are read one after another. They and the look-up must outlive it.
  TableCursor(std::span<const TableVersion> versions, Run run, ColumnTests tests,
              IndexLookup* lookup = nullptr);

  Task<std::optional<Segment>> next();
  Task<std::vector<Segment>> all();

 private:
  std::optional<Segment> next_in_part();
  std::optional<Segment> next_with_candidates();

  PartCursor parts_;
  IndexLookup* lookup_;
  const MarkedPart* part_ = nullptr;
  FooterPtr footer_;
  uint32_t block_ = 0;
  // What the index found in the part, and how much of that has been yielded.
  std::optional<std::vector<uint32_t>> positions_;
  size_t used_positions_ = 0;
};

// Whether it has a live row, and its statistics do not rule out the tests.
bool may_match(const Segment& segment, std::span<const ColumnTest> tests);
// The live rows that pass the tests, among its candidates if it has any. See StoredPart for the
// pool.
Task<std::vector<uint32_t>> matching_rows(const Segment& segment, std::span<const ColumnTest> tests,
                                          MemoryPool* own_memory = nullptr);
// The same among a few rows, from which it drops the others.
Task<void> keep_matching(const Segment& segment, std::span<const ColumnTest> tests,
                         std::vector<uint32_t>& rows);

}  // namespace asofdb
