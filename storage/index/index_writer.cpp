#include "storage/index/index_writer.h"

#include <algorithm>
#include <deque>

#include "storage/index/bloom_filter.h"
#include "storage/index/index_cursor.h"
#include "storage/index/index_layout.h"
#include "storage/index/index_page.h"

namespace asofdb {
namespace {

// Takes entries in ascending order.
class IndexWriter {
 public:
  explicit IndexWriter(const IndexTarget& target)
      : target_(target),
        directory_(target.files.directory()),
        result_(target.files.name_new_file(target.part, target.index)),
        draft_(target.is_durable ? target.files.name_new_file(0, 0) : result_),
        pending_(file_header(FileKind::Index)) {
    directory_.require_writable();
    file_ = directory_.files().open(draft_->path(), OpenMode::Replace);
  }

  // `position_of` takes the number of one of the suffixes.
  template <typename PositionOf>
  void add(const StringRef& prefix, std::span<const uint64_t> suffixes, PositionOf position_of) {
    for (size_t done = 0; done < suffixes.size();) {
      const size_t count =
          std::min(suffixes.size() - done, index_layout::max_leaf_entries - leaf_.size());
      const std::span<const uint64_t> added = suffixes.subspan(done, count);
      note_keys(prefix, added);
      leaf_.add_keys(prefix.view(), added);
      uint64_t* positions = leaf_.numbers(index_layout::position).extend(count);
      for (size_t i = 0; i < count; ++i) positions[i] = position_of(done + i);
      done += count;
      if (leaf_.size() == index_layout::max_leaf_entries ||
          leaf_.prefix_bytes() >= index_layout::max_leaf_prefix_bytes) {
        end_leaf();
      }
    }
  }

  IndexFilePtr finish() {
    if (leaf_.size() > 0) end_leaf();
    if (section_.size() > 0) end_section();
    trailer_.root_size = write_page([&] { root_.write(pending_); });
    write_page([&] { append_number(pending_, trailer_); });
    flush();
    if (target_.is_durable) {
      directory_.sync(*file_);
      directory_.files().rename(draft_->path(), result_->path());
    }
    return result_;
  }

 private:
  uint64_t offset() const { return written_ + pending_.size(); }

  void note_keys(const StringRef& prefix, std::span<const uint64_t> suffixes) {
    trailer_.least_suffix = std::min(trailer_.least_suffix, suffixes.front());
    trailer_.greatest_suffix = std::max(trailer_.greatest_suffix, suffixes.back());
    const IndexPageWriter& last = leaf_.size() > 0 ? leaf_ : section_.size() > 0 ? section_ : root_;
    if (std::ranges::adjacent_find(suffixes) != suffixes.end() ||
        (last.size() > 0 && last.last_key() == EncodedKey{prefix, suffixes.front()})) {
      trailer_.has_equal_keys = 1;
    }
    if (!target_.has_filter) return;
    for (const uint64_t suffix : suffixes) {
      const uint64_t hash = EncodedKey{prefix, suffix}.hash();
      if (hashes_.empty() || hashes_.back() != hash) hashes_.push_back(hash);
    }
  }

  // Returns the page's size.
  template <typename Append>
  uint64_t write_page(Append append) {
    constexpr size_t bytes_per_write = size_t{256} << 10;
    if (pending_.size() >= bytes_per_write) flush();
    const size_t start = pending_.size();
    const uint64_t seed = result_->name().seed(offset());
    append();
    append_number(pending_, file_checksum(std::string_view(pending_).substr(start), seed));
    return pending_.size() - start;
  }

  void write_child(IndexPageWriter& child, IndexPageWriter& parent) {
    const EncodedKey last = child.last_key();
    parent.add_keys(last.prefix.view(), {&last.suffix, 1});
    parent.numbers(index_layout::page_offset).push_back(offset());
    parent.numbers(index_layout::page_size).push_back(write_page([&] { child.write(pending_); }));
    child.clear();
  }

  void end_leaf() {
    write_child(leaf_, section_);
    if (section_.size() == index_layout::max_section_leaves) end_section();
  }

  void end_section() {
    write_child(section_, root_);
    const auto append_filter = [&] { BloomFilter::write(hashes_, pending_); };
    root_.numbers(index_layout::filter_size)
        .push_back(target_.has_filter ? write_page(append_filter) : 0);
    hashes_.clear();
  }

  void flush() {
    file_->write(written_, pending_);
    written_ += pending_.size();
    pending_.clear();
  }

  const IndexTarget& target_;
  DataDirectory& directory_;
  IndexFilePtr result_;
  IndexFilePtr draft_;
  std::unique_ptr<File> file_;
  uint64_t written_ = 0;
  std::string pending_;

  IndexPageWriter leaf_{index_layout::leaf_numbers};
  IndexPageWriter section_{index_layout::section_numbers};
  IndexPageWriter root_{index_layout::root_numbers};
  std::vector<uint64_t> hashes_;  // of the section's keys
  index_layout::Trailer trailer_;
};

struct MergeInput {
  EncodedKey key;
  size_t number;

  friend std::strong_ordering operator<=>(const MergeInput&, const MergeInput&) = default;
};

// Restores a heap whose least element comes first, once that has grown.
void sift_first_input(std::span<MergeInput> heap) {
  for (size_t at = 0, child = 1; child < heap.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap.size() && heap[child + 1] < heap[child]) ++child;
    if (heap[at] < heap[child]) return;
    std::swap(heap[at], heap[child]);
  }
}

}  // namespace

IndexFilePtr write_index(const IndexTarget& target, const SortedKeys& keys,
                         std::span<const uint32_t> positions) {
  IndexWriter writer(target);
  for (size_t group = 0; group < keys.prefixes.size(); ++group) {
    const uint32_t begin = keys.group_begin(group);
    writer.add(keys.prefixes[group], {&keys.suffixes[begin], keys.group_ends[group] - begin},
               [&](size_t i) { return positions[keys.rows[begin + i]]; });
  }
  return writer.finish();
}

IndexFilePtr merge_indexes(const IndexTarget& target, std::span<const IndexFilePtr> inputs,
                           const Cancellation* cancellation) {
  constexpr size_t entries_per_check = 16384;
  std::deque<IndexCursor> cursors;
  std::vector<MergeInput> heap;
  for (const IndexFilePtr& input : inputs) {
    IndexCursor& cursor = cursors.emplace_back(*input, IndexAccess::Streaming);
    if (cursor.seek_first()) heap.push_back({cursor.key(), cursors.size() - 1});
  }
  std::sort(heap.begin(), heap.end(), [](const auto& a, const auto& b) { return a < b; });
  IndexWriter writer(target);
  for (size_t count = 0; !heap.empty(); ++count) {
    if (cancellation != nullptr && count % entries_per_check == 0) cancellation->check();
    MergeInput& least = heap[0];
    IndexCursor& cursor = cursors[least.number];
    writer.add(least.key.prefix, {&least.key.suffix, 1}, [&](size_t) { return cursor.position(); });
    if (cursor.next()) {
      least.key = cursor.key();
    } else {
      least = heap.back();
      heap.pop_back();
    }
    sift_first_input(heap);
  }
  return writer.finish();
}

void merge_last_runs(const IndexTarget& target, std::vector<IndexFilePtr>& runs, size_t width,
                     const Cancellation* cancellation) {
  while (runs.size() >= width) {
    const std::span<const IndexFilePtr> last = std::span(runs).last(width);
    uint64_t total = 0;
    for (const IndexFilePtr& run : last) total += run->stored_bytes();
    if (last[0]->stored_bytes() * width > 2 * total) return;
    IndexFilePtr merged = merge_indexes(target, last, cancellation);
    runs.resize(runs.size() - width);
    runs.push_back(std::move(merged));
    target.files.remove_discarded();
  }
}

}  // namespace asofdb
