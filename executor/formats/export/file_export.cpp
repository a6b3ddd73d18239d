#include "executor/formats/export/file_export.h"

#include <filesystem>

#include "executor/formats/compression/compressed_output.h"

namespace asofdb {
namespace {

class OwningWriter final : public BatchWriter {
 public:
  OwningWriter(const FileExport& what, std::unique_ptr<ByteOutput> file)
      : file_(std::move(file)),
        counted_(*file_, what.progress),
        writer_(make_batch_writer(what.columns, what.options, what.settings, counted_,
                                  what.scheduler, what.memory, what.spill_space)) {}

  Task<void> write(Batch batch) override { return writer_->write(std::move(batch)); }
  Task<void> finish() override { return writer_->finish(); }

 private:
  std::unique_ptr<ByteOutput> file_;
  CountingOutput counted_;
  std::unique_ptr<BatchWriter> writer_;
};

}  // namespace

std::unique_ptr<BatchWriter> make_export_writer(FileExport what, const FileAccess& access,
                                                const std::string& path) {
  what.options.quotes_header_rows = what.options.format == CopyFormat::Csv;
  std::string resolved = access.resolve(path);
  if (what.options.partition_by.empty()) {
    return make_file_writer(what, std::move(resolved), path, Durability::SyncOnClose);
  }
  // The folder is built beside its target, so that place must be allowed too.
  access.resolve(std::filesystem::path(resolved + "/..").lexically_normal());
  return make_partition_writer(std::move(what), std::move(resolved));
}

std::unique_ptr<BatchWriter> make_file_writer(const FileExport& what, std::string path,
                                              const std::string& name, Durability durability) {
  std::unique_ptr<ByteOutput> file = create_file(std::move(path), what.scheduler, durability);
  // Parquet compresses its own pages, and no reader expects more.
  const FileCodec* codec = what.options.format == CopyFormat::Parquet
                               ? nullptr
                               : what.options.file_codec.value_or(codec_of_path(name));
  if (codec != nullptr) {
    const std::string inner_name = std::filesystem::path(uncompressed_path(name)).filename();
    file = compressed(std::move(file), *codec, inner_name, what.scheduler);
  }
  return std::make_unique<OwningWriter>(what, std::move(file));
}

}  // namespace asofdb
