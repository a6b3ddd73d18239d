#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "executor/ordered/found_rows.h"
#include "executor/ordered/leaders.h"
#include "executor/ordered/search_path.h"
#include "executor/scan/row_selector.h"
#include "storage/table/key_search.h"

// Finds the first rows of each group of a table, in the order of one column, without reading the
// rest. It takes the parts best first, walks the index of each that has one, reads the blocks of
// the others best first too, and stops when nothing that is left can beat what it has.
//
// It runs on one thread, and may turn out not to pay: rows are in no order, or a filter rejects
// nearly all. So it gives up once it has spent a small part of what a parallel scan would take.
namespace asofdb {

class BlockWalk;

// A row that a probe may want.
struct RankedRow {
  Rank rank;
  uint32_t probe;
  uint32_t row;
  uint32_t stretch = 0;  // of an IndexWalk
};

// Drops those rows of the segment that are no match for their probes, and keeps the others' order.
using ProbeTest = std::function<Task<void>(const Segment&, std::vector<RankedRow>&)>;

// A longer list of keys costs more to make and test than the rows that it saves.
constexpr size_t max_tested_keys = 1024;

// What a search spends, in about nanoseconds.
namespace search_cost {
constexpr int64_t tested_row = 1;
constexpr int64_t ranked_row = 6;
constexpr int64_t offered_row = 16;
constexpr int64_t index_entry = 64;
constexpr int64_t index_seek = 128;
}  // namespace search_cost

// What the walks of indexes and of blocks share. Not thread-safe.
struct LeadingSearch {
  // The filters and the order must outlive it.
  LeadingSearch(const Scan& scan, const ScanFilters& filters, const LeadingOrder& order,
                uint32_t count, SearchPath path, OperatorContext work);

  // For the group whose keys have the comparable values at this row.
  uint32_t add_probe(std::span<const Vector> keys, uint32_t row, RankRange ranks);
  // Only where `discovers_groups` does it add one, and otherwise it may return `null_row`.
  uint32_t probe_for(std::string_view start);
  // For rows that pass the scan's filters. It drops those that fail the probe test.
  Task<void> offer(const Segment& segment, std::vector<RankedRow>& rows);

  // For EXPLAIN ANALYZE.
  void note_read(const Segment& segment);

  // Forgets the probes that want no row from this rank on, and returns the last that any wants.
  Rank last_wanted_from(Rank first);
  bool has_given_up() const { return budget < 0; }

  // Adds the leading rows, and some others perhaps, unless it gives up. A look-up, which may be
  // null, finds the rows that may pass the filters.
  Task<bool> run(FoundRows& found, IndexLookup* lookup);

  const Scan& scan;
  const ScanFilters& filters;
  const LeadingOrder& order;
  const SearchPath path;
  const OperatorContext work;
  const std::shared_ptr<const TableSnapshot> table;
  const Ranking ranking;
  // Those that the filters let pass.
  RankRange ranks = all_ranks;
  Leaders leaders;
  std::vector<uint32_t> open_probes;
  RowSelector selector;
  int64_t budget;
  const IndexSpec* used_index = nullptr;

  // Whoever adds the probes sets these. The groups are those of the probes, unless it
  // `discovers_groups`.
  bool discovers_groups = false;
  // The probes are the values that the path lists.
  bool are_probes_listed = false;
  // Every row that passes the filters is for the first.
  bool is_one_probe = false;
  // Otherwise two probes of one group and range may differ in the rows that they pass.
  bool shares_probes = true;
  ProbeTest probe_test;
  // If not empty, the value of the first key for each probe.
  std::vector<Value> first_keys;

 private:
  Task<bool> look_up_in(const MarkedPart& part, const TableVersion& version, IndexLookup& lookup,
                        BlockWalk& blocks);

  std::string spelled_;
  std::set<RowAddress> blocks_read_;
  FoundRows* found_ = nullptr;
};

}  // namespace asofdb
