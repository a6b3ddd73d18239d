#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace asofdb {

constexpr std::string_view utf8_byte_order_mark = "\xef\xbb\xbf";

struct Charset {
  // Nothing unless iconv knows the name, or it is PostgreSQL's spelling of one that it knows.
  static std::optional<Charset> named(std::string_view name);
  // The one whose byte-order mark starts the text, if any.
  static std::optional<Charset> marked_in(std::string_view start);

  bool is_utf8() const { return name == "UTF8"; }
  // Whether a character may hold zero bytes, as in UTF-16.
  bool is_wide() const;
  std::string iconv_name() const;

  std::string name = "UTF8";
};

}  // namespace asofdb
