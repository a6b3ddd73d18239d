// A page of an index file, below its checksum. Whatever opens must be safe to search, and its
// entries must come back unchanged from being written again.

#include "storage/index/index_page.h"

#include "tests/fuzz/harness/fuzz_target.h"

namespace asofdb::fuzz {
namespace {

constexpr size_t numbers_per_entry = 2;
// A larger allocation is refused, as it would be by a server's memory limit.
constexpr size_t memory_limit = 64 << 20;
constexpr uint32_t max_compared_entries = 600;

IndexPage open_page(std::string_view bytes, MemoryPool& memory) {
  Buffer buffer(bytes.size());
  bytes.copy(buffer.as<char>(), bytes.size());
  return {std::move(buffer), bytes.size(), numbers_per_entry, &memory};
}

void add_entry(IndexPageWriter& writer, const EncodedKey& key, uint64_t first, uint64_t second) {
  writer.add_keys(key.prefix.view(), {&key.suffix, 1});
  writer.numbers(0).push_back(first);
  writer.numbers(1).push_back(second);
}

std::string written_page(const IndexPageWriter& writer) {
  std::string bytes;
  writer.write(bytes);
  return bytes;
}

}  // namespace

void run(std::string_view bytes) {
  MemoryPool memory(memory_limit);
  std::optional<IndexPage> page;
  if (!accepts([&] { page = open_page(bytes, memory); })) return;
  const uint32_t count = std::min(page->size(), max_compared_entries);
  IndexPageWriter writer(numbers_per_entry);
  for (uint32_t entry = 0; entry < count; ++entry) {
    require(page->lower_bound(page->key(entry)) <= page->size(), "a search stays within the page");
    add_entry(writer, page->key(entry), page->number(0, entry), page->number(1, entry));
  }
  const IndexPage copy = open_page(written_page(writer), memory);
  require(copy.size() == count, "a page keeps all its entries");
  for (uint32_t entry = 0; entry < count; ++entry) {
    require(copy.key(entry) == page->key(entry) &&
                copy.number(0, entry) == page->number(0, entry) &&
                copy.number(1, entry) == page->number(1, entry),
            "a page reads back its entries");
  }
}

std::vector<std::string> seeds() {
  std::vector<std::string> seeds;
  for (const uint64_t count : {0, 1, 40}) {
    for (const uint64_t group_size : {1, 7, 100}) {
      IndexPageWriter writer(numbers_per_entry);
      for (uint64_t i = 0; i < count; ++i) {
        const std::string prefix = fmt::format("{:0{}}", i / group_size, 2 + 3 * group_size);
        add_entry(writer, {StringRef(prefix), i << group_size % 50}, i * 1000, 5);
      }
      seeds.push_back(written_page(writer));
    }
  }
  return seeds;
}

}  // namespace asofdb::fuzz
