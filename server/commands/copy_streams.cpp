#include "server/commands/copy_streams.h"

#include "executor/formats/copy_to.h"
#include "executor/formats/export/file_export.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

ValueFormat wire_format_of(const CopyOptions& options) {
  return options.is_binary() ? ValueFormat::Binary : ValueFormat::Text;
}

class ClientCopyInput final : public ByteInput {
 public:
  ClientCopyInput(Client& client, ValueFormat format, size_t column_count,
                  std::shared_ptr<CopyProgress> progress)
      : client_(client),
        format_(format),
        column_count_(column_count),
        progress_(std::move(progress)) {}

  Task<std::string_view> read(Cancellation& cancellation) override {
    if (!input_) input_ = client_.begin_copy_in(format_, column_count_);
    const std::string_view bytes = co_await input_->read(cancellation);
    progress_->bytes += std::ssize(bytes);
    co_return bytes;
  }

 private:
  Client& client_;
  ValueFormat format_;
  size_t column_count_;
  std::shared_ptr<CopyProgress> progress_;
  std::shared_ptr<ByteInput> input_;
};

class ClientCopyOutput final : public ByteOutput {
 public:
  explicit ClientCopyOutput(SessionContext& session) : session_(session) {}

  Task<void> write(std::string_view bytes) override {
    constexpr size_t piece_bytes = 1 << 20;
    for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
      co_await session_.client().send_copy_data(bytes.substr(at, piece_bytes));
      co_await session_.yield_point();
    }
  }
  Task<void> close() override { co_return; }

 private:
  SessionContext& session_;
};

class PrefixedRowEncoder final : public RowEncoder {
 public:
  PrefixedRowEncoder(std::shared_ptr<const CopyEncoder> format, CopyRowPrefix prefix)
      : format_(std::move(format)), prefix_(prefix) {}

  void encode(const Batch& batch, ResultChunk& chunk) const override {
    size_t row = chunk.row_ends.size();
    format_->encode(batch, prefix_.size, chunk.bytes, chunk.row_ends);
    for (; prefix_.fill != nullptr && row < chunk.row_ends.size(); ++row) {
      const size_t start = row == 0 ? 0 : chunk.row_ends[row - 1];
      prefix_.fill(chunk.bytes.data() + start, chunk.row_ends[row] - start);
    }
  }

 private:
  std::shared_ptr<const CopyEncoder> format_;
  CopyRowPrefix prefix_;
};

Task<uint64_t> write_batches(const CopyOut& copy, BatchWriter& writer) {
  const uint64_t count = co_await copy.rows.read(all_rows, nullptr, [&](ResultChunk& chunk) {
    copy.progress.rows += chunk.rows;
    return writer.write(std::move(chunk.batch));
  });
  co_await writer.finish();
  co_return count;
}

Task<uint64_t> send_whole_file(const CopyOut& copy) {
  Engine& engine = copy.session.engine();
  ClientCopyOutput output(copy.session);
  CountingOutput counted(output, copy.progress);
  const std::unique_ptr<BatchWriter> writer =
      make_batch_writer(copy.columns, copy.options, *copy.session.settings_for(copy.rows.fields()),
                        counted, engine.scheduler(), engine.memory(), engine.spill_space());
  co_return co_await write_batches(copy, *writer);
}

// Each row is a message. So is a line of column names, but the binary header joins what follows it.
Task<uint64_t> send_row_messages(const CopyOut& copy, CopyRowPrefix prefix) {
  Client& client = copy.session.client();
  const std::shared_ptr<const CopyEncoder> format =
      make_copy_encoder(copy.columns, copy.options, *copy.session.settings_for(copy.rows.fields()));
  std::string header = format->header();
  if (!header.empty() && !copy.options.is_binary()) {
    co_await client.send_copy_data(std::exchange(header, {}));
  }
  const auto send_chunk = [&](ResultChunk& chunk) -> Task<void> {
    std::string_view bytes = chunk.bytes;
    copy.progress.rows += chunk.rows;
    copy.progress.bytes += static_cast<int64_t>(bytes.size() - chunk.rows * prefix.size);
    if (!header.empty()) {
      header += bytes.substr(prefix.size, chunk.row_ends[0] - prefix.size);
      bytes.remove_prefix(chunk.row_ends[0]);
      co_await client.send_copy_data(std::exchange(header, {}));
    }
    co_await client.send_rows(bytes);
  };
  const uint64_t count = co_await copy.rows.read(
      all_rows, std::make_shared<PrefixedRowEncoder>(format, prefix), send_chunk);
  if (const std::string rest = header + format->trailer(); !rest.empty()) {
    co_await client.send_copy_data(rest);
  }
  co_return count;
}

}  // namespace

ShownCopy::ShownCopy(Activity& activity, Oid table, bool is_from, bool is_file)
    : activity_(activity), progress_(std::make_shared<CopyProgress>()) {
  progress_->table = table;
  progress_->is_from = is_from;
  progress_->is_file = is_file;
  activity.update([&](ActivityStatus& status) { status.copy = progress_; });
}

ShownCopy::~ShownCopy() {
  activity_.update([](ActivityStatus& status) { status.copy = nullptr; });
}

std::shared_ptr<ByteInput> client_copy_input(SessionContext& session, const CopyOptions& options,
                                             size_t column_count,
                                             std::shared_ptr<CopyProgress> progress) {
  return std::make_shared<ClientCopyInput>(session.client(), wire_format_of(options), column_count,
                                           std::move(progress));
}

Task<uint64_t> copy_to_client(const CopyOut& copy) {
  Client& client = copy.session.client();
  const CopyRowPrefix prefix =
      client.begin_copy_out(wire_format_of(copy.options), copy.columns.size());
  const uint64_t count =
      co_await (copy.options.format == CopyFormat::Parquet ? send_whole_file(copy)
                                                           : send_row_messages(copy, prefix));
  client.end_copy_out();
  co_return count;
}

Task<uint64_t> copy_to_file(const CopyOut& copy, std::string path) {
  SessionContext& session = copy.session;
  const std::unique_ptr<BatchWriter> writer =
      make_export_writer({copy.columns, copy.options, *session.settings_for(copy.rows.fields()),
                          session.engine().scheduler(), session.engine().memory(),
                          session.engine().spill_space(), session.cancellation(), copy.progress},
                         session.files(FileUse::Write), path);
  co_return co_await write_batches(copy, *writer);
}

}  // namespace asofdb
