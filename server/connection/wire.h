#pragma once

#include <cstdint>
#include <string>

#include "protocol/frame_buffer.h"
#include "server/connection/transport.h"

namespace asofdb {

// Buffered messages over a transport. When the stream ends, fails or cannot be followed, it
// terminates the activity and throws the reason. One coroutine at a time may use it.
class Wire {
 public:
  Wire(Transport& transport, Activity& activity, MemoryPool& memory)
      : transport_(transport), activity_(activity), input_(&memory) {}

  Transport& transport() { return transport_; }
  Activity& activity() { return activity_; }

  // A message's body is valid until more input is read.
  std::optional<Message> buffered_message(size_t max_bytes = max_message_bytes);
  Task<void> read_more(Cancellation* cancellation = nullptr);
  Task<Message> receive(size_t max_bytes);
  Task<Message> receive_startup_packet();
  size_t unread_bytes() const { return input_.size(); }

  // Messages are appended here, and wait for `flush` or for the buffer to fill.
  std::string& output() { return output_; }
  bool is_output_full() const { return output_.size() >= full_output_bytes; }
  Task<void> send(std::string_view messages);
  // If the client has left with Terminate, what cannot be delivered is dropped.
  Task<void> flush() { return write_output(Output::Replies); }

  // Ends the session with a FATAL error.
  [[noreturn]] void give_up(const SqlError& reason);

 private:
  static constexpr size_t full_output_bytes = 8 << 10;

  enum class Output : uint8_t { Replies, Rows };

  Task<void> write_output(Output kind);
  void drop_or_give_up(Output undelivered);
  [[noreturn]] void lose_client();

  Transport& transport_;
  Activity& activity_;
  FrameBuffer input_;
  std::string output_;
};

}  // namespace asofdb
