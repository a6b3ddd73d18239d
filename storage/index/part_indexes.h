#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "storage/index/index_file.h"

namespace asofdb {

// The index files that one stored part has so far. Unlike the part, they come and go: each is only
// a faster way to what a scan would find. Thread-safe.
class PartIndexes {
 public:
  // Null if there is none.
  IndexFilePtr find(uint32_t index) const;
  std::vector<IndexFilePtr> all() const;
  // Whether there is no file, and no reason to think that building one would fail.
  bool awaits_build(uint32_t index) const;

  // Replaces any earlier file.
  void attach(IndexFilePtr file);
  // For a file that has proved damaged. Does nothing if it has been replaced.
  void detach(const IndexFile& file);
  void note_failed_build(uint32_t index);
  void keep_only(std::span<const uint32_t> indexes);

 private:
  mutable std::mutex mutex_;
  // Null after a failed build.
  std::map<uint32_t, IndexFilePtr> files_;
};

}  // namespace asofdb
