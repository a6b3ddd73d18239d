#pragma once

#include <string>
#include <string_view>

#include "executor/formats/charset.h"

namespace asofdb {

// Converts text between UTF-8 and another encoding, in pieces cut anywhere. Not thread-safe.
class Transcoder {
 public:
  Transcoder(Charset from, Charset to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  // Valid until the next call. No bytes mean the end of the text. Throws 22P05 for what cannot be
  // converted, and 22021 for an end inside a character.
  std::string_view convert(std::string_view bytes);
  // What that last made, which after a failure is all that precedes the bad character.
  std::string_view converted() const { return converted_; }

 private:
  Charset from_;
  Charset to_;
  void* converter_;
  std::string pending_;
  std::string converted_;
};

}  // namespace asofdb
