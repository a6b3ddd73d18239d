#pragma once

#include <simdjson.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/types/nested/json.h"
#include "executor/formats/json/record_bounds.h"

// Only this folder may include this header, as simdjson's is slow to compile.
namespace asofdb {

// The keys of one file's records, in order of first appearance.
class RecordKeys {
 public:
  size_t add(std::string_view key);
  std::optional<size_t> find(std::string_view key) const;
  // A quick test, which fails for a key with escapes.
  bool is_at(size_t position, simdjson::ondemand::raw_json_string key) const {
    return position < names_.size() && is_plain_[position] != 0 &&
           key.unsafe_is_equal(std::string_view(names_[position]));
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::vector<char> is_plain_;
  std::unordered_map<std::string, size_t> positions_;
};

struct RecordValue {
  JsonKind kind;
  // As it stands in the file.
  std::string_view json;
  // The same, but for a string its characters.
  std::string_view text;
};

// The records of a chunk, and their members. A value is decoded only if it is asked for, and lasts
// until the next record. It refers to its arguments. Not thread-safe. Errors have no context.
class JsonRecords {
 public:
  JsonRecords(const InputChunk& chunk, const RecordKeys& keys, MemoryPool* pool);

  bool next_record();
  bool next_member();
  // The position of the member's key, or nothing if it is the unknown `key`.
  std::optional<size_t> position() const { return position_; }
  std::string_view key() const { return key_; }
  // At most once for each member.
  RecordValue value();
  // On which the record starts.
  uint64_t line() const;

 private:
  bool load_group();
  void copy_group();

  const InputChunk& chunk_;
  const RecordKeys& keys_;
  RecordBounds bounds_;
  // Some records as one array, since simdjson is slow to start on a short text.
  PodArray<char> group_;
  size_t group_bytes_ = size_t{8} << 10;
  bool has_escapes_ = false;
  // Where the group's records start in the chunk, and its last ends.
  std::vector<size_t> begins_;
  size_t end_ = 0;
  size_t next_record_ = 0;
  size_t begin_ = 0;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
  simdjson::ondemand::array_iterator records_;
  simdjson::ondemand::object_iterator members_;
  simdjson::ondemand::field member_;
  bool is_first_member_ = true;
  std::optional<size_t> position_;
  std::string_view key_;
};

}  // namespace asofdb
