#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/types/nested/json.h"

namespace asofdb {

// A view of a jsonb value, whose bytes must outlive it. Its first byte is its JsonKind. A string
// or number follows as text, and a boolean as one byte. A container has its depth (16 bits), its
// number of children and their end offsets (32 bits each), then the children, each a jsonb value
// of its own. An object's are its keys and values in turn, shortest key first.
class Jsonb {
 public:
  explicit Jsonb(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  JsonKind kind() const { return static_cast<JsonKind>(bytes_[0]); }
  bool is(JsonKind other) const { return kind() == other; }
  bool is_container() const { return is(JsonKind::Array) || is(JsonKind::Object); }

  bool boolean() const { return bytes_[1] != 0; }
  // A string's characters, or a number's digits as numeric prints them, however many there are.
  std::string_view text() const { return bytes_.substr(1); }

  // The elements of an array or the members of an object. Zero for a scalar.
  uint32_t size() const;
  // An array's element, or the value of an object's member.
  Jsonb at(uint32_t index) const;
  std::string_view key_at(uint32_t index) const;
  // Empty if there is no such key, or this is no object.
  std::optional<Jsonb> find(std::string_view key) const;

  void print(std::string& out) const;
  // As jsonb_pretty does.
  void print_indented(std::string& out) const;
  // Bytes that are equal, and sort, as the values do.
  void append_sort_key(std::string& out) const;

 private:
  Jsonb child(uint32_t index) const;

  std::string_view bytes_;
};

// Each of these returns the bytes of a jsonb value. Containers throw 54001 past max_json_depth.
std::string parse_jsonb(std::string_view text);
std::string jsonb_null();
std::string jsonb_boolean(bool value);
std::string jsonb_string(std::string_view text);
// From a number in JSON's syntax.
std::string jsonb_number(std::string_view text);
std::string jsonb_array(std::span<const std::string> elements);
// Keys are plain text. Of equal keys, the last wins.
std::string jsonb_object(std::vector<std::pair<std::string, std::string>> members);

}  // namespace asofdb
