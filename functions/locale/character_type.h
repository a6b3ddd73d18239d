#pragma once

#include <cstdint>

namespace asofdb {

// What LC_CTYPE decides: which characters have a case, and belong to classes such as the letters.
enum class Ctype : uint8_t {
  Ascii,    // the locale C
  Unicode,  // the locale C.UTF-8, as the C library defines it
};

}  // namespace asofdb
