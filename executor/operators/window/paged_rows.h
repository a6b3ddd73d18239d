#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "executor/operators/window/window_rows.h"
#include "executor/rows/key_changes.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// The rows at some consecutive places of PagedRows.
struct RowPage {
  uint32_t number = 0;
  uint32_t first = 0;
  SortedBatch rows;
  // Where peer groups start: the last group before this page, its own, and the first after it.
  PodArray<uint32_t> group_starts;
  uint32_t groups_before = 0;

  uint32_t end() const { return first + rows.size(); }
};

// The rows of one window partition on disk, in pages that can be found by place, by peer group or
// by their first keys. Only a directory and the pages last used are in memory. After `finish` it is
// thread-safe. Look-ups are fast if their places mostly ascend.
class PagedRows {
 public:
  // Is told of a page, and of a run [begin, end) of the look-ups that fall on it.
  using Visit = std::function<void(const RowPage& page, uint32_t begin, uint32_t end)>;

  // Peer groups are found only if `peer_keys` is given. `first_rows` has the `searched` columns.
  PagedRows(std::vector<Type> types, std::optional<Positions> peer_keys, Positions searched,
            OperatorContext context);

  // Adds places [begin, end) of `rows`. Throws 54000 for more rows than 32 bits can number.
  Task<void> append(const SortedBatch& rows, uint32_t begin, uint32_t end);
  Task<void> finish();

  uint32_t size() const { return firsts_.back(); }
  uint32_t page_count() const { return entries_.size(); }
  // The page after the last starts at `size`.
  uint32_t first_of(uint32_t page) const { return firsts_[page]; }
  // `guess` is any page.
  uint32_t page_of(uint32_t place, uint32_t guess) const;
  // The first row of each page.
  const SortedBatch& first_rows() const { return first_rows_; }

  Task<std::shared_ptr<const RowPage>> load(uint32_t page) const;
  // `pages` has a page for each look-up, or `null_row` for one to skip.
  Task<void> visit(Rows pages, Visit visitor) const;

  // Of all the page's places. It refers to the page.
  PlaceContext context_of(const RowPage& page) const;
  // NULL wherever the place is `null_row`.
  Task<Vector> gather(uint32_t position, Rows places) const;
  // Writes the first place of each peer group. They are numbered from 1, and numbers before or past
  // them give the ends of the rows.
  Task<void> find_group_starts(std::span<const int64_t> groups, uint32_t* starts) const;

 private:
  struct Entry {
    SpillExtent extent;
    uint32_t groups_before;
    uint32_t last_start_before;
    // The first start of a group in this page, or after `finish` in this or any later one.
    uint32_t first_start;
  };

  uint32_t rows_per_page(const SortedBatch& rows) const;
  void add_entry(std::vector<Batch>& page);
  std::shared_ptr<const RowPage> find_cached(uint32_t page) const;

  const std::vector<Type> types_;
  const Positions searched_;
  const OperatorContext context_;
  SpillFile file_;
  std::optional<RunFinder> peer_changes_;
  uint32_t group_count_ = 0;
  uint32_t last_start_ = 0;
  PodArray<Entry> entries_;
  PodArray<uint32_t> firsts_;
  BatchList first_rows_so_far_;
  SortedBatch first_rows_;
  mutable std::mutex mutex_;
  mutable std::deque<std::shared_ptr<const RowPage>> cache_;  // the last used first
};

}  // namespace asofdb
