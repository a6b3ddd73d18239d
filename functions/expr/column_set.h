#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

#include "functions/expr/expr.h"

namespace asofdb {

// A set of columns, iterated in ascending order.
class ColumnSet {
 public:
  ColumnSet() = default;
  ColumnSet(std::initializer_list<ColumnId> ids) : ColumnSet(std::span(ids.begin(), ids.size())) {}
  explicit ColumnSet(std::span<const ColumnId> ids);

  void add(ColumnId id);
  void add_all(const ColumnSet& other);
  void remove(ColumnId id);
  void remove_all(const ColumnSet& other);

  bool contains(ColumnId id) const { return std::binary_search(ids_.begin(), ids_.end(), id); }
  bool contains_all(const ColumnSet& other) const;
  bool intersects(const ColumnSet& other) const;
  ColumnSet intersection(const ColumnSet& other) const;

  bool empty() const { return ids_.empty(); }
  size_t size() const { return ids_.size(); }
  auto begin() const { return ids_.begin(); }
  auto end() const { return ids_.end(); }

  friend bool operator==(const ColumnSet&, const ColumnSet&) = default;

 private:
  std::vector<ColumnId> ids_;
};

}  // namespace asofdb
