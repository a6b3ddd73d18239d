#include "executor/formats/folders/part_source.h"

#include <deque>
#include <exception>
#include <mutex>
#include <set>

#include "common/async/wait_list.h"

namespace asofdb {
namespace {

constexpr size_t max_parts_read_ahead = 4;

class PartSource final : public Source {
 public:
  PartSource(size_t file_count, FeedOpener open, QueryContext& query)
      : file_count_(file_count), open_(std::move(open)), query_(query), waiters_(query.scheduler) {}

  size_t max_workers() const override { return query_.scheduler.worker_count(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(PartSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      part_.reset();
      return source_.load_next(part_);
    }
    std::optional<Batch> next_batch() override { return part_->next_batch(); }

   private:
    PartSource& source_;
    std::unique_ptr<FilePart> part_;
  };

  // A part, or the error that took its place.
  struct CutPart {
    std::unique_ptr<FilePart> part;
    std::exception_ptr error;
  };

  struct OpenFile {
    size_t number;
    // Used outside the lock, by the worker that has set `is_being_cut`.
    std::unique_ptr<PartFeed> feed;
    std::deque<CutPart> parts;
    bool is_being_cut = false;
    bool has_ended = false;
  };

  // What a worker does next: cut a part from a file, load a morsel, or with neither, stop.
  struct Turn {
    OpenFile* file = nullptr;
    std::optional<MorselIndex> morsel;
    CutPart cut;
  };

  Task<std::optional<MorselIndex>> load_next(std::unique_ptr<FilePart>& part) {
    Turn turn;
    do {
      query_.check_in();
      turn = {};
      co_await waiters_.wait_until([&] { return take_turn(turn); }, &query_.cancellation);
      if (turn.file != nullptr) co_await cut_part(*turn.file);
    } while (turn.file != nullptr);
    if (!turn.morsel) co_return std::nullopt;

    std::exception_ptr error = turn.cut.error;
    try {
      if (!error) co_await turn.cut.part->load();
    } catch (...) {
      error = std::current_exception();
    }
    end_loading(*turn.morsel, error);
    if (error) {
      co_await waiters_.wait_until([&] { return is_all_loaded_before(*turn.morsel, error); });
      std::rethrow_exception(error);
    }
    part = std::move(turn.cut.part);
    co_return turn.morsel;
  }

  // False if there is nothing to do until another worker has cut a part.
  bool take_turn(Turn& turn) {
    const std::lock_guard lock(mutex_);
    if (error_) return true;
    while (!files_.empty() && files_.front().has_ended && files_.front().parts.empty()) {
      files_.pop_front();
    }
    while (files_.size() < max_workers() && next_file_ < file_count_) {
      files_.emplace_back().number = next_file_++;
    }
    if (files_.empty()) return true;
    if (std::deque<CutPart>& parts = files_.front().parts; !parts.empty()) {
      turn.cut = std::move(parts.front());
      parts.pop_front();
      turn.morsel = next_morsel_++;
      loading_.insert(*turn.morsel);
      return true;
    }
    for (OpenFile& file : files_) {
      if (file.is_being_cut || file.has_ended || file.parts.size() >= max_parts_read_ahead)
        continue;
      file.is_being_cut = true;
      turn.file = &file;
      return true;
    }
    return false;
  }

  Task<void> cut_part(OpenFile& file) {
    CutPart cut;
    try {
      if (!file.feed) {
        co_await run_blocking(query_.scheduler, [&] { file.feed = open_(file.number); });
      }
      cut.part = co_await file.feed->next();
    } catch (...) {
      cut.error = std::current_exception();
    }
    if (!cut.part) file.feed.reset();
    {
      const std::lock_guard lock(mutex_);
      file.is_being_cut = false;
      file.has_ended = !cut.part;
      if (cut.part || cut.error) file.parts.push_back(std::move(cut));
    }
    waiters_.notify_all();
  }

  void end_loading(MorselIndex morsel, const std::exception_ptr& error) {
    {
      const std::lock_guard lock(mutex_);
      loading_.erase(morsel);
      if (error && (!error_ || morsel < failed_morsel_)) {
        error_ = error;
        failed_morsel_ = morsel;
      }
      if (!error_) return;
    }
    waiters_.notify_all();
  }

  bool is_all_loaded_before(MorselIndex morsel, std::exception_ptr& first_error) {
    const std::lock_guard lock(mutex_);
    first_error = error_;
    return loading_.empty() || *loading_.begin() > morsel;
  }

  size_t file_count_;
  FeedOpener open_;
  QueryContext& query_;
  WaitList waiters_;

  std::mutex mutex_;
  std::deque<OpenFile> files_;
  size_t next_file_ = 0;
  MorselIndex next_morsel_ = 0;
  std::set<MorselIndex> loading_;
  std::exception_ptr error_;
  MorselIndex failed_morsel_ = 0;
};

}  // namespace

std::shared_ptr<Source> make_part_source(size_t file_count, FeedOpener open, QueryContext& query) {
  return std::make_shared<PartSource>(file_count, std::move(open), query);
}

}  // namespace asofdb
