#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "storage/encoding/byte_io.h"
#include "storage/encoding/column_codec.h"
#include "storage/encoding/integer_set.h"

// A sequence of up to max_block_rows integers, truncated, bit-packed or in runs. The other
// encodings are built on it: it holds decimals' digits, dictionaries' codes and strings' lengths.
namespace asofdb::encoding {

// Each value is `base + offset * step` for an offset of at most `last_offset`.
struct IntegerScale {
  uint64_t base = 0;
  uint64_t last_offset = 0;
  uint32_t step = 1;

  uint64_t value(uint64_t offset) const { return base + offset * step; }
};

// Immutable and thread-safe. Values come out modulo the width of `out`.
class IntegerStream {
 public:
  explicit IntegerStream(IntegerScale scale) : scale_(scale) {}
  virtual ~IntegerStream() = default;

  // The least and greatest value, unless the bytes were damaged.
  IntegerRange domain() const {
    return {static_cast<int64_t>(scale_.base),
            static_cast<int64_t>(scale_.value(scale_.last_offset))};
  }

  virtual void read(uint32_t begin, uint32_t count, uint32_t* out) const = 0;
  virtual void read(uint32_t begin, uint32_t count, uint64_t* out) const = 0;
  virtual void gather(Rows rows, uint32_t* out) const = 0;
  virtual void gather(Rows rows, uint64_t* out) const = 0;
  // Clears bit i of `mask` where value `begin + i` is not in the set.
  void filter(const IntegerSet& set, uint32_t begin, uint32_t count, uint64_t* mask) const;

 protected:
  // Sets bit i of `hits` where offset `begin + i` is in [low, high]. `begin` is a multiple of 64.
  virtual void mark_offsets(uint64_t low, uint64_t high, uint32_t begin, uint32_t count,
                            uint64_t* hits) const = 0;

  IntegerScale scale_;

 private:
  void mark_range(IntegerRange range, uint32_t begin, uint32_t count, uint64_t* hits) const;
};

// Supplies both widths of `read` and `gather` from the templates `read_as` and `gather_as`.
template <typename Derived>
class IntegerStreamOf : public IntegerStream {
 public:
  void read(uint32_t begin, uint32_t count, uint32_t* out) const final {
    self().read_as(begin, count, out);
  }
  void read(uint32_t begin, uint32_t count, uint64_t* out) const final {
    self().read_as(begin, count, out);
  }
  void gather(Rows rows, uint32_t* out) const final { self().gather_as(rows, out); }
  void gather(Rows rows, uint64_t* out) const final { self().gather_as(rows, out); }

 private:
  friend Derived;
  explicit IntegerStreamOf(IntegerScale scale) : IntegerStream(scale) {}
  const Derived& self() const { return static_cast<const Derived&>(*this); }
};

// Writes at least one value, and returns how: as Truncated, BitPacked or RunLength, of which any
// may be forced. The stream is read in place, so the reader's owner must outlive it.
Encoding write_integers(std::span<const int64_t> values, std::optional<Encoding> forced,
                        ByteWriter& out);
std::unique_ptr<IntegerStream> open_integers(ByteReader& in, uint32_t count);
PodArray<uint64_t> read_integers(ByteReader& in, uint32_t count);

// For the tables inside a stream, which are always truncated so that nesting ends.
void write_table(std::span<const uint64_t> values, ByteWriter& out);
void read_table(ByteReader& in, uint32_t count, uint64_t* out);

}  // namespace asofdb::encoding
