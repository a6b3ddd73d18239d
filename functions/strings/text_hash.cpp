#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "functions/registry/function_registry.h"
#include "functions/strings/string_groups.h"

// hashtext. Programs derive advisory locks and shards from it, so it gives what PostgreSQL does on
// a little-endian machine: Bob Jenkins' lookup3 hash, with PostgreSQL's start and last block.
namespace asofdb {
namespace {

class JenkinsHash {
 public:
  static constexpr size_t block_bytes = 12;
  using Words = std::array<uint32_t, 3>;

  explicit JenkinsHash(size_t length) { words_.fill(0x9e3779b9 + length + 3'923'095); }

  void add_block(std::string_view bytes) {
    add(words_of(bytes));
    constexpr int rotations[] = {4, 6, 8, 16, 19, 4};
    for (size_t step = 0; step < std::size(rotations); ++step) {
      uint32_t& source = words_[(step + 2) % 3];
      words_[step % 3] = (words_[step % 3] - source) ^ std::rotl(source, rotations[step]);
      source += words_[(step + 1) % 3];
    }
  }

  // `rest` is less than a block.
  uint32_t finish(std::string_view rest) {
    Words last = words_of(rest);
    last[2] <<= 8;
    add(last);
    constexpr int rotations[] = {14, 11, 25, 16, 4, 14, 24};
    for (size_t step = 0; step < std::size(rotations); ++step) {
      const uint32_t source = words_[(step + 1) % 3];
      uint32_t& target = words_[(step + 2) % 3];
      target = (target ^ source) - std::rotl(source, rotations[step]);
    }
    return words_[2];
  }

 private:
  static Words words_of(std::string_view bytes) {
    Words words{};
    std::copy_n(bytes.begin(), std::min(bytes.size(), block_bytes),
                reinterpret_cast<char*>(words.data()));
    return words;
  }
  void add(const Words& added) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] += added[i];
  }

  Words words_;
};

int32_t hash_text(std::string_view text) {
  JenkinsHash hash(text.size());
  for (; text.size() >= JenkinsHash::block_bytes; text.remove_prefix(JenkinsHash::block_bytes)) {
    hash.add_block(text);
  }
  return static_cast<int32_t>(hash.finish(text));
}

}  // namespace

void register_text_hash(FunctionRegistry& registry) {
  registry.add_scalar("hashtext", hash_text).never_fails();
}

}  // namespace asofdb
