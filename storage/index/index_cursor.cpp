#include "storage/index/index_cursor.h"

#include <algorithm>
#include <exception>

#include "common/memory/heap.h"

namespace asofdb {
namespace {

struct PageNotCached : std::exception {};

// What the cache calls the pages of a file.
constexpr uint32_t root_item = 0;
constexpr uint32_t section_item(uint32_t section) {
  return 1 + section * (index_layout::max_section_leaves + 2);
}
constexpr uint32_t filter_item(uint32_t section) {
  return section_item(section) + 1;
}
constexpr uint32_t leaf_item(uint32_t section, uint32_t leaf) {
  return section_item(section) + 2 + leaf;
}

constexpr uint32_t starts_item(size_t keys) {
  return UINT32_MAX - keys;
}

}  // namespace

IndexCursor::IndexCursor(const IndexFile& file, IndexAccess access) : file_(file), access_(access) {
  root_ = cached_page<Root>(root_item, [&] { return read_root(); });
}

template <typename Page, typename Read>
std::shared_ptr<const Page> IndexCursor::cached_page(uint32_t item, Read read) {
  // For the objects that describe the page, and its entry in the cache.
  constexpr size_t overhead_bytes = 512;
  if (access_ == IndexAccess::Streaming) return read();
  BlockCache& cache = file_.owner().cache();
  const BlockCache::Key key{file_.cache_id(), item};
  if (auto page = cache.find<Page>(key)) return page;
  if (access_ == IndexAccess::CacheOnly) throw PageNotCached();
  const UnwatchedHeap unwatched;
  const std::shared_ptr<const Page> page = read();
  return cache.insert(key, page, page->memory_bytes() + overhead_bytes);
}

File& IndexCursor::opened() {
  if (!opened_) {
    opened_ = file_.open();
    file_size_ = opened_->size();
  }
  return *opened_;
}

Buffer IndexCursor::read_checked(uint64_t offset, uint64_t size) {
  File& file = opened();
  if (size < index_layout::checksum_bytes || offset > file_size_ || size > file_size_ - offset) {
    throw damaged_file(file_.path(), "It is cut short.");
  }
  Buffer bytes(size, &file_.owner().cache().pool());
  const std::string_view page(bytes.as<char>(), file.read(offset, {bytes.data(), size}));
  const size_t covered = size - index_layout::checksum_bytes;
  if (page.size() != size || file_checksum(page.substr(0, covered), file_.name().seed(offset)) !=
                                 number_at<uint64_t>(page, covered)) {
    throw damaged_file(file_.path(),
                       fmt::format("The checksum of the page at byte {} does not match.", offset));
  }
  return bytes;
}

template <typename Page, typename... Arguments>
std::shared_ptr<Page> IndexCursor::read_page(uint64_t offset, uint64_t size,
                                             Arguments... arguments) {
  Buffer bytes = read_checked(offset, size);
  try {
    return std::make_shared<Page>(std::move(bytes), size - index_layout::checksum_bytes,
                                  arguments...);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    throw damaged_file(file_.path(), fmt::format("The page at byte {} is malformed.", offset));
  }
}

std::shared_ptr<const IndexCursor::Root> IndexCursor::read_root() {
  constexpr size_t trailer_size = sizeof(index_layout::Trailer) + index_layout::checksum_bytes;
  opened();
  const uint64_t root_end = file_size_ - trailer_size;
  const auto trailer = *read_checked(root_end, trailer_size).as<index_layout::Trailer>();
  const auto root = read_page<Root>(root_end - trailer.root_size, trailer.root_size,
                                    index_layout::root_numbers, &file_.owner().cache().pool());
  root->trailer = trailer;
  return root;
}

// Since a child must end with its parent's key, a search that has chosen it finds an entry there.
std::shared_ptr<const IndexPage> IndexCursor::child_of(const IndexPage& parent, uint32_t entry,
                                                       uint32_t item, size_t numbers) {
  return cached_page<IndexPage>(item, [&] {
    auto page = read_page<IndexPage>(parent.number(index_layout::page_offset, entry),
                                     parent.number(index_layout::page_size, entry), numbers,
                                     &file_.owner().cache().pool());
    const uint32_t most = numbers == index_layout::leaf_numbers ? index_layout::max_leaf_entries
                                                                : index_layout::max_section_leaves;
    if (page->size() == 0 || page->size() > most ||
        page->key(page->size() - 1) != parent.key(entry)) {
      throw damaged_file(file_.path(), "Its pages do not fit together.");
    }
    return page;
  });
}

std::shared_ptr<const BloomFilter> IndexCursor::filter_of(uint32_t section) {
  const uint64_t size = root_->number(index_layout::filter_size, section);
  if (size == 0) return nullptr;
  const uint64_t offset = root_->number(index_layout::page_offset, section) +
                          root_->number(index_layout::page_size, section);
  return cached_page<BloomFilter>(filter_item(section),
                                  [&] { return read_page<BloomFilter>(offset, size); });
}

void IndexCursor::enter_section(uint32_t section) {
  if (section == section_number_) return;
  section_ = child_of(*root_, section, section_item(section), index_layout::section_numbers);
  section_number_ = section;
  leaf_number_ = null_row;
}

void IndexCursor::enter_leaf(uint32_t leaf) {
  entry_ = 0;
  if (leaf == leaf_number_) return;
  leaf_ = child_of(*section_, leaf, leaf_item(section_number_, leaf), index_layout::leaf_numbers);
  leaf_number_ = leaf;
}

bool IndexCursor::seek_first() {
  if (root_->size() == 0) return false;
  enter_section(0);
  enter_leaf(0);
  return true;
}

bool IndexCursor::seek(const EncodedKey& key) {
  const uint32_t section = root_->lower_bound(key);
  if (section == root_->size()) return false;
  enter_section(section);
  enter_leaf(std::min(section_->lower_bound(key), section_->size() - 1));
  entry_ = std::min(leaf_->lower_bound(key), leaf_->size() - 1);
  return true;
}

bool IndexCursor::seek_before(const EncodedKey& key) {
  if (seek(key)) return previous();
  if (root_->size() == 0) return false;
  enter_section(root_->size() - 1);
  enter_leaf(section_->size() - 1);
  entry_ = leaf_->size() - 1;
  return true;
}

bool IndexCursor::enter_next_leaf() {
  if (leaf_number_ + 1 < section_->size()) {
    enter_leaf(leaf_number_ + 1);
    return true;
  }
  if (section_number_ + 1 == root_->size()) return false;
  enter_section(section_number_ + 1);
  enter_leaf(0);
  return true;
}

bool IndexCursor::previous() {
  if (entry_ == 0) {
    if (leaf_number_ == 0 && section_number_ == 0) return false;
    if (leaf_number_ == 0) enter_section(section_number_ - 1);
    enter_leaf(std::min(leaf_number_, section_->size()) - 1);
    entry_ = leaf_->size();
  }
  --entry_;
  return true;
}

void IndexCursor::find(const KeyProbe& probe, std::vector<KeyMatch>& matches) {
  const uint64_t least = root_->trailer.least_suffix;
  const uint64_t greatest = root_->trailer.greatest_suffix;
  if (!probe.has_suffix_between(least, greatest)) return;
  const std::span<const EncodedKey> keys = probe.keys();
  // A large probe, as from a bulk load, reads leaves mostly for the Bloom filters' false positives.
  // Those are not read again, so they bypass the cache.
  constexpr size_t most_keys_cached_for = 8192;
  const IndexAccess access = access_;
  const bool streams_leaves = access == IndexAccess::Blocking && keys.size() > most_keys_cached_for;
  for (uint32_t number = 0; number < keys.size();) {
    const uint32_t section = root_->lower_bound(keys[number]);
    if (section == root_->size()) return;
    const uint32_t end =
        std::upper_bound(keys.begin() + number + 1, keys.end(), root_->key(section)) - keys.begin();
    const std::shared_ptr<const BloomFilter> filter = filter_of(section);
    if (streams_leaves) access_ = IndexAccess::Streaming;
    for (; number < end; ++number) {
      if (filter && !filter->may_contain(probe.hashes()[number])) continue;
      const EncodedKey& wanted = keys[number];
      if (wanted.suffix < least || wanted.suffix > greatest) continue;
      for (bool has_entry = seek(wanted); has_entry && key() == wanted;) {
        matches.push_back({number, position()});
        has_entry = has_equal_keys() && next();
      }
    }
    access_ = access;
  }
}

bool IndexCursor::collect(const KeyRange& range, size_t limit, std::vector<uint32_t>& positions) {
  if (range.least == range.greatest) {
    const uint32_t section = root_->lower_bound(range.least);
    if (section == root_->size()) return true;
    const std::shared_ptr<const BloomFilter> filter = filter_of(section);
    if (filter && !filter->may_contain(range.least.hash())) return true;
  }
  for (bool has_entry = seek(range.least); has_entry; has_entry = enter_next_leaf()) {
    const bool is_whole = section_->key(leaf_number_) <= range.greatest;
    for (; entry_ < leaf_->size(); ++entry_) {
      if (!is_whole && key() > range.greatest) return positions.size() <= limit;
      positions.push_back(position());
    }
    if (positions.size() > limit) return false;
  }
  return true;
}

std::shared_ptr<const KeyStarts> IndexCursor::starts(const KeyShape& shape) {
  return cached_page<KeyStarts>(starts_item(shape.start_keys()), [&] {
    // Bypass the cache: this may read nearly every leaf, and few of them are needed again.
    IndexCursor cursor(file_, IndexAccess::Streaming);
    const auto found = std::make_shared<KeyStarts>(&file_.owner().cache().pool());
    std::string buffer;
    for (bool has_entry = cursor.seek_first(); has_entry;) {
      const EncodedKey first = cursor.key();
      found->starts.push_back(found->long_starts.copy(shape.start_of(first)));
      has_entry = cursor.seek(KeyShape::after_start(shape.start_of(first), buffer));
    }
    return found;
  });
}

void IndexCursor::verify() {
  for (bool has_leaf = seek_first(); has_leaf; has_leaf = enter_next_leaf()) {
    if (leaf_number_ == 0) filter_of(section_number_);
  }
}

Task<void> read_index(const IndexFile& file, Scheduler& scheduler,
                      std::function<void(IndexCursor&)> read) {
  const auto read_with = [&](IndexAccess access) {
    IndexCursor cursor(file, access);
    read(cursor);
  };
  bool is_cached = true;
  try {
    read_with(IndexAccess::CacheOnly);
  } catch (const PageNotCached&) {
    is_cached = false;
  }
  if (!is_cached) co_await run_blocking(scheduler, [&] { read_with(IndexAccess::Blocking); });
}

}  // namespace asofdb
