#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "executor/ordered/leading_search.h"
#include "executor/temporal/input_chain.h"
#include "executor/temporal/side.h"
#include "executor/temporal/time_order.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Finding the match of one left row takes about as long as sweeping this many right rows.
constexpr uint64_t scanned_rows_per_probe = 64;

// Finds the right rows that the few left rows of an ASOF join may take, with a probe for each, as
// an index nested loop would. The join then runs on just those rows, and settles everything else.
class ClosestRowSearch {
 public:
  // What the join reads, and how far. All of it must outlive the search.
  struct Inputs {
    const AsofJoin& join;
    const SideColumns& left;
    const SideColumns& right;
    const InputChain& right_input;
    std::span<const Search> searches;
    std::optional<Int128> reach;  // of the tolerance
  };

  // Null unless the right input is a table with an index on some of the keys and then the time, or
  // the join asks for each key's last row by a time that may be NULL, which seeking cannot find.
  static std::unique_ptr<ClosestRowSearch> plan(const Inputs& inputs, QueryContext& query);

  // For the stream that open_side gives for the left input.
  void watch_left_rows(Stream& stream);
  // Once that has been read: the right side likewise. Nothing if there were too many left rows, or
  // the search gave up.
  Task<std::optional<Stream>> open_right_rows();

 private:
  struct KeyOfTable {
    uint32_t column;
    size_t key;  // of the join
  };
  class Watcher;

  ClosestRowSearch(const Inputs& inputs, const Scan& scan, QueryContext& query);
  std::optional<uint32_t> column_of(const Expr& expr) const;
  bool find_order();
  void find_keys();
  void collect_further_conditions();
  LeadingOrder order_for(Search search) const;
  Batch all_left_rows();
  std::vector<RankRange> ranges_for(const Batch& left, Search search, const Ranking& ranking) const;
  std::vector<uint32_t> add_probes(LeadingSearch& search, const Batch& left,
                                   std::span<const RankRange> ranges) const;
  ProbeTest test_for(const Batch& left, std::vector<uint32_t> left_rows) const;

  Inputs inputs_;
  const Scan& scan_;
  OperatorContext work_;
  ScanFilters filters_;
  SideColumns right_;  // of the scan's columns

  uint32_t time_column_ = 0;
  // Set if every time is within reach, and NULL takes one end of the order.
  std::optional<bool> nulls_first_;
  std::vector<KeyOfTable> keys_;
  SearchPath path_;
  // Names for the columns of the left stream, and what else a pair must pass.
  ColumnList left_ids_;
  ExprList pair_conjuncts_;

  std::mutex mutex_;
  std::vector<Batch> left_batches_;
  uint64_t left_row_count_ = 0;
  uint64_t max_left_rows_;
  MemoryCharge left_charge_;
};

}  // namespace asofdb
