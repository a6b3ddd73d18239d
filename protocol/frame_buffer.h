#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "common/memory/buffer.h"

namespace asofdb {

// The longest message that is accepted before the client has logged in, and after.
constexpr size_t max_login_message_bytes = 10'000;
constexpr size_t max_message_bytes = size_t{1} << 30;

// A length field that no message of its type can have. The stream cannot be followed beyond it.
class FramingError : public std::runtime_error {
 public:
  FramingError(size_t length, size_t max_length)
      : std::runtime_error("invalid message length"), length(length), max_length(max_length) {}

  size_t length;
  size_t max_length;
};

struct Message {
  char type = 0;  // zero for the start-up packets, which have none
  std::string_view body;
};

// Cuts the bytes from a client into messages. It grows with the bytes that have really arrived, so
// a length field alone reserves no memory. Not thread-safe.
class FrameBuffer {
 public:
  // Messages longer than the buffer's first size are charged to `pool`, if there is one.
  explicit FrameBuffer(MemoryPool* pool = nullptr);

  // The next message if all of it is here. Its body is valid until the next call of `free_space`.
  // Both throw FramingError.
  std::optional<Message> next(size_t max_bytes);
  std::optional<Message> next_startup_packet();

  // Where to put more input, and how much was put there. Throws 53200 if it cannot grow.
  std::span<char> free_space();
  void add(size_t bytes) { end_ += bytes; }

  // The bytes that no returned message has covered.
  size_t size() const { return end_ - begin_; }

 private:
  std::optional<Message> cut(size_t type_bytes, size_t min_length, size_t max_length);
  void move_to(Buffer target);

  MemoryPool* pool_;
  Buffer bytes_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace asofdb
