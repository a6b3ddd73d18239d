#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace asofdb {

// Verifies a gzip file's checksums, which libarchive reads past.
//
// A file is one or more members, each ending in a trailer with the CRC and length of its contents.
// libarchive does not say where a member ends, so any eight bytes before a member's signature, or
// before the file's end, count as a possible trailer. The contents are intact if they divide, with
// nothing left over, into runs that each match one.
class GzipChecksums {
 public:
  // The file's bytes in order, each before the contents that come of it.
  void add_stored(std::string_view bytes);
  void add_contents(std::string_view bytes);
  // True once so many trailers have matched nothing that the file must be damaged.
  bool is_hopeless() const;
  // Call after all of both.
  bool finish();

 private:
  void add_trailer(std::string_view bytes);
  void end_member_if_matched();

  // The end of the stored bytes, for a trailer and signature that are cut in two.
  std::string recent_;
  // Each is a length, modulo 2^32, and a CRC.
  std::multiset<std::pair<uint32_t, uint32_t>> trailers_;
  uint64_t member_size_ = 0;
  uint32_t member_crc_ = 0;
};

}  // namespace asofdb
