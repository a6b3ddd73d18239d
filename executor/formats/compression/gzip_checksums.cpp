#include "executor/formats/compression/gzip_checksums.h"

#include <zlib.h>

#include <algorithm>

#include "common/types/bytes.h"

namespace asofdb {
namespace {

constexpr std::string_view member_signature = "\x1f\x8b\x08";
constexpr size_t trailer_bytes = 8;
// Chance puts a signature in every 16 MB, and the trailers of one read wait for their contents.
constexpr size_t max_unmatched_trailers = size_t{1} << 18;

}  // namespace

void GzipChecksums::add_stored(std::string_view bytes) {
  recent_ += bytes;
  for (size_t at = recent_.find(member_signature, trailer_bytes); at != std::string::npos;
       at = recent_.find(member_signature, at + 1)) {
    add_trailer(std::string_view(recent_).substr(at - trailer_bytes));
  }
  const size_t kept = std::min(recent_.size(), trailer_bytes + member_signature.size() - 1);
  recent_.erase(0, recent_.size() - kept);
}

void GzipChecksums::add_contents(std::string_view bytes) {
  while (!bytes.empty()) {
    end_member_if_matched();
    const auto size = static_cast<uint32_t>(member_size_);
    const auto next = trailers_.upper_bound({size, UINT32_MAX});
    const uint64_t stop = next == trailers_.end() ? uint64_t{1} << 32 : next->first;
    const size_t step = std::min<uint64_t>(bytes.size(), stop - size);
    member_crc_ = crc32_z(member_crc_, reinterpret_cast<const Bytef*>(bytes.data()), step);
    member_size_ += step;
    bytes.remove_prefix(step);
  }
}

bool GzipChecksums::is_hopeless() const {
  return trailers_.size() > max_unmatched_trailers;
}

bool GzipChecksums::finish() {
  if (recent_.size() < trailer_bytes) return false;
  add_trailer(std::string_view(recent_).substr(recent_.size() - trailer_bytes));
  end_member_if_matched();
  return member_size_ == 0;
}

void GzipChecksums::add_trailer(std::string_view bytes) {
  const auto size = unaligned::load<uint32_t>(&bytes[4]);
  const auto crc = unaligned::load<uint32_t>(&bytes[0]);
  if (size != 0 || crc != 0) trailers_.emplace(size, crc);  // an empty member has nothing to check
}

void GzipChecksums::end_member_if_matched() {
  const auto found = trailers_.find({static_cast<uint32_t>(member_size_), member_crc_});
  if (found == trailers_.end()) return;
  trailers_.erase(found);
  member_size_ = 0;
  member_crc_ = 0;
}

}  // namespace asofdb
