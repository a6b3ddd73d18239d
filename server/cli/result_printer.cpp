#include "server/cli/result_printer.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace asofdb {

namespace {

SqlError output_failure() {
  return {SqlState::IoError, "could not write to standard output: {}", std::strerror(errno)};
}

}  // namespace

void write_output(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) throw output_failure();
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw output_failure();
}

CellEncoder::CellEncoder(std::span<const Field> fields, SessionValuesPtr settings, std::string open,
                         std::string separator, std::string close)
    : settings_(std::move(settings)),
      open_(std::move(open)),
      separator_(std::move(separator)),
      close_(std::move(close)) {
  for (const Field& field : fields) printers_.push_back(text_printer(field.type));
}

void CellEncoder::encode(const Batch& batch, ResultChunk& chunk) const {
  std::string text;
  for (uint32_t row = 0; row < batch.size; ++row) {
    chunk.bytes += open_;
    for (size_t i = 0; i < printers_.size(); ++i) {
      if (i > 0) chunk.bytes += separator_;
      const bool is_null = batch.columns[i].is_null(row);
      text.clear();
      if (!is_null) printers_[i](batch.columns[i], row, *settings_, text);
      append_cell(i, is_null ? nullptr : &text, chunk.bytes);
    }
    chunk.bytes += close_;
    chunk.row_ends.push_back(chunk.bytes.size());
  }
}

}  // namespace asofdb
