#pragma once

#include <cstdint>

namespace asofdb {

// What LC_CTYPE decides: which characters have a case, and belong to classes such as the letters.
enum class Ctype : uint8_t {
  Ascii,    // the locale C
  Unicode,  // the locale C.UTF-8, as the C library defines it
  Icu,
  // ICU changes case differently in these languages only.
  IcuTurkish,
  IcuLithuanian,
  IcuGreek,
  IcuDutch,
  IcuArmenian,
};

constexpr bool is_icu(Ctype ctype) {
  return ctype >= Ctype::Icu;
}

}  // namespace asofdb
