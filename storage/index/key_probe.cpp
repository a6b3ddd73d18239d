#include "storage/index/key_probe.h"

#include <algorithm>

#include "storage/index/sorted_keys.h"

namespace asofdb {

KeyProbe::KeyProbe(EncodedKeys keys, bool nulls_match)
    : source_(std::move(keys)), numbers_(source_.size(), null_row) {
  keys_.reserve(source_.size());
  hashes_.reserve(source_.size());
  const auto add = [&](const EncodedKey& key, uint32_t row) {
    if (!nulls_match && key.has_null()) return;
    if (keys_.empty() || keys_.back() != key) {
      keys_.push_back(key);
      hashes_.push_back(key.hash());
      least_suffix_ = std::min(least_suffix_, key.suffix);
      greatest_suffix_ = std::max(greatest_suffix_, key.suffix);
    }
    numbers_[row] = keys_.size() - 1;
  };
  if (source_.size() == 1) {
    add(source_[0], 0);
    return;
  }
  const SortedKeys sorted(source_, nullptr);
  for (size_t group = 0; group < sorted.prefixes.size(); ++group) {
    for (uint32_t i = sorted.group_begin(group); i < sorted.group_ends[group]; ++i) {
      add({sorted.prefixes[group], sorted.suffixes[i]}, sorted.rows[i]);
    }
  }
}

uint32_t KeyProbe::find(const EncodedKey& key) const {
  const auto found = std::lower_bound(keys_.begin(), keys_.end(), key);
  return found != keys_.end() && *found == key ? found - keys_.begin() : null_row;
}

// Looks at single keys, and not just their bounds: a few late rows stretch the bounds over a
// table's whole history, but fall into few of its parts.
bool KeyProbe::has_suffix_between(uint64_t least, uint64_t greatest) const {
  if (empty() || greatest < least_suffix_ || greatest_suffix_ < least) return false;
  const auto is_between = [&](const EncodedKey& key) {
    return least <= key.suffix && key.suffix <= greatest;
  };
  if (least <= least_suffix_ || greatest_suffix_ <= greatest || is_between(keys_[0])) return true;
  if (sorted_suffixes_.empty()) {
    for (const EncodedKey& key : keys_) sorted_suffixes_.push_back(key.suffix);
    std::ranges::sort(sorted_suffixes_);
  }
  return *std::ranges::lower_bound(sorted_suffixes_, least) <= greatest;
}

}  // namespace asofdb
