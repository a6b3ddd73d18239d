#pragma once

#include <span>

#include "executor/temporal/range_shape.h"

namespace asofdb {

// The piece of the right rows that lie in no window.
constexpr uint32_t no_piece = 0;

// The edges of one key's windows cut its time into *pieces*. So each right row lies in one piece,
// and each window is a *frame* of consecutive pieces. Pieces are numbered by key and then by time,
// and frames by key and then by their start.
//
//   windows   [------a------]     [--c--]
//                   [---b-------]
//   pieces    |  1  |   2   | 3 |4|  5  |        a = 1..2, b = 2..3, c = 5
//
// A sweep then passes the edges in time order, and knows each key's current piece. One for each
// worker.
class WindowPieces {
 public:
  explicit WindowPieces(MemoryPool& memory);

  // Cuts the run's windows into pieces, and starts a sweep at the beginning of time. Every key is
  // below `key_count`. Only the run's payload stays valid.
  void cut(LeftRun& run, KeyId key_count);

  // Above every piece.
  uint32_t piece_count() const { return edge_times_.size() + 1; }
  // The last frame has no pieces, and stands for all the windows that can hold no row.
  Rows frame_begins() const { return frame_begins_; }
  Rows frame_ends() const { return frame_ends_; }
  Rows frame_of_row() const { return frame_of_row_; }

  bool has_window_in(OrdinalRange times) const;
  // Passes the edges that precede a row at this time.
  void advance_to(Ordinal time);
  // Otherwise every key stays in its piece up to this time.
  bool has_edge_until(Ordinal time) const {
    return next_edge_ < reachable_edges_ && edge_times_[next_edge_] <= time;
  }
  // These give each row or key its piece. Every key is below `key_count`.
  void find_current(std::span<const KeyId> keys, KeyId key_count, PodArray<uint32_t>& pieces);
  // For rows that are readied for a sweep. It advances to the last.
  void sweep(const SliceRows& rows, KeyId key_count, PodArray<uint32_t>& pieces);

 private:
  // The starts or the ends of the windows, in time order.
  struct Edges {
    explicit Edges(MemoryPool& memory) : times(&memory), windows(&memory), places(&memory) {}

    PodArray<Ordinal> times;
    PodArray<uint32_t> windows;  // empty if they are in the windows' own order
    PodArray<uint32_t> places;   // among all edges
  };

  struct KeyCursor {
    uint32_t piece;
    uint32_t open_windows;
  };

  void drop_empty(LeftRun& run);
  void sort(PodArray<Ordinal>& times, Edges& edges);
  void merge_edges(std::span<const KeyId> keys);
  void number_pieces(std::span<const KeyId> keys);
  void list_frames(uint32_t row_count);
  size_t end_of_edges_until(Ordinal time) const;
  void admit_keys(KeyId key_count);

  TimeSorter sorter_;
  PodArray<uint32_t> row_of_window_;  // empty if no window was dropped
  Edges starts_;
  Edges ends_;

  // Edges by time. An edge's piece has the rows at its time and after.
  PodArray<Ordinal> edge_times_;
  PodArray<KeyId> edge_keys_;
  PodArray<uint32_t> edge_pieces_;
  PodArray<uint32_t> edge_open_windows_;
  size_t reachable_edges_ = 0;  // the rest end windows that include the latest time
  size_t next_edge_ = 0;

  PodArray<uint32_t> frame_begins_;
  PodArray<uint32_t> frame_ends_;
  PodArray<uint32_t> frame_of_row_;

  // By key. Only those of `used_keys_` are not zero.
  PodArray<KeyCursor> cursors_;
  PodArray<uint32_t> current_;
  PodArray<KeyId> used_keys_;
  PodArray<uint32_t> scratch_;
};

}  // namespace asofdb
