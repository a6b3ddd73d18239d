#include "executor/formats/column_names.h"

#include <algorithm>

#include "common/types/ascii.h"

namespace asofdb {

std::vector<size_t> UnitedNames::place(std::span<const std::string> names) {
  const std::vector<std::optional<size_t>> found = find(names);
  std::vector<size_t> positions;
  positions.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    positions.push_back(found[i].value_or(names_.size()));
    if (found[i]) continue;
    by_name_.emplace(names[i], names_.size());
    by_lowered_name_[ascii::lowered(names[i])].push_back(names_.size());
    names_.push_back(names[i]);
  }
  return positions;
}

std::vector<std::optional<size_t>> UnitedNames::find(std::span<const std::string> names) const {
  std::vector<std::optional<size_t>> positions(names.size());
  std::vector<bool> is_taken(names_.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const auto same = by_name_.find(names[i]);
    if (same == by_name_.end()) continue;
    positions[i] = same->second;
    is_taken[same->second] = true;
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (positions[i]) continue;
    const auto alike = by_lowered_name_.find(ascii::lowered(names[i]));
    if (alike == by_lowered_name_.end()) continue;
    const auto free = std::ranges::find_if(alike->second, [&](size_t it) { return !is_taken[it]; });
    if (free == alike->second.end()) continue;
    positions[i] = *free;
    is_taken[*free] = true;
  }
  return positions;
}

}  // namespace asofdb
