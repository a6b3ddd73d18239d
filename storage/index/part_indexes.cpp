#include "storage/index/part_indexes.h"

#include <algorithm>

namespace asofdb {

IndexFilePtr PartIndexes::find(uint32_t index) const {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(index);
  return found == files_.end() ? nullptr : found->second;
}

std::vector<IndexFilePtr> PartIndexes::all() const {
  std::vector<IndexFilePtr> present;
  const std::lock_guard lock(mutex_);
  for (const auto& [index, file] : files_) {
    if (file) present.push_back(file);
  }
  return present;
}

bool PartIndexes::awaits_build(uint32_t index) const {
  const std::lock_guard lock(mutex_);
  return !files_.contains(index);
}

void PartIndexes::attach(IndexFilePtr file) {
  const std::lock_guard lock(mutex_);
  files_[file->name().index].swap(file);
}

void PartIndexes::detach(const IndexFile& file) {
  const std::lock_guard lock(mutex_);
  std::erase_if(files_, [&](const auto& entry) { return entry.second.get() == &file; });
}

void PartIndexes::note_failed_build(uint32_t index) {
  const std::lock_guard lock(mutex_);
  files_.try_emplace(index);
}

void PartIndexes::keep_only(std::span<const uint32_t> indexes) {
  const std::lock_guard lock(mutex_);
  std::erase_if(files_,
                [&](const auto& entry) { return std::ranges::count(indexes, entry.first) == 0; });
}

}  // namespace asofdb
