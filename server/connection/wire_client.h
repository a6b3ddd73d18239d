#pragma once

#include "server/connection/wire.h"
#include "server/session/client.h"

namespace asofdb {

// Turns what a session says into protocol messages.
class WireClient final : public Client {
 public:
  explicit WireClient(Wire& wire) : wire_(wire) {}

  void describe_rows(std::span<const Field> fields, std::span<const ValueFormat> formats) override;
  std::shared_ptr<const RowEncoder> row_encoder(std::span<const Field> fields,
                                                std::span<const ValueFormat> formats,
                                                SessionValuesPtr settings) override;
  Task<void> send_rows(std::string_view bytes) override { return wire_.send(bytes); }

  void complete(std::string_view tag) override;
  void complete_empty() override;
  void suspend() override;

  void notify(Severity severity, const SqlError& notice) override;
  void report_setting(std::string_view name, std::string_view value) override;

  std::shared_ptr<ByteInput> begin_copy_in(ValueFormat format, size_t column_count) override;
  CopyRowPrefix begin_copy_out(ValueFormat format, size_t column_count) override;
  Task<void> send_copy_data(std::string_view bytes) override;
  void end_copy_out() override;

 private:
  Wire& wire_;
  // From describe_rows, which only the simple protocol calls, until those rows have their encoder.
  bool is_simple_query_ = false;
};

}  // namespace asofdb
