#pragma once

#include <string>
#include <string_view>

#include "executor/formats/copy_options.h"

namespace asofdb {

// Converts text between UTF-8 and another encoding, in pieces cut anywhere. Not thread-safe.
class Transcoder {
 public:
  Transcoder(TextEncoding from, TextEncoding to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  // Valid until the next call. Throws 22P05 for what cannot be converted.
  std::string_view convert(std::string_view bytes);
  // What that last made, which after a failure is all that precedes the bad character.
  std::string_view converted() const { return converted_; }
  // Throws 22021 if the text ended inside a character.
  void finish() const;

 private:
  TextEncoding from_;
  TextEncoding to_;
  void* converter_;
  std::string pending_;
  std::string converted_;
};

}  // namespace asofdb
