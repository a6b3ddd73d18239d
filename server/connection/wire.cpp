#include "server/connection/wire.h"

namespace asofdb {

namespace {

// Text, such as an HTTP request, or a TLS handshake reads as a length above this.
constexpr size_t implausible_startup_bytes = size_t{1} << 24;

SqlError framing_refusal(const FramingError& error) {
  if (error.length <= error.max_length) return {SqlState::ProtocolViolation, error.what()};
  return {SqlState::ProgramLimitExceeded, "message of {} bytes exceeds the limit of {}",
          error.length, error.max_length};
}

}  // namespace

std::optional<Message> Wire::buffered_message(size_t max_bytes) {
  if (const SqlError* reason = activity_.termination()) throw SqlError(*reason);
  try {
    const std::optional<Message> message = input_.next(max_bytes);
    activity_.set_buffered_bytes(input_.size());
    return message;
  } catch (const FramingError& error) {
    give_up(framing_refusal(error));
  }
}

Task<void> Wire::read_more(Cancellation* cancellation) {
  std::span<char> space;
  try {
    space = input_.free_space();
  } catch (...) {
    give_up(to_sql_error(std::current_exception()));
  }
  const size_t count = co_await transport_.read(space, cancellation);
  if (count == 0) lose_client();
  input_.add(count);
}

Task<Message> Wire::receive(size_t max_bytes) {
  while (true) {
    if (const std::optional<Message> message = buffered_message(max_bytes)) co_return *message;
    co_await read_more();
  }
}

Task<Message> Wire::receive_startup_packet() {
  try {
    while (true) {
      if (const std::optional<Message> packet = input_.next_startup_packet()) co_return *packet;
      co_await read_more();
    }
  } catch (const FramingError& error) {
    if (error.length > error.max_length && error.length < implausible_startup_bytes) {
      give_up(framing_refusal(error));
    }
    lose_client();  // whatever is calling does not speak this protocol
  }
}

Task<void> Wire::send(std::string_view messages) {
  if (messages.size() < full_output_bytes) {
    output_ += messages;
    if (is_output_full()) co_await write_output(Output::Rows);
    co_return;
  }
  co_await write_output(Output::Rows);
  if (!co_await transport_.write(messages)) drop_or_give_up(Output::Rows);
}

Task<void> Wire::write_output(Output kind) {
  if (output_.empty()) co_return;
  const bool is_written = co_await transport_.write(output_);
  output_.clear();
  if (output_.capacity() > 8 * full_output_bytes) output_.shrink_to_fit();
  if (!is_written) drop_or_give_up(kind);
}

// A client that left with Terminate wants what it sent to run, though it reads no replies. A query
// whose rows nobody takes is still stopped, since those may never end.
void Wire::drop_or_give_up(Output undelivered) {
  if (undelivered == Output::Rows && !activity_.is_writing()) lose_client();
  if (activity_.termination() != nullptr) lose_client();
  const std::optional<HangUp> hang_up = transport_.hang_up();
  if (!hang_up || !hang_up->sent_terminate) lose_client();
}

void Wire::give_up(const SqlError& reason) {
  activity_.terminate(reason);
  throw SqlError(*activity_.termination());
}

void Wire::lose_client() {
  give_up({SqlState::ConnectionFailure, "connection to client lost"});
}

}  // namespace asofdb
