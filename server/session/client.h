#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "executor/formats/byte_stream.h"
#include "executor/query.h"
#include "protocol/fields.h"
#include "server/settings/session_settings.h"

namespace asofdb {

// What a client wants before each row of COPY TO STDOUT.
struct CopyRowPrefix {
  size_t size = 0;
  // `row` points at the prefix, and `row_bytes` includes it.
  void (*fill)(char* row, size_t row_bytes) = nullptr;
};

// Whoever a session answers: a connection or the command line. Calls never overlap, but may come
// from any thread. A task throws SqlError if the client has gone. Views are valid only during the
// call.
class Client {
 public:
  virtual ~Client() = default;

  // Before the rows of a statement that Session::run runs. `formats` is empty for all text.
  virtual void describe_rows(std::span<const Field> fields,
                             std::span<const ValueFormat> formats) = 0;
  virtual std::shared_ptr<const RowEncoder> row_encoder(std::span<const Field> fields,
                                                        std::span<const ValueFormat> formats,
                                                        SessionValuesPtr settings) = 0;
  // Whole rows, as that encoder made them or, in a COPY, each with its prefix.
  virtual Task<void> send_rows(std::string_view bytes) = 0;

  // One of these ends each statement that does not fail.
  virtual void complete(std::string_view tag) = 0;
  virtual void complete_empty() = 0;
  virtual void suspend() = 0;

  virtual void notify(Severity severity, const SqlError& notice) = 0;
  virtual void report_setting(std::string_view name, std::string_view value) = 0;

  virtual std::shared_ptr<ByteInput> begin_copy_in(ValueFormat format, size_t column_count) = 0;
  virtual CopyRowPrefix begin_copy_out(ValueFormat format, size_t column_count) = 0;
  // Bytes of a COPY that have no prefix yet, such as a header.
  virtual Task<void> send_copy_data(std::string_view bytes) = 0;
  virtual void end_copy_out() = 0;
};

}  // namespace asofdb
