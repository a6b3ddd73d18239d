#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/async/cancellation.h"
#include "common/memory/buffer.h"
#include "storage/encoding/column_data.h"

namespace asofdb {

// A dense number for one combination of a time join's equality keys.
using KeyId = uint32_t;

// Rows that can match nothing have these ids. No left row reads what right rows write under theirs,
// so the sweep needs no test for them.
constexpr KeyId unwanted_right_key = 0;
constexpr KeyId unmatched_left_key = 1;
// The first id that matches: of NULL where NULLs match, and of every row where there are no keys.
constexpr KeyId first_matching_key = 2;

class KeyInterner;

struct KeyColumn {
  Type type;
  bool matches_nulls = false;
  // Bounds on the right side's values, if they are integers dense enough to be their own ids.
  std::optional<std::pair<int64_t, int64_t>> range;
  // With this column and those before it, the keys are worth dividing into 2^bits stripes.
  int stripe_bits = 0;
};

// Gives out the ids of one join, to both sides and all workers. Thread-safe.
class KeySpace {
 public:
  KeySpace(std::vector<KeyColumn> columns, MemoryPool& memory, const Cancellation& cancellation);
  ~KeySpace();

  size_t column_count() const { return columns_.size(); }
  // What workers share by key is divided into 2^bits stripes, each with a lock or turns of its own.
  int stripe_bits() const { return columns_.empty() ? 0 : columns_.back().stripe_bits; }
  // Above every id given out so far.
  KeyId size() const;

  // From now on a key that is new matches nothing. Call it once the left side has been read, while
  // no encoder is running.
  void freeze() { is_frozen_ = true; }
  // A test for the values of one column that have ids, if the space is frozen and they are few.
  std::optional<ColumnFilter> known_values(size_t column) const;
  // The same for some ids of a space with one column.
  std::optional<ColumnFilter> values_of(std::span<const KeyId> ids) const;

 private:
  friend class KeyEncoder;

  // Above the codes of one column, and the ids of it together with those before it.
  KeyId code_count(size_t column) const;
  KeyId prefix_count(size_t column) const;
  std::optional<ColumnFilter> values_filter(size_t column, std::span<const KeyId> codes) const;

  std::vector<KeyColumn> columns_;
  // For each column without a range, and for each column after the first, its pairing with those
  // before it.
  std::vector<std::unique_ptr<KeyInterner>> values_;
  std::vector<std::unique_ptr<KeyInterner>> pairs_;
  bool is_frozen_ = false;
};

// One worker's way into a KeySpace. It looks up each entry of a dictionary once.
class KeyEncoder {
 public:
  // `no_match` is the id for rows that can match nothing.
  KeyEncoder(KeySpace& space, KeyId no_match);

  KeyId no_match() const { return no_match_; }
  void encode(std::span<const Vector> keys, uint32_t size, KeyId* ids);

 private:
  struct Dictionary {
    std::shared_ptr<const Vector> entries;
    std::vector<KeyId> codes;
  };

  // The ids of pairs that this worker has met, by the earlier columns' id and this column's code.
  struct PairGrid {
    int code_bits = 0;
    std::vector<KeyId> ids;
  };

  void encode_column(size_t column, const Vector& values, KeyId* codes);
  void encode_flat(size_t column, const Vector& values, KeyId* codes) const;
  void pair_with(size_t column, uint32_t size, KeyId* ids);
  PairGrid* fitting_grid(size_t column);
  void intern_pairs(size_t column, uint32_t size, KeyId* ids);

  KeySpace& space_;
  KeyId no_match_;
  std::vector<Dictionary> dictionaries_;
  std::vector<PairGrid> grids_;
  std::vector<KeyId> column_codes_;
  std::vector<uint32_t> cells_;
  std::vector<KeyId> grid_ids_;
  std::vector<int64_t> pairs_;
};

}  // namespace asofdb
