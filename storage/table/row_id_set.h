#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace asofdb {

// A row's id is given at commit, ascends along its table and never changes. Until then a row has
// an id from `first_uncommitted_row_id` on, which only its own transaction knows.
using RowId = uint64_t;
constexpr RowId first_uncommitted_row_id = RowId{1} << 62;
constexpr RowId no_row_id = std::numeric_limits<RowId>::max();

// Row ids as runs of consecutive ones, at a few bytes a run.
class RowIdSet {
 public:
  // Walks the runs in ascending order. The set must outlive it.
  class Cursor {
   public:
    explicit Cursor(const RowIdSet& set);

    bool done() const { return first_ == end_; }
    // What is left of the current run.
    RowId first() const { return first_; }
    uint64_t count() const { return end_ - first_; }
    // How many of the set's ids are below `first`.
    uint64_t position() const { return position_; }

    void next_run();
    // Moves to the least id that is at least `id`, and at position `position`.
    void skip_to(RowId id);
    void skip_to_position(uint64_t position);

   private:
    const RowIdSet* set_;
    std::string_view unread_;
    RowId first_;
    RowId end_;
    uint64_t position_ = 0;
  };

  static RowIdSet range(RowId first, uint64_t count);
  static RowIdSet unite(const RowIdSet& a, const RowIdSet& b);

  // `first` must be above every id so far.
  void add(RowId first, uint64_t count = 1);
  // With `offset` added to each id, modulo 2^64.
  RowIdSet shifted(uint64_t offset) const;

  bool empty() const { return size_ == 0; }
  uint64_t size() const { return size_; }
  RowId first() const { return first_; }
  // One past the greatest.
  RowId end() const { return first_ + span_; }
  size_t byte_size() const { return runs_.size(); }

  // Varints: for each run, its distance from the end of the one before and its length.
  std::string serialize() const;
  // Throws XX001.
  static RowIdSet deserialize(std::string_view bytes);

 private:
  RowId first_ = 0;
  uint64_t span_ = 0;
  uint64_t size_ = 0;
  // For each run but the last, its length and the gap after it.
  std::string runs_;
  uint64_t last_run_length_ = 0;
};

}  // namespace asofdb
