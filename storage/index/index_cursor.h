#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/async/scheduler.h"
#include "storage/index/bloom_filter.h"
#include "storage/index/index_file.h"
#include "storage/index/index_layout.h"
#include "storage/index/index_page.h"
#include "storage/index/key_probe.h"
#include "storage/index/key_shape.h"

namespace asofdb {

enum class IndexAccess : uint8_t {
  CacheOnly,  // never blocks, and is for `read_index`
  Blocking,   // reads the pages that the cache lacks into it
  Streaming,  // blocks, and leaves the cache alone
};

// Walks the entries of an index file, in order of key and then position. Any call may throw XX001.
// Those that move return false if there is no such entry, after which only a seek may follow.
class IndexCursor {
 public:
  IndexCursor(const IndexFile& file, IndexAccess access);

  bool has_equal_keys() const { return root_->trailer.has_equal_keys != 0; }

  bool seek_first();
  // To the first entry whose key is at least `key`.
  bool seek(const EncodedKey& key);
  // To the last entry whose key is less than `key`.
  bool seek_before(const EncodedKey& key);
  bool next() { return ++entry_ < leaf_->size() || enter_next_leaf(); }
  bool previous();

  // Valid until the cursor moves.
  EncodedKey key() const { return leaf_->key(entry_); }
  uint32_t position() const { return leaf_->number(index_layout::position, entry_); }

  // Appends every entry that has one of the keys.
  void find(const KeyProbe& probe, std::vector<KeyMatch>& matches);
  // Appends the positions within the range, but gives up and returns false once there are more
  // than `limit` in all.
  bool collect(const KeyRange& range, size_t limit, std::vector<uint32_t>& positions);
  // Worked out by stepping from each to the next, and then kept in the cache.
  std::shared_ptr<const KeyStarts> starts(const KeyShape& shape);
  // Reads every page.
  void verify();

 private:
  struct Root : IndexPage {
    using IndexPage::IndexPage;
    index_layout::Trailer trailer;
  };

  template <typename Page, typename Read>
  std::shared_ptr<const Page> cached_page(uint32_t item, Read read);
  template <typename Page, typename... Arguments>
  std::shared_ptr<Page> read_page(uint64_t offset, uint64_t size, Arguments... arguments);
  File& opened();
  Buffer read_checked(uint64_t offset, uint64_t size);
  std::shared_ptr<const Root> read_root();
  std::shared_ptr<const IndexPage> child_of(const IndexPage& parent, uint32_t entry, uint32_t item,
                                            size_t numbers);
  // Null if the section has none.
  std::shared_ptr<const BloomFilter> filter_of(uint32_t section);
  void enter_section(uint32_t section);
  void enter_leaf(uint32_t leaf);
  bool enter_next_leaf();

  const IndexFile& file_;
  IndexAccess access_;
  std::unique_ptr<File> opened_;
  uint64_t file_size_ = 0;

  std::shared_ptr<const Root> root_;
  std::shared_ptr<const IndexPage> section_;
  std::shared_ptr<const IndexPage> leaf_;
  uint32_t section_number_ = null_row;
  uint32_t leaf_number_ = null_row;  // within the section
  uint32_t entry_ = 0;
};

// Calls `read` on this thread. If it comes to a page that is not in the cache, it is abandoned and
// called again on a thread that may block, so it must start afresh each time.
Task<void> read_index(const IndexFile& file, Scheduler& scheduler,
                      std::function<void(IndexCursor&)> read);

}  // namespace asofdb
