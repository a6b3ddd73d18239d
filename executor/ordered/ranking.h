#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "storage/encoding/column_data.h"

namespace asofdb {

// A value's place in the order of one column, in either direction: the lower comes first.
using Rank = Int128;

// Both ends are included.
struct RankRange {
  Rank first;
  Rank last;

  bool empty() const { return first > last; }
  bool contains(Rank rank) const { return first <= rank && rank <= last; }
  RankRange within(RankRange other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  bool operator==(const RankRange&) const = default;
};

// NULL has the rank at one of its ends.
constexpr RankRange all_ranks{-(Rank{1} << 126), Rank{1} << 126};
constexpr RankRange ranks_of_values{all_ranks.first + 1, all_ranks.last - 1};
constexpr RankRange no_ranks{all_ranks.last, all_ranks.first};

class Ranking {
 public:
  Ranking(Type type, bool descending, bool nulls_first);

  Type type() const { return type_; }
  bool is_descending() const { return descending_; }
  // Otherwise values that differ may share a rank, as strings do that begin alike.
  bool is_exact() const { return is_exact_; }

  Rank of_null() const { return nulls_first_ ? all_ranks.first : all_ranks.last; }
  // From key_ordinal to a rank, and back.
  Int128 mirrored(Int128 number) const { return descending_ ? -number : number; }
  Rank of(const Value& value) const;
  void write_ranks(const Vector& values, Rank* ranks) const;

  // These cover the ranks of all values that pass, and if the ranking is exact, a bound or a range
  // covers no others.
  RankRange passing(Rank bound, bool is_upper, bool is_strict) const;
  RankRange passing(const ColumnFilter& filter) const;
  // Covers the ranks that rows with these statistics have within `wanted`.
  RankRange of_rows(const ColumnStats& stats, uint64_t row_count, RankRange wanted) const;

  // A test that all rows up to the rank pass. Null if there is none.
  std::shared_ptr<const ColumnFilter> up_to(Rank last, bool has_nulls) const;
  // Nothing unless exactly one value has the rank.
  std::optional<Value> value_of(Rank rank) const;

 private:
  RankRange between(Int128 least, Int128 greatest) const;

  Type type_;
  bool descending_;
  bool nulls_first_;
  bool is_exact_;
};

}  // namespace asofdb
