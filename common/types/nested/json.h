#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// A json value is its text, exactly as it was written.
namespace asofdb {

constexpr int max_json_depth = 1000;

// In the order in which jsonb sorts them. Stored in jsonb values.
enum class JsonKind : uint8_t { Null, String, Number, Boolean, Array, Object };

// As json_typeof spells it.
std::string_view json_kind_name(JsonKind kind);

// Throws 22P02, or 54001 past max_json_depth.
void check_json(std::string_view text);

struct JsonMember {
  std::string key;  // with its escapes resolved
  std::string_view value;
};

// These take valid JSON, and return views of it without the white space around them.
std::string_view json_trimmed(std::string_view json);
JsonKind json_kind(std::string_view json);
// An array's elements one by one, or an object's keys and values in turn, repeated keys included.
// `position` starts at zero.
std::optional<std::string_view> next_json_part(std::string_view container, size_t& position);
// The text of a JSON string. Throws 22P05 for \u0000.
std::string json_unquote(std::string_view string);

// Appends `text` as a JSON string, with quotes.
void append_json_string(std::string_view text, std::string& out);

}  // namespace asofdb
