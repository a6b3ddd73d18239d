#include "executor/formats/typing/type_search.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "common/async/shared_calls.h"
#include "common/memory/heap.h"
#include "executor/formats/records/chunk_source.h"

namespace asofdb {
namespace {

// The sample in which every value is profiled. The files share it, but each gives at least a chunk.
constexpr uint64_t type_sample_bytes = uint64_t{2} << 20;
// Past the sample and up to this total, rows are searched only for values that would change a type.
constexpr uint64_t type_search_bytes = uint64_t{64} << 20;
constexpr uint64_t max_round_bytes = uint64_t{4} << 20;

template <typename Work>
std::exception_ptr failure_of(const Work& work) {
  try {
    const HeapWatch watch;
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

struct TypeSearch::Findings {
  InputChunk chunk;
  std::vector<ColumnProfile> profiles;
  std::optional<uint64_t> rows;
  std::exception_ptr failure;
};

// Goes in rounds of growing size. The chunks of one are profiled side by side, each from what
// earlier rounds have found, while those of the next are read.
class TypeSearch::FileSearch {
 public:
  FileSearch(TypeSearch& search, const DataFile& file, const FileSurvey& survey, Chunker& chunker,
             const FileProfiler& profiler)
      : search_(search),
        survey_(survey),
        chunker_(chunker),
        profiler_(profiler),
        contents_(file, survey.cancellation),
        sample_bytes_(type_sample_bytes / survey.file_count) {}

  double run() {
    do {
      run_round();
    } while (!next_round_.empty() || (!chunker_.is_done() && rows_ == 0));
    if (chunker_.is_done()) return static_cast<double>(rows_);
    search_.has_seen_all_ = false;
    return static_cast<double>(rows_) / contents_.progress();
  }

 private:
  void run_round() {
    std::vector<Findings> round = std::exchange(next_round_, {});
    review_profiles();
    const bool reads_on = round.empty() || (!chunker_.is_done() && !has_read_enough());
    const size_t reads = reads_on ? 1 : 0;
    std::exception_ptr read_failure;
    share_calls(survey_.scheduler, reads + round.size(), [&](size_t call) {
      if (call < reads) {
        read_failure = failure_of([this] { read_round(); });
      } else {
        Findings& findings = round[call - reads];
        findings.failure = failure_of([&] { profile(findings); });
      }
    });
    for (Findings& findings : round) keep(findings);
    if (read_failure) std::rethrow_exception(read_failure);
  }

  bool has_read_enough() const {
    return !search_.options_.detect_all && read_bytes_ > sample_bytes_ &&
           search_.searched_bytes_ > type_search_bytes;
  }

  void read_round() {
    uint64_t end = read_bytes_ + std::min(read_bytes_, max_round_bytes);
    if (read_bytes_ <= sample_bytes_) end = std::min(end, sample_bytes_);
    do {
      std::optional<InputChunk> chunk = read_chunk(contents_, chunker_);
      if (!chunk) return;
      read_bytes_ += chunk->bytes.size();
      search_.searched_bytes_ += chunk->bytes.size();
      next_round_.push_back({std::move(*chunk)});
    } while (read_bytes_ <= end && !has_read_enough());
  }

  void review_profiles() {
    search_.profiles_.resize(survey_.names.all().size());
    for (const size_t position : profiler_.positions) {
      search_.profiles_[position].review(search_.options_, profiled_bytes_ > sample_bytes_);
    }
  }

  void profile(Findings& findings) const {
    findings.profiles.clear();
    findings.profiles.reserve(profiler_.positions.size());
    for (const size_t position : profiler_.positions) {
      findings.profiles.push_back(search_.profiles_[position].sequel());
    }
    findings.rows = profiler_.profile(findings.chunk, findings.profiles);
  }

  void keep(Findings& findings) {
    if (findings.failure) std::rethrow_exception(findings.failure);
    if (!findings.rows) {
      profiler_.add_columns(findings.chunk);
      review_profiles();
      profile(findings);
    }
    rows_ += findings.rows.value();
    profiled_bytes_ += findings.chunk.bytes.size();
    for (size_t i = 0; i < findings.profiles.size(); ++i) {
      search_.profiles_[profiler_.positions[i]].append(findings.profiles[i]);
    }
  }

  TypeSearch& search_;
  const FileSurvey& survey_;
  Chunker& chunker_;
  const FileProfiler& profiler_;
  FileContents contents_;
  const uint64_t sample_bytes_;
  std::vector<Findings> next_round_;
  uint64_t read_bytes_ = 0;
  uint64_t profiled_bytes_ = 0;
  uint64_t rows_ = 0;
};

double TypeSearch::add_file(const DataFile& file, const FileSurvey& survey, Chunker& chunker,
                            const FileProfiler& profiler) {
  return FileSearch(*this, file, survey, chunker, profiler).run();
}

std::vector<ColumnProfile> TypeSearch::take_profiles(size_t columns) {
  profiles_.resize(columns);
  return std::move(profiles_);
}

}  // namespace asofdb
