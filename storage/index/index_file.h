#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/cache/block_cache.h"
#include "storage/file/data_directory.h"

// An index file maps the keys of one part's rows to their positions. It is derived from the part,
// so neither the log nor the manifest names it: its own name says what it is for, and one that is
// missing or damaged is built again. docs/storage.md has the format.
namespace asofdb {

struct IndexFileName {
  // Zero for a run: sorted keys that last only until they are merged, or their transaction ends.
  uint64_t part = 0;
  uint32_t index = 0;
  // Tells a rebuilt file from the one that it replaces.
  uint64_t serial = 0;

  std::string text() const;
  // For the checksum of the page at this offset, so that none passes in another place or file.
  uint64_t seed(uint64_t offset) const;
};

class IndexFiles;

// Names a file, which is discarded along with this object. Thread-safe.
class IndexFile {
 public:
  IndexFile(IndexFiles& owner, IndexFileName name) : owner_(owner), name_(name) {}
  IndexFile(const IndexFile&) = delete;
  IndexFile& operator=(const IndexFile&) = delete;
  ~IndexFile();

  IndexFiles& owner() const { return owner_; }
  const IndexFileName& name() const { return name_; }
  std::string path() const;
  uint64_t cache_id() const { return uint64_t{1} << 63 | name_.serial; }

  // These two block. The first throws XX001 if the file is missing, or is no index file.
  std::unique_ptr<File> open() const;
  uint64_t stored_bytes() const;

 private:
  IndexFiles& owner_;
  IndexFileName name_;
  mutable std::atomic<uint64_t> stored_bytes_ = 0;
};

using IndexFilePtr = std::shared_ptr<const IndexFile>;

// The index files of a data directory. Thread-safe. It must outlive them.
class IndexFiles {
 public:
  IndexFiles(DataDirectory& directory, BlockCache& cache) : directory_(directory), cache_(cache) {}

  DataDirectory& directory() const { return directory_; }
  BlockCache& cache() const { return cache_; }

  // For a file that is about to be written.
  IndexFilePtr name_new_file(uint64_t part, uint32_t index);

  // Asks for the parts that lack a file to be found, and given one.
  void note_missing() { has_missing_ = true; }
  bool take_missing() { return has_missing_.exchange(false); }

  // Blocks. After recovery: the files that the directory has, oldest first. It opens none.
  std::vector<IndexFilePtr> list();
  // Blocks. Removes the files whose objects are gone.
  void remove_discarded();

 private:
  friend class IndexFile;

  void discard(std::string path);

  DataDirectory& directory_;
  BlockCache& cache_;
  std::atomic<uint64_t> next_serial_ = 1;
  std::atomic<bool> has_missing_ = false;

  std::mutex mutex_;
  std::vector<std::string> discarded_;
};

}  // namespace asofdb
