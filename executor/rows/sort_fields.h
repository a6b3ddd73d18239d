#pragma once

#include <span>
#include <vector>

#include "common/memory/buffer.h"
#include "common/vector/vector.h"
#include "executor/pipeline/operator_context.h"

namespace asofdb {

// A comparable column of StoredRows, and its direction.
struct SortColumn {
  Vector values;
  bool descending = false;
  bool nulls_first = false;
};

// Sort keys as one long string of bits for each row, which orders as the keys do. Each key takes
// only the bits that its values need. The string is never stored: sorting loads a piece at a time
// into the upper bits of words whose lower bits hold the row number. Thread-safe once made.
class SortFields {
 public:
  // A place in the string. The offset counts bits, or bytes within a string key.
  struct Place {
    uint32_t field = 0;
    uint32_t offset = 0;
  };

  // Leaves out trailing keys in whose order the rows already are, since sorting is stable.
  static Task<SortFields> make(std::vector<SortColumn> keys, uint32_t size,
                               OperatorContext context);

  uint32_t row_bits() const { return row_bits_; }
  uint32_t row_of(uint64_t word) const { return word & ((uint64_t{1} << row_bits_) - 1); }
  bool is_end(Place place) const { return place.field == fields_.size(); }
  // The length of the whole string, or more than 64 if it has a string key.
  size_t total_bits() const;

  // Moves past bytes in which the rows of these words do not differ.
  Place skip_shared_bytes(Place place, std::span<const uint64_t> words) const;
  // Replaces the upper bits of each word by the piece that starts at `place`.
  void load(Place place, std::span<uint64_t> words) const;
  // Where the next piece starts, for the rows whose piece at `place` equals that of `word`.
  Place after(Place place, uint64_t word) const;

 private:
  struct Field {
    enum class Kind : uint8_t { IsNull, Integer, Rank, String };

    Kind kind;
    Vector values;
    bool is_inverted = false;
    uint32_t bits = 0;
    Int128 min = 0;            // for Integer
    PodArray<uint32_t> ranks;  // for Rank: of each dictionary entry
  };

  // The part of one field that a piece holds, and how far its lowest bit is from the word's.
  struct Slice {
    const Field& field;
    uint32_t offset;
    uint32_t length;  // in the offset's unit
    uint32_t shift;
  };

  Task<void> prepend(SortColumn key, uint32_t size, OperatorContext context);
  template <typename Visitor>
  Place for_each_slice(Place place, Visitor&& visit) const;
  void load_slice(const Slice& slice, std::span<uint64_t> words) const;

  std::vector<Field> fields_;
  uint32_t row_bits_ = 0;
};

}  // namespace asofdb
