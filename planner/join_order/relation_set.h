#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace asofdb {

// A set of the relations of one join graph, by number. It allocates only beyond 64 of them.
class RelationSet {
 public:
  static constexpr size_t word_bits = 64;

  RelationSet() = default;
  static RelationSet of_mask(uint64_t mask) {
    RelationSet set;
    set.low_ = mask;
    return set;
  }
  static RelationSet only(size_t relation) {
    RelationSet set;
    set.add(relation);
    return set;
  }

  // The first 64.
  uint64_t mask() const { return low_; }
  bool empty() const { return low_ == 0 && high_.empty(); }
  bool contains(size_t relation) const {
    return (word(relation / word_bits) >> relation % word_bits & 1) != 0;
  }
  bool contains_all(const RelationSet& other) const {
    for (size_t i = 0; i < other.high_.size(); ++i) {
      if ((other.high_[i] & ~word(i + 1)) != 0) return false;
    }
    return (other.low_ & ~low_) == 0;
  }
  bool intersects(const RelationSet& other) const {
    for (size_t i = 0; i < other.high_.size(); ++i) {
      if ((other.high_[i] & word(i + 1)) != 0) return true;
    }
    return (other.low_ & low_) != 0;
  }
  size_t size() const {
    size_t count = std::popcount(low_);
    for (const uint64_t bits : high_) count += std::popcount(bits);
    return count;
  }
  // The set must not be empty.
  size_t first() const {
    size_t index = 0;
    while (word(index) == 0) ++index;
    return index * word_bits + std::countr_zero(word(index));
  }

  void add(size_t relation) {
    const size_t index = relation / word_bits;
    if (index > high_.size()) high_.resize(index);
    (index == 0 ? low_ : high_[index - 1]) |= uint64_t{1} << relation % word_bits;
  }
  RelationSet& operator|=(const RelationSet& other) {
    low_ |= other.low_;
    if (other.high_.size() > high_.size()) high_.resize(other.high_.size());
    for (size_t i = 0; i < other.high_.size(); ++i) high_[i] |= other.high_[i];
    return *this;
  }
  friend bool operator==(const RelationSet&, const RelationSet&) = default;
  friend RelationSet operator|(RelationSet a, const RelationSet& b) {
    a |= b;
    return a;
  }

 private:
  uint64_t word(size_t index) const {
    if (index == 0) return low_;
    return index <= high_.size() ? high_[index - 1] : 0;
  }

  uint64_t low_ = 0;
  std::vector<uint64_t> high_;  // its last word is not zero
};

}  // namespace asofdb
