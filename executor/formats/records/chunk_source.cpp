#include "executor/formats/records/chunk_source.h"

#include <atomic>
#include <mutex>
#include <set>

#include "common/async/wait_list.h"
#include "common/memory/heap.h"

namespace asofdb {
namespace {

class InputFeed final : public ChunkFeed {
 public:
  InputFeed(std::shared_ptr<ByteInput> input, std::unique_ptr<Chunker> chunker)
      : input_(std::move(input)), chunker_(std::move(chunker)) {}

  Task<std::optional<Chunk>> next(QueryContext& query) override {
    while (!chunker_->is_done()) {
      chunker_->append(co_await input_->read(query.cancellation));
      if (std::optional<Chunk> chunk = chunker_->take()) co_return chunk;
    }
    co_return std::nullopt;
  }

 private:
  std::shared_ptr<ByteInput> input_;
  std::unique_ptr<Chunker> chunker_;
};

class FileFeed final : public ChunkFeed {
 public:
  FileFeed(std::vector<std::string> paths, InputFile::Kind kind, ChunkerFactory make_chunker)
      : paths_(std::move(paths)), kind_(kind), make_chunker_(std::move(make_chunker)) {}

  Task<std::optional<Chunk>> next(QueryContext& query) override {
    std::optional<Chunk> chunk;
    while (!chunk && file_ < paths_.size()) {
      query.cancellation.check();
      co_await run_blocking(query.scheduler, [&] { chunk = next_of_file(); });
    }
    co_return chunk;
  }

 private:
  std::optional<Chunk> next_of_file() {
    if (!contents_) {
      contents_.emplace(paths_[file_], kind_);
      chunker_ = make_chunker_(file_);
    }
    std::optional<Chunk> chunk = read_chunk(*contents_, *chunker_);
    if (chunk) {
      chunk->file = file_;
    } else {
      contents_.reset();
      ++file_;
    }
    return chunk;
  }

  std::vector<std::string> paths_;
  InputFile::Kind kind_;
  ChunkerFactory make_chunker_;
  size_t file_ = 0;
  std::optional<FileContents> contents_;
  std::unique_ptr<Chunker> chunker_;
};

class ChunkSource final : public Source {
 public:
  ChunkSource(std::unique_ptr<ChunkFeed> feed, ChunkParser parse, QueryContext& query)
      : feed_(std::move(feed)),
        parse_(std::move(parse)),
        query_(query),
        waiters_(query.scheduler) {}

  size_t max_workers() const override { return query_.scheduler.worker_count(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(ChunkSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      batches_.clear();
      next_ = 0;
      return source_.parse_next(batches_);
    }
    std::optional<Batch> next_batch() override {
      if (next_ == batches_.size()) return std::nullopt;
      return std::move(batches_[next_++]);
    }

   private:
    ChunkSource& source_;
    std::vector<Batch> batches_;
    size_t next_ = 0;
  };

  Task<std::optional<MorselIndex>> parse_next(std::vector<Batch>& batches) {
    co_await waiters_.wait_until([this] { return !is_feed_in_use_.exchange(true); },
                                 &query_.cancellation);
    const MorselIndex morsel = next_morsel_++;
    begin(morsel);
    std::optional<Chunk> chunk;
    std::exception_ptr error;
    try {
      if (!is_exhausted_) chunk = co_await feed_->next(query_);
    } catch (...) {
      error = std::current_exception();
    }
    if (!chunk) is_exhausted_ = true;
    is_feed_in_use_ = false;
    waiters_.notify_all();
    try {
      const HeapWatch watch;
      if (chunk) batches = parse_(*chunk);
    } catch (...) {
      error = std::current_exception();
      is_exhausted_ = true;
    }
    end(morsel, error);
    if (error) {
      co_await waiters_.wait_until([&] { return have_all_ended_before(morsel); });
      std::rethrow_exception(first_error());
    }
    co_return chunk ? std::optional(morsel) : std::nullopt;
  }

  void begin(MorselIndex morsel) {
    const std::lock_guard lock(mutex_);
    unfinished_.insert(morsel);
  }

  void end(MorselIndex morsel, const std::exception_ptr& error) {
    {
      const std::lock_guard lock(mutex_);
      unfinished_.erase(morsel);
      if (error && (!error_ || morsel < failed_morsel_)) {
        error_ = error;
        failed_morsel_ = morsel;
      }
      if (!error_) return;
    }
    waiters_.notify_all();
  }

  bool have_all_ended_before(MorselIndex morsel) {
    const std::lock_guard lock(mutex_);
    return unfinished_.empty() || *unfinished_.begin() > morsel;
  }

  std::exception_ptr first_error() {
    const std::lock_guard lock(mutex_);
    return error_;
  }

  std::unique_ptr<ChunkFeed> feed_;
  ChunkParser parse_;
  QueryContext& query_;
  WaitList waiters_;
  // Guards the feed and next_morsel_ across suspensions.
  std::atomic<bool> is_feed_in_use_ = false;
  std::atomic<bool> is_exhausted_ = false;
  MorselIndex next_morsel_ = 0;

  std::mutex mutex_;
  std::set<MorselIndex> unfinished_;
  std::exception_ptr error_;
  MorselIndex failed_morsel_ = 0;
};

}  // namespace

std::unique_ptr<ChunkFeed> feed_from_input(std::shared_ptr<ByteInput> input,
                                           std::unique_ptr<Chunker> chunker) {
  return std::make_unique<InputFeed>(std::move(input), std::move(chunker));
}

std::unique_ptr<ChunkFeed> feed_from_files(std::vector<std::string> paths, InputFile::Kind kind,
                                           ChunkerFactory make_chunker) {
  return std::make_unique<FileFeed>(std::move(paths), kind, std::move(make_chunker));
}

std::optional<Chunk> read_chunk(FileContents& contents, Chunker& chunker) {
  while (!chunker.is_done()) {
    chunker.append(contents.next());
    if (std::optional<Chunk> chunk = chunker.take()) return chunk;
  }
  return std::nullopt;
}

size_t chunk_bytes_for(const QueryContext& query) {
  return query.batch_rows() < max_batch_rows ? size_t{query.batch_rows()} * 8 : size_t{512} << 10;
}

std::shared_ptr<Source> make_chunk_source(std::unique_ptr<ChunkFeed> feed, ChunkParser parse,
                                          QueryContext& query) {
  return std::make_shared<ChunkSource>(std::move(feed), std::move(parse), query);
}

}  // namespace asofdb
