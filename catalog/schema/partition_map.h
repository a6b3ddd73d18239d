#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/schema/catalog.h"
#include "common/vector/vector.h"

namespace asofdb {

// Which of a partitioned table's own partitions takes each key. Immutable and thread-safe.
class PartitionMap {
 public:
  static constexpr int32_t none = -1;

  // Made once for each catalog.
  static std::shared_ptr<const PartitionMap> of(const Catalog& catalog, Oid table);

  // `collators` has an entry for each part of the key: see `collator`.
  PartitionMap(PartitionStrategy strategy, std::vector<const Collator*> collators,
               std::vector<TablePtr> partitions);
  PartitionMap(const PartitionMap&) = delete;
  PartitionMap& operator=(const PartitionMap&) = delete;

  // In the order of their bounds, and the default one last. The numbers below are places in this.
  const std::vector<TablePtr>& partitions() const { return partitions_; }
  int32_t default_partition() const { return default_; }
  int32_t place_of(Oid partition) const;

  // Null unless that part of the key is text whose ranges follow a locale.
  const Collator* collator(size_t part) const { return collators_[part]; }
  // A value of that part, in a form that compare_values orders as the bounds are ordered.
  Value ordered(const Value& value, size_t part) const;
  // Whether a range would take no key at all.
  bool is_empty_range(const PartitionBound& bound) const;

  // For each row of the key's columns, which have exactly its types.
  void locate(std::span<const Vector> key, uint32_t rows, int32_t* places) const;
  // Appends the partitions that may have a key whose first value lies between these two.
  // Some may come twice.
  void add_between(const std::optional<Value>& least, const std::optional<Value>& greatest,
                   bool includes_greatest, std::vector<int32_t>& places) const;
  // The same for keys whose first value is NULL, and for any key.
  void add_for_null(Type type, std::vector<int32_t>& places) const;
  void add_all(std::vector<int32_t>& places) const;
  // One that has a key in common with a bound that is not the default.
  int32_t overlapping(const PartitionBound& bound) const;

 private:
  // One value of a key, as it compares.
  struct Cell {
    Int128 number = 0;
    std::string_view bytes;
    RangeLimit::Kind kind = RangeLimit::Kind::Finite;
  };
  using Point = std::vector<Cell>;
  // In a list, each value has a span of its own, whose ends are the same.
  struct Span {
    Point lower;
    Point upper;
    int32_t place;
  };

  static Cell cell_of(const Value& value, std::deque<std::string>& strings);
  Point point_of(const std::vector<RangeLimit>& limits, std::deque<std::string>& strings) const;
  static void read_cells(const Vector& values, size_t width, Cell* cells);
  static int compare(const Cell* a, const Cell* b, size_t width);

  void add_spans(const PartitionBound& bound, int32_t place);
  void number_in_order();
  bool ends_before(const Span& span, const Cell* point) const;
  // The first span that does not end before the point.
  const Span* seek(const Cell* point) const;
  bool holds(const Span* span, const Cell* point) const;

  int32_t place_of_hash(uint64_t hash) const;
  void add_by_hash(const Value& first, std::vector<int32_t>& places) const;

  bool is_hash_;
  bool is_list_;
  size_t width_;
  std::vector<const Collator*> collators_;
  std::vector<TablePtr> partitions_;
  std::vector<Span> spans_;  // ascending and disjoint
  std::deque<std::string> strings_;
  // By modulus, and then by remainder.
  std::map<uint32_t, std::map<uint32_t, int32_t>> remainders_;
  int32_t null_ = none;
  int32_t default_ = none;
};

// As SQL spells it.
constexpr std::string_view strategy_name(PartitionStrategy strategy) {
  if (strategy == PartitionStrategy::Hash) return "HASH";
  return strategy == PartitionStrategy::List ? "LIST" : "RANGE";
}

}  // namespace asofdb
