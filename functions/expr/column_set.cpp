#include "functions/expr/column_set.h"

#include <iterator>

namespace asofdb {

ColumnSet::ColumnSet(std::span<const ColumnId> ids) : ids_(ids.begin(), ids.end()) {
  std::sort(ids_.begin(), ids_.end());
  ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
}

void ColumnSet::add(ColumnId id) {
  const auto position = std::lower_bound(ids_.begin(), ids_.end(), id);
  if (position == ids_.end() || *position != id) ids_.insert(position, id);
}

void ColumnSet::add_all(const ColumnSet& other) {
  std::vector<ColumnId> merged;
  merged.reserve(size() + other.size());
  std::set_union(begin(), end(), other.begin(), other.end(), std::back_inserter(merged));
  ids_ = std::move(merged);
}

void ColumnSet::remove(ColumnId id) {
  std::erase(ids_, id);
}

void ColumnSet::remove_all(const ColumnSet& other) {
  std::vector<ColumnId> rest;
  std::set_difference(begin(), end(), other.begin(), other.end(), std::back_inserter(rest));
  ids_ = std::move(rest);
}

bool ColumnSet::contains_all(const ColumnSet& other) const {
  return std::all_of(other.begin(), other.end(), [&](ColumnId id) { return contains(id); });
}

bool ColumnSet::intersects(const ColumnSet& other) const {
  if (other.size() > size()) return other.intersects(*this);
  return std::any_of(other.begin(), other.end(), [&](ColumnId id) { return contains(id); });
}

ColumnSet ColumnSet::intersection(const ColumnSet& other) const {
  ColumnSet common;
  std::set_intersection(begin(), end(), other.begin(), other.end(),
                        std::back_inserter(common.ids_));
  return common;
}

}  // namespace asofdb
