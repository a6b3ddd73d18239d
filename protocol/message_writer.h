#pragma once

#include <string>
#include <string_view>

#include "protocol/big_endian.h"

namespace asofdb {

// Appends one message to a string, and fills in its length on destruction.
class MessageWriter {
 public:
  MessageWriter(std::string& out, char type) : out_(out), length_at_(out.size() + 1) {
    const char header[5] = {type};
    out.append(header, sizeof(header));
  }
  MessageWriter(const MessageWriter&) = delete;
  MessageWriter& operator=(const MessageWriter&) = delete;
  ~MessageWriter() {
    store_big_endian(out_.data() + length_at_, static_cast<uint32_t>(out_.size() - length_at_));
  }

  void byte(char value) { out_ += value; }
  void int16(int value) { append_big_endian(out_, static_cast<uint16_t>(value)); }
  void int32(int64_t value) { append_big_endian(out_, static_cast<uint32_t>(value)); }
  void bytes(std::string_view value) { out_ += value; }
  // Stops at a zero byte, which would end the field early and let the rest pose as another.
  void text(std::string_view value) {
    out_ += value.substr(0, value.find('\0'));
    out_ += '\0';
  }

 private:
  std::string& out_;
  size_t length_at_;
};

}  // namespace asofdb
