#pragma once

#include <string>
#include <string_view>

#include "common/types/bytes.h"

namespace asofdb {

// A value of point. A vector holds the bytes of this struct.
struct PlanePoint {
  double x = 0;
  double y = 0;

  static PlanePoint from_stored(std::string_view bytes) {
    return unaligned::load<PlanePoint>(bytes);
  }
  std::string_view stored() const { return {reinterpret_cast<const char*>(this), sizeof(*this)}; }

  // Throws 22P02 or 22003.
  static PlanePoint parse(std::string_view text);
  void print(int extra_digits, std::string& out) const;
};

}  // namespace asofdb
