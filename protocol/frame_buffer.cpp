#include "protocol/frame_buffer.h"

#include <cstring>

#include "protocol/big_endian.h"

namespace asofdb {

namespace {

constexpr size_t first_buffer_bytes = 16 << 10;
// A client that fills the buffer gets a larger one, up to this size, so as to be read in few calls.
constexpr size_t streaming_buffer_bytes = 256 << 10;

// As in PostgreSQL, only messages that carry SQL or data may be long. Waiting for the rest of any
// other would hang a client that has lost its place in the stream.
bool is_plausible_length(char type, size_t length) {
  constexpr size_t max_short_message_bytes = 10'000;
  return length <= max_short_message_bytes ||
         std::string_view("QPBFd").find(type) != std::string_view::npos;
}

}  // namespace

FrameBuffer::FrameBuffer(MemoryPool* pool) : pool_(pool), bytes_(first_buffer_bytes) {}

std::optional<Message> FrameBuffer::next(size_t max_bytes) {
  return cut(1, 4, max_bytes);
}

std::optional<Message> FrameBuffer::next_startup_packet() {
  return cut(0, 8, max_login_message_bytes);
}

std::optional<Message> FrameBuffer::cut(size_t type_bytes, size_t min_length, size_t max_length) {
  const char* start = bytes_.as<char>() + begin_;
  const size_t available = end_ - begin_;
  if (available < type_bytes + 4) return std::nullopt;
  const size_t length = load_big_endian<uint32_t>(start + type_bytes);
  const char type = type_bytes == 0 ? '\0' : *start;
  if (length < min_length || length > max_length || !is_plausible_length(type, length)) {
    throw FramingError(length, max_length);
  }
  if (available < type_bytes + length) return std::nullopt;
  begin_ += type_bytes + length;
  return Message{type, {start + type_bytes + 4, length - 4}};
}

std::span<char> FrameBuffer::free_space() {
  const size_t held = end_ - begin_;
  const size_t size = bytes_.size();
  if (end_ == size && (held > size / 2 || size < streaming_buffer_bytes)) {
    move_to(Buffer(size * 2, size < streaming_buffer_bytes ? nullptr : pool_));
  } else if (held == 0 && size > streaming_buffer_bytes) {
    move_to(Buffer(first_buffer_bytes));
  } else if (begin_ > 0) {
    std::memmove(bytes_.data(), bytes_.data() + begin_, held);
    begin_ = 0;
    end_ = held;
  }
  return {bytes_.as<char>() + end_, bytes_.size() - end_};
}

void FrameBuffer::move_to(Buffer target) {
  std::memcpy(target.data(), bytes_.data() + begin_, end_ - begin_);
  bytes_ = std::move(target);
  end_ -= begin_;
  begin_ = 0;
}

}  // namespace asofdb
