#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "storage/table/table_cursor.h"

namespace asofdb {

// Yields the segments that a TableCursor would, but of all runs, and nearest first from some time
// on or back. It opens only the nodes and parts whose spans reach the times asked for, so a jump
// takes logarithmic time. Not thread-safe.
class TimeCursor {
 public:
  // From the column's comparable integers. It must keep their order.
  using ToTime = std::function<int64_t(int64_t)>;

  // The versions must outlive it. It starts at the earliest time, or the latest.
  TimeCursor(std::span<const TableVersion> versions, ColumnTests tests, uint32_t column,
             bool is_forward, ToTime to_time);

  // Only in the cursor's direction. Segments that it has yielded will come again.
  void move_to(int64_t time);
  // Another segment that may have a time between the cursor's and `limit`, both included.
  Task<std::optional<Segment>> next(int64_t limit);

 private:
  struct Item {
    const TableVersion* version;
    std::variant<const PartTree::Node*, const Part*, Segment> rows;
    ComparableSpan bounds;
    ValueSpans spans;
    // The nearest time that the item may contain, seen from the cursor's position when this was
    // set.
    int64_t nearest = 0;
  };

  bool is_before(int64_t a, int64_t b) const { return is_forward_ ? a < b : a > b; }
  auto heap_order() const {
    return [this](const Item& a, const Item& b) { return is_before(b.nearest, a.nearest); };
  }
  bool find_nearest(Item& item) const;
  void push(Item item);
  void add(Item item, const ColumnStats& stats, uint64_t row_count);
  void add_node(const TableVersion& version, const PartTree::Node& node);
  void open_node(const TableVersion& version, const PartTree::Node& node);
  Task<void> open_part(const TableVersion& version, const Part& part);

  ColumnTests tests_;
  uint32_t column_;
  bool is_forward_;
  ToTime to_time_;
  int64_t time_;
  std::vector<Item> heap_;
  std::vector<Item> yielded_;
};

}  // namespace asofdb
