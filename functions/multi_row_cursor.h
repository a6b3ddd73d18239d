#pragma once

#include "functions/set_function.h"

namespace asofdb {

// A cursor that can go on to the calls of the later rows of its arguments. Where most sets have a
// row or two, that saves a cursor and a batch for each.
class MultiRowCursor : public SetCursor {
 public:
  // Used instead of `next`. At most as many rows as `sources` has room for, each with the row of
  // the arguments that it came from. An empty batch at the end.
  virtual Batch next_of_all(std::span<uint32_t> sources) = 0;
};

}  // namespace asofdb
