#include "executor/formats/records/chunk_source.h"

#include "common/memory/heap.h"

namespace asofdb {
namespace {

class ChunkPart final : public FilePart {
 public:
  ChunkPart(InputChunk chunk, std::shared_ptr<const ChunkParser> parse)
      : chunk_(std::move(chunk)), parse_(std::move(parse)) {}

  Task<void> load() override {
    const InputChunk chunk = std::move(chunk_);
    const HeapWatch watch;
    batches_ = (*parse_)(chunk);
    co_return;
  }

  std::optional<Batch> next_batch() override {
    if (next_ == batches_.size()) return std::nullopt;
    return std::move(batches_[next_++]);
  }

 private:
  InputChunk chunk_;
  std::shared_ptr<const ChunkParser> parse_;
  std::vector<Batch> batches_;
  size_t next_ = 0;
};

class InputFeed final : public PartFeed {
 public:
  InputFeed(std::shared_ptr<ByteInput> input, std::unique_ptr<Chunker> chunker, ChunkParser parse,
            QueryContext& query)
      : input_(std::move(input)),
        chunker_(std::move(chunker)),
        parse_(std::make_shared<ChunkParser>(std::move(parse))),
        query_(query) {}

  Task<std::unique_ptr<FilePart>> next() override {
    while (!chunker_->is_done()) {
      chunker_->append(co_await input_->read(query_.cancellation));
      if (std::optional<InputChunk> chunk = chunker_->take()) {
        co_return std::make_unique<ChunkPart>(std::move(*chunk), parse_);
      }
    }
    co_return nullptr;
  }
  double progress() const override { return 0; }

 private:
  std::shared_ptr<ByteInput> input_;
  std::unique_ptr<Chunker> chunker_;
  std::shared_ptr<const ChunkParser> parse_;
  QueryContext& query_;
};

class FileFeed final : public PartFeed {
 public:
  FileFeed(const DataFile& file, std::unique_ptr<Chunker> chunker, ChunkParser parse,
           QueryContext& query)
      : contents_(file, &query.cancellation),
        chunker_(std::move(chunker)),
        parse_(std::make_shared<ChunkParser>(std::move(parse))),
        query_(query) {}

  Task<std::unique_ptr<FilePart>> next() override {
    std::optional<InputChunk> chunk;
    if (!chunker_->is_done()) {
      co_await run_blocking(query_.scheduler, [&] { chunk = read_chunk(contents_, *chunker_); });
    }
    if (!chunk) co_return nullptr;
    co_return std::make_unique<ChunkPart>(std::move(*chunk), parse_);
  }
  double progress() const override { return contents_.progress(); }

 private:
  FileContents contents_;
  std::unique_ptr<Chunker> chunker_;
  std::shared_ptr<const ChunkParser> parse_;
  QueryContext& query_;
};

}  // namespace

std::unique_ptr<PartFeed> feed_from_input(std::shared_ptr<ByteInput> input,
                                          std::unique_ptr<Chunker> chunker, ChunkParser parse,
                                          QueryContext& query) {
  return std::make_unique<InputFeed>(std::move(input), std::move(chunker), std::move(parse), query);
}

std::unique_ptr<PartFeed> feed_from_file(const DataFile& file, std::unique_ptr<Chunker> chunker,
                                         ChunkParser parse, QueryContext& query) {
  return std::make_unique<FileFeed>(file, std::move(chunker), std::move(parse), query);
}

std::optional<InputChunk> read_chunk(FileContents& contents, Chunker& chunker) {
  while (!chunker.is_done()) {
    chunker.append(contents.next());
    if (std::optional<InputChunk> chunk = chunker.take()) return chunk;
  }
  return std::nullopt;
}

size_t chunk_bytes_for(const QueryContext& query) {
  return query.batch_rows() < max_batch_rows ? size_t{query.batch_rows()} * 8 : size_t{512} << 10;
}

}  // namespace asofdb
