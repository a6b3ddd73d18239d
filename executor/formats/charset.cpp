#include "executor/formats/charset.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "common/types/ascii.h"

namespace asofdb {

std::optional<Charset> Charset::named(std::string_view name) {
  // After a slash, iconv takes orders to drop or replace what it cannot convert.
  if (std::ranges::none_of(name, ascii::is_letter) || name.find('/') != std::string_view::npos) {
    return std::nullopt;
  }
  const Charset encoding{ascii::uppered(name)};
  const std::string known_as = encoding.iconv_name();
  if (known_as == "UTF8" || known_as == "UTF-8" || known_as == "UNICODE" ||
      known_as == "SQL-ASCII") {
    return Charset();
  }
  const iconv_t converter = iconv_open("UTF-8", known_as.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  iconv_close(converter);
  return encoding;
}

std::optional<Charset> Charset::marked_in(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with(utf8_byte_order_mark)) return Charset();
  if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv))
    return Charset{"UTF-32"};
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return Charset{"UTF-16"};
  return std::nullopt;
}

bool Charset::is_wide() const {
  return name.starts_with("UCS") || (name.starts_with("UTF") && !is_utf8());
}

std::string Charset::iconv_name() const {
  std::string spelled = name;
  std::ranges::replace(spelled, '_', '-');
  if (spelled.starts_with("LATIN-") && spelled != "LATIN-9") spelled.erase(5, 1);
  if (spelled.starts_with("WIN") && ascii::is_digit(spelled[3])) spelled.replace(0, 3, "CP");
  return spelled;
}

}  // namespace asofdb
