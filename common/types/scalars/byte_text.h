#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/type.h"

// bytea and uuid as text.
namespace asofdb {

// The byte that a leading \ooo stands for.
std::optional<char> read_octal_escape(std::string_view text);
void append_octal_escape(char byte, std::string& out);

// In the hex or the escape format.
std::string parse_bytea(std::string_view text);
void append_bytea(std::string_view bytes, bool as_escapes, std::string& out);

// XOR with this turns a uuid's 128 bits into its layout, and back.
constexpr Int128 uuid_order_bit = static_cast<Int128>(UInt128{1} << 127);

Int128 parse_uuid(std::string_view text);
void append_uuid(Int128 uuid, std::string& out);

}  // namespace asofdb
