#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// pg_lsn, a position in the log, and tid, the position of a row, as text.
namespace asofdb {

// XOR with this turns a log position's 64 bits into its layout, and back.
constexpr uint64_t lsn_order_bit = uint64_t{1} << 63;

int64_t parse_lsn(std::string_view text);
void append_lsn(int64_t stored, std::string& out);

// A tid is a 32-bit block number above this many bits of offset.
constexpr int tid_offset_bits = 16;

int64_t parse_tid(std::string_view text);
void append_tid(int64_t tid, std::string& out);

}  // namespace asofdb
