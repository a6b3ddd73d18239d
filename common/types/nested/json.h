#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
std::vector<std::string_view> json_elements(std::string_view array);
// In the order written, repeated keys included.
std::vector<JsonMember> json_members(std::string_view object);
// The text of a JSON string. Throws 22P05 for \u0000.
std::string json_unquote(std::string_view string);

// Appends `text` as a JSON string, with quotes.
void append_json_string(std::string_view text, std::string& out);

}  // namespace asofdb
