#include "server/connection/wire_client.h"

#include <algorithm>
#include <utility>

#include "protocol/big_endian.h"
#include "protocol/data_rows.h"
#include "protocol/server_messages.h"

namespace asofdb {

namespace {

class DataRowEncoder final : public RowEncoder {
 public:
  DataRowEncoder(std::span<const Field> fields, std::span<const ValueFormat> formats,
                 SessionValuesPtr settings)
      : settings_(std::move(settings)), writer_(fields, formats, *settings_) {}

  void encode(const Batch& batch, ResultChunk& chunk) const override {
    writer_.append(batch, chunk.bytes, chunk.row_ends);
  }

 private:
  SessionValuesPtr settings_;
  DataRowWriter writer_;
};

// Drivers refuse or misread more than six digits of a second. pg_dump asks for lossless text with
// extra_float_digits = 3. So does JDBC, which cannot read it, but in the extended protocol.
SessionValuesPtr for_result_columns(SessionValuesPtr settings, std::span<const Field> fields,
                                    bool is_simple_query) {
  const auto may_have_nanoseconds = [](const Field& field) {
    return field.type.has_nanoseconds() || field.type.id == TypeId::Record;
  };
  const bool is_lossless = is_simple_query && settings->extra_float_digits == 3;
  if (is_lossless || std::ranges::none_of(fields, may_have_nanoseconds)) return settings;
  auto limited = std::make_shared<SessionValues>(*settings);
  limited->printed_second_digits = settings->timestamp_digits;
  return limited;
}

// The data of COPY FROM STDIN.
class CopyDataInput final : public ByteInput {
 public:
  explicit CopyDataInput(Wire& wire) : wire_(wire) {}

  Task<std::string_view> read(Cancellation& cancellation) override {
    if (!wire_.output().empty()) co_await wire_.flush();
    while (true) {
      const std::optional<Message> message = wire_.buffered_message();
      if (!message) {
        co_await wire_.read_more(&cancellation);
      } else if (const std::optional<std::string_view> data = data_of(*message)) {
        co_return *data;
      }
    }
  }

 private:
  // Empty at the end, and nothing for a message to pass over.
  std::optional<std::string_view> data_of(const Message& message) {
    switch (message.type) {
      case 'd': return message.body.empty() ? std::nullopt : std::optional(message.body);
      case 'c': return std::string_view();
      case 'H':
      case 'S': return std::nullopt;
      case 'f':
        throw SqlError(SqlState::QueryCanceled, "COPY from stdin failed: {}",
                       decode_text_message(message.body));
      default:
        wire_.give_up({SqlState::ProtocolViolation,
                       "unexpected message type 0x{:02X} during COPY from stdin",
                       static_cast<uint8_t>(message.type)});
    }
  }

  Wire& wire_;
};

void fill_copy_data_header(char* row, size_t row_bytes) {
  row[0] = 'd';
  store_big_endian(row + 1, static_cast<uint32_t>(row_bytes - 1));
}

}  // namespace

void WireClient::describe_rows(std::span<const Field> fields,
                               std::span<const ValueFormat> formats) {
  write_row_description(wire_.output(), fields, formats);
  is_simple_query_ = true;
}

std::shared_ptr<const RowEncoder> WireClient::row_encoder(std::span<const Field> fields,
                                                          std::span<const ValueFormat> formats,
                                                          SessionValuesPtr settings) {
  const bool is_simple_query = std::exchange(is_simple_query_, false);
  return std::make_shared<DataRowEncoder>(
      fields, formats, for_result_columns(std::move(settings), fields, is_simple_query));
}

void WireClient::complete(std::string_view tag) {
  write_command_complete(wire_.output(), tag);
}

void WireClient::complete_empty() {
  write_signal(wire_.output(), Signal::EmptyQuery);
}

void WireClient::suspend() {
  write_signal(wire_.output(), Signal::PortalSuspended);
}

void WireClient::notify(Severity severity, const SqlError& notice) {
  write_report(wire_.output(), severity, notice);
}

void WireClient::report_setting(std::string_view name, std::string_view value) {
  write_parameter_status(wire_.output(), name, value);
}

std::shared_ptr<ByteInput> WireClient::begin_copy_in(ValueFormat format, size_t column_count) {
  write_copy_in_response(wire_.output(), format, column_count);
  return std::make_shared<CopyDataInput>(wire_);
}

CopyRowPrefix WireClient::begin_copy_out(ValueFormat format, size_t column_count) {
  write_copy_out_response(wire_.output(), format, column_count);
  return {5, fill_copy_data_header};
}

Task<void> WireClient::send_copy_data(std::string_view bytes) {
  std::string message;
  write_copy_data(message, bytes);
  co_await wire_.send(message);
}

void WireClient::end_copy_out() {
  write_signal(wire_.output(), Signal::CopyDone);
}

}  // namespace asofdb
