#include "executor/formats/copy_from.h"

#include "executor/formats/copy/binary_rows.h"
#include "executor/formats/copy/text_rows.h"
#include "executor/formats/parquet/copy_parquet.h"
#include "executor/formats/records/chunk_source.h"
#include "planner/plan/nodes.h"

namespace asofdb {
namespace {

// Reads `input`, or the file at `path` if there is none.
class CopyRows final : public TableFunction, public std::enable_shared_from_this<CopyRows> {
 public:
  CopyRows(CopyTarget target, std::shared_ptr<ByteInput> input, std::string path)
      : target_(std::move(target)), input_(std::move(input)), path_(std::move(path)) {}

  const std::vector<NamedType>& columns() const override { return target_.columns; }
  double estimated_rows() const override { return 1e6; }

  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& /*hints*/,
                               QueryContext& query) const override {
    if (target_.options.format == CopyFormat::Parquet) {
      return parquet::open_copy_source(target_, scan.columns, input_, path_, query);
    }
    const auto self = shared_from_this();
    auto feed = input_
                    ? feed_from_input(input_, make_chunker(query))
                    : feed_from_files({path_}, InputFile::Kind::RegularOrPipe,
                                      [self, &query](size_t) { return self->make_chunker(query); });
    return make_chunk_source(
        std::move(feed),
        [self, wanted = scan.columns, &query](const Chunk& chunk) {
          return self->parse(chunk, wanted, query);
        },
        query);
  }

 private:
  std::unique_ptr<Chunker> make_chunker(QueryContext& query) const {
    const CopyOptions& options = target_.options;
    const bool is_binary = options.is_binary();
    return std::make_unique<Chunker>(
        is_binary ? make_binary_scanner(target_.columns.size())
                  : make_line_scanner(dialect_of(options), &query.memory),
        is_binary ? TextEncoding::Utf8 : options.encoding, chunk_bytes_for(query), &query.memory);
  }

  std::vector<Batch> parse(const Chunk& chunk, std::span<const ScanColumn> wanted,
                           QueryContext& query) const {
    std::vector<Batch> batches = target_.options.is_binary()
                                     ? parse_binary_rows(chunk, target_, query)
                                     : parse_text_rows(chunk, target_, query);
    for (Batch& batch : batches) {
      const std::vector<Vector> all = std::exchange(batch.columns, {});
      for (const ScanColumn& column : wanted) batch.columns.push_back(all[column.index]);
    }
    return batches;
  }

  CopyTarget target_;
  std::shared_ptr<ByteInput> input_;
  std::string path_;
};

}  // namespace

std::shared_ptr<const TableFunction> copy_from_input(CopyTarget target,
                                                     std::shared_ptr<ByteInput> input) {
  return std::make_shared<CopyRows>(std::move(target), std::move(input), "");
}

std::shared_ptr<const TableFunction> copy_from_file(CopyTarget target, const FileAccess& access,
                                                    const std::string& path) {
  return std::make_shared<CopyRows>(std::move(target), nullptr, access.resolve(path));
}

}  // namespace asofdb
