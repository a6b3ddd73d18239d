#include "server/cli/terminal_client.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "server/cli/error_text.h"

namespace asofdb {

namespace {

class StandardInput final : public ByteInput {
 public:
  Task<std::string_view> read(Cancellation&) override {
    const ssize_t count = ::read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (count < 0) {
      throw SqlError(SqlState::IoError, "could not read standard input: {}", std::strerror(errno));
    }
    co_return std::string_view(buffer_.data(), count);
  }

 private:
  std::string buffer_ = std::string(size_t{1} << 20, '\0');
};

class ScriptInput final : public ByteInput {
 public:
  explicit ScriptInput(ScriptReader& script) : script_(script) {}

  Task<std::string_view> read(Cancellation&) override {
    data_ = script_.next_copy_data();
    co_return data_;
  }

 private:
  ScriptReader& script_;
  std::string data_;
};

}  // namespace

void TerminalClient::describe_rows(std::span<const Field> fields, std::span<const ValueFormat>) {
  printer_ = format_ == "csv"    ? make_csv_printer(fields)
             : format_ == "json" ? make_json_printer(fields)
                                 : make_table_printer(fields, memory_);
}

std::shared_ptr<const RowEncoder> TerminalClient::row_encoder(std::span<const Field>,
                                                              std::span<const ValueFormat>,
                                                              SessionValuesPtr settings) {
  return printer_->encoder(std::move(settings));
}

Task<void> TerminalClient::send_rows(std::string_view bytes) {
  static const bool prints_to_terminal = isatty(STDOUT_FILENO) != 0;
  if (prints_to_terminal) progress_.erase();
  printer_ ? printer_->print(bytes) : write_output(bytes);
  co_return;
}

// Tags would spoil data that is meant for another program.
void TerminalClient::complete(std::string_view tag) {
  progress_.erase();
  const bool had_data = std::exchange(has_copied_out_, false) || printer_ != nullptr;
  if (printer_) std::exchange(printer_, nullptr)->finish();
  if (format_ == "table" && !had_data) write_output(fmt::format("{}\n", tag));
}

void TerminalClient::notify(Severity severity, const SqlError& notice) {
  progress_.erase();
  print_report(severity, notice);
}

std::shared_ptr<ByteInput> TerminalClient::begin_copy_in(ValueFormat, size_t) {
  if (script_ != nullptr) return std::make_shared<ScriptInput>(*script_);
  return std::make_shared<StandardInput>();
}

}  // namespace asofdb
