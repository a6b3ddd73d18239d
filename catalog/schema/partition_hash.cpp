#include "catalog/schema/partition_hash.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "common/types/bytes.h"
#include "common/types/comparable.h"
#include "common/types/scalars/byte_text.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {
namespace {

// Bob Jenkins's lookup3, with PostgreSQL's start, seed and last block.
class Lookup3 {
 public:
  static uint64_t of(std::string_view bytes) {
    Lookup3 state(bytes.size());
    for (; bytes.size() >= sizeof(Words); bytes.remove_prefix(sizeof(Words))) {
      state.add(words_of(bytes.substr(0, sizeof(Words))));
      state.mix();
    }
    Words last = words_of(bytes);
    last[2] <<= 8;
    state.add(last);
    return state.finish();
  }

 private:
  using Words = std::array<uint32_t, 3>;

  explicit Lookup3(size_t length) {
    words_.fill(0x9e3779b9 + 3923095 + static_cast<uint32_t>(length));
    add({0x7a5b2236, 0x7996dcfd, 0});
    mix();
  }

  static Words words_of(std::string_view bytes) {
    static_assert(std::endian::native == std::endian::little);
    Words words{};
    bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
    return words;
  }

  void add(const Words& more) {
    for (size_t i = 0; i < more.size(); ++i) words_[i] += more[i];
  }

  uint32_t& word(size_t index) { return words_[index % 3]; }

  void mix() {
    constexpr std::array rotations = {4, 6, 8, 16, 19, 4};
    for (size_t i = 0; i < rotations.size(); ++i) {
      word(i) = (word(i) - word(i + 2)) ^ std::rotl(word(i + 2), rotations[i]);
      word(i + 2) += word(i + 1);
    }
  }

  uint64_t finish() {
    constexpr std::array rotations = {14, 11, 25, 16, 4, 14, 24};
    for (size_t i = 0; i < rotations.size(); ++i) {
      word(i + 2) = (word(i + 2) ^ word(i + 1)) - std::rotl(word(i + 1), rotations[i]);
    }
    return uint64_t{words_[1]} << 32 | words_[2];
  }

  Words words_;
};

// Equal integers of any width hash alike.
uint64_t partition_hash_of(int64_t number) {
  const auto high = static_cast<uint32_t>(number >> 32);
  const uint32_t folded = static_cast<uint32_t>(number) ^ (number < 0 ? ~high : high);
  return Lookup3::of({reinterpret_cast<const char*>(&folded), sizeof(folded)});
}

void add_partition_hashes(const Vector& values, std::vector<uint64_t>& hashes) {
  const auto add_each = [&](auto hash_of_row) {
    for (uint32_t row = 0; row < hashes.size(); ++row) {
      if (values.is_null(row)) continue;
      uint64_t& hash = hashes[row];
      hash ^= hash_of_row(row) + 0x49a0f4dd15e5a8e3 + (hash << 54) + (hash >> 7);
    }
  };
  if (values.layout() == Layout::String) {
    const Vector strings = to_comparable(values);
    add_each([&](uint32_t row) { return Lookup3::of(strings.string_at(row)); });
  } else if (values.type().is(TypeId::Uuid)) {
    add_each([&](uint32_t row) {
      std::string bytes;
      unaligned::append_big_endian(bytes, values.at<Int128>(row) ^ uuid_order_bit);
      return Lookup3::of(bytes);
    });
  } else {
    dispatch_integer(values.layout(), [&]<typename T>(T) {
      add_each(
          [&](uint32_t row) { return partition_hash_of(static_cast<int64_t>(values.at<T>(row))); });
    });
  }
}

}  // namespace

bool has_partition_hash(Type type) {
  using enum TypeId;
  constexpr std::array hashed = {Bool,    Int2,   Int4,      Int8,        ObjectId,
                                 Date,    Time,   Timestamp, TimestampTz, Text,
                                 Varchar, Bpchar, Name,      Bytea,       Uuid};
  return !type.is_array && !type.has_nanoseconds() && std::ranges::count(hashed, type.id) > 0;
}

std::vector<uint64_t> partition_hashes(std::span<const Vector> key, uint32_t rows) {
  std::vector<uint64_t> hashes(rows);
  for (const Vector& values : key) add_partition_hashes(values, hashes);
  return hashes;
}

}  // namespace asofdb
