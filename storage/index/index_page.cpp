#include "storage/index/index_page.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "storage/file/file_format.h"

namespace asofdb {
namespace {

// These bound what a small page can unpack to.
constexpr size_t max_shared_prefix_bytes = 255;
constexpr uint32_t max_page_entries = 1 << 24;

void write_numbers(const PodArray<uint64_t>& numbers, std::string& out) {
  uint64_t least = numbers.empty() ? 0 : numbers[0];
  uint64_t greatest = least;
  for (const uint64_t number : numbers) {
    least = std::min(least, number);
    greatest = std::max(greatest, number);
  }
  const size_t width = (std::bit_width(greatest - least) + 7) / 8;
  append_number(out, least);
  out += static_cast<char>(width);
  if (width == 0) return;
  const size_t start = out.size();
  out.resize(start + numbers.size() * width + sizeof(uint64_t));
  char* target = out.data() + start;
  for (const uint64_t number : numbers) {
    const uint64_t offset = number - least;
    std::memcpy(target, &offset, sizeof(offset));
    target += width;
  }
  out.resize(out.size() - sizeof(uint64_t));
}

std::string_view take_page_bytes(std::string_view& rest, uint64_t count) {
  expect_sound_page(count <= rest.size());
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

template <typename T>
T take_page_number(std::string_view& rest) {
  return number_at<T>(take_page_bytes(rest, sizeof(T)), 0);
}

// The first of [begin, end) that fails a test which only the earlier ones pass.
template <typename Test>
uint32_t first_failing(uint32_t begin, uint32_t end, Test test) {
  const auto indexes = std::views::iota(begin, end);
  return begin + (std::ranges::partition_point(indexes, test) - indexes.begin());
}

}  // namespace

void expect_sound_page(bool condition) {
  if (!condition) throw SqlError(SqlState::DataCorrupted, "a page cannot be decoded");
}

void IndexPageWriter::add_keys(std::string_view prefix, std::span<const uint64_t> suffixes) {
  if (group_ends_.empty() || prefix != last_prefix_) {
    const size_t common = std::ranges::mismatch(prefix, last_prefix_).in1 - prefix.begin();
    const size_t shared = std::min(common, max_shared_prefix_bytes);
    group_ends_.push_back(0);
    shared_sizes_.push_back(shared);
    own_sizes_.push_back(prefix.size() - shared);
    prefix_bytes_ += prefix.substr(shared);
    last_prefix_ = prefix;
  }
  suffixes_.append(suffixes);
  group_ends_.back() = suffixes_.size();
}

void IndexPageWriter::write(std::string& out) const {
  append_number<uint32_t>(out, size());
  append_number<uint32_t>(out, group_ends_.size());
  write_numbers(group_ends_, out);
  write_numbers(suffixes_, out);
  for (const PodArray<uint64_t>& list : numbers_) write_numbers(list, out);
  write_numbers(shared_sizes_, out);
  write_numbers(own_sizes_, out);
  out += prefix_bytes_;
}

void IndexPageWriter::clear() {
  for (PodArray<uint64_t>* list : {&group_ends_, &shared_sizes_, &own_sizes_, &suffixes_}) {
    list->clear();
  }
  for (PodArray<uint64_t>& list : numbers_) list.clear();
  prefix_bytes_.clear();
  last_prefix_.clear();
}

IndexPage::IndexPage(Buffer bytes, size_t size, size_t numbers_per_entry, MemoryPool* pool)
    : bytes_(std::move(bytes)), prefixes_(pool), long_prefixes_(pool) {
  std::string_view rest(bytes_.as<char>(), size);
  size_ = take_page_number<uint32_t>(rest);
  const auto group_count = take_page_number<uint32_t>(rest);
  expect_sound_page(size_ <= max_page_entries);
  group_ends_ = take_numbers(rest, group_count);
  uint64_t end = 0;
  for (uint32_t group = 0; group < group_count; ++group) {
    expect_sound_page(group_ends_[group] > end);
    end = group_ends_[group];
  }
  expect_sound_page(end == size_);
  suffixes_ = take_numbers(rest, size_);
  while (numbers_.size() < numbers_per_entry) numbers_.push_back(take_numbers(rest, size_));
  prefixes_.resize(group_count);
  read_prefixes(rest);
  expect_sound_page(rest.empty());
}

// Reading a whole word for the last number stays within the Buffer's padding.
IndexPage::PackedNumbers IndexPage::take_numbers(std::string_view& rest, size_t count) {
  const auto base = take_page_number<uint64_t>(rest);
  const size_t width = take_page_number<uint8_t>(rest);
  expect_sound_page(width <= sizeof(uint64_t));
  const char* start = rest.begin();
  take_page_bytes(rest, count * width);
  return {start, base, width == 0 ? 0 : ~uint64_t{0} >> (64 - 8 * width), width};
}

void IndexPage::read_prefixes(std::string_view& rest) {
  const PackedNumbers shared_sizes = take_numbers(rest, prefixes_.size());
  const PackedNumbers own_sizes = take_numbers(rest, prefixes_.size());
  std::string prefix;
  for (size_t group = 0; group < prefixes_.size(); ++group) {
    expect_sound_page(shared_sizes[group] <= std::min(prefix.size(), max_shared_prefix_bytes));
    prefix.resize(shared_sizes[group]);
    prefix += take_page_bytes(rest, own_sizes[group]);
    expect_sound_page(!prefix.empty());
    prefixes_[group] = long_prefixes_.copy(prefix);
  }
}

EncodedKey IndexPage::key(uint32_t entry) const {
  const auto ends_before = [&](uint32_t group) { return group_ends_[group] <= entry; };
  const uint32_t group =
      prefixes_.size() == size_ ? entry : first_failing(0, prefixes_.size(), ends_before);
  return {prefixes_[group], suffixes_[entry]};
}

uint32_t IndexPage::lower_bound(const EncodedKey& key) const {
  const size_t group = std::ranges::lower_bound(prefixes_, key.prefix) - prefixes_.begin();
  if (group == prefixes_.size() || prefixes_[group] != key.prefix) return group_begin(group);
  return first_failing(group_begin(group), group_ends_[group],
                       [&](uint32_t entry) { return suffixes_[entry] < key.suffix; });
}

size_t IndexPage::memory_bytes() const {
  return bytes_.size() + prefixes_.capacity() * sizeof(StringRef) +
         long_prefixes_.allocated_bytes();
}

}  // namespace asofdb
