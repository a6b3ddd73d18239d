#pragma once

#include <string>

#include "server/cli/progress_line.h"
#include "server/cli/result_printer.h"
#include "server/cli/script_reader.h"
#include "server/session/client.h"

namespace asofdb {

// Prints what a session says: results on standard output, notices on standard error. It blocks the
// calling thread while it reads or writes, which delays no other session, as there is none.
class TerminalClient final : public Client {
 public:
  // COPY FROM STDIN reads on in `script`, or reads standard input if that is null.
  TerminalClient(std::string format, MemoryPool& memory, ProgressLine& progress,
                 ScriptReader* script)
      : format_(std::move(format)), memory_(memory), progress_(progress), script_(script) {}

  void describe_rows(std::span<const Field> fields, std::span<const ValueFormat> formats) override;
  std::shared_ptr<const RowEncoder> row_encoder(std::span<const Field> fields,
                                                std::span<const ValueFormat> formats,
                                                SessionValuesPtr settings) override;
  Task<void> send_rows(std::string_view bytes) override;

  void complete(std::string_view tag) override;
  void complete_empty() override {}
  void suspend() override {}

  void notify(Severity severity, const SqlError& notice) override;
  void report_setting(std::string_view, std::string_view) override {}

  std::shared_ptr<ByteInput> begin_copy_in(ValueFormat format, size_t column_count) override;
  CopyRowPrefix begin_copy_out(ValueFormat, size_t) override { return {}; }
  Task<void> send_copy_data(std::string_view bytes) override { return send_rows(bytes); }
  void end_copy_out() override { has_copied_out_ = true; }

 private:
  std::string format_;
  MemoryPool& memory_;
  ProgressLine& progress_;
  ScriptReader* script_;
  std::unique_ptr<ResultPrinter> printer_;  // while there is a result
  bool has_copied_out_ = false;
};

}  // namespace asofdb
