#pragma once

#include <string_view>

#include "common/async/cancellation.h"
#include "common/async/task.h"

namespace asofdb {

// Bytes that arrive in order, from a client or a file. Calls never overlap, but may come from any
// worker, and must continue on a worker.
class ByteInput {
 public:
  virtual ~ByteInput() = default;
  // The next bytes, cut anywhere and valid until the next call. Empty only at the end, after which
  // it is not called again. A wait ends by throwing when `cancellation` is set.
  virtual Task<std::string_view> read(Cancellation& cancellation) = 0;
};

// Where bytes go, in order. Calls never overlap.
class ByteOutput {
 public:
  virtual ~ByteOutput() = default;
  // `bytes` stay valid until the task ends.
  virtual Task<void> write(std::string_view bytes) = 0;
  // Called once, after the last write, unless the statement failed.
  virtual Task<void> close() = 0;
};

}  // namespace asofdb
