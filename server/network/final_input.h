#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "server/engine/activity.h"

namespace asofdb {

// The end of what a client sent. When it hangs up on a session that is at work, another thread
// reads the rest, to learn whether it left in good order, and keeps that here for the session.
// Thread-safe.
class FinalInput {
 public:
  // Keeps `collect` off the stream for as long as it lives.
  class StreamUse {
   public:
    explicit StreamUse(FinalInput& input);
    StreamUse(const StreamUse&) = delete;
    StreamUse& operator=(const StreamUse&) = delete;
    ~StreamUse();

    // Nothing unless the rest has been collected. Otherwise it stands in for a read.
    std::optional<size_t> take_collected(std::span<char> space);
    // For what the caller has read from the stream.
    void note(std::span<const char> bytes);

   private:
    FinalInput& input_;
  };

  // Call it once the client has hung up, after which `read` cannot block and the kernel's buffer
  // bounds what it gives. Nothing while the stream is in use: its user will meet the end itself.
  std::optional<HangUp> collect(const std::function<size_t(std::span<char>)>& read);

 private:
  void keep_last_bytes(std::span<const char> bytes);

  // Whoever has the stream in use needs no lock for the other members.
  std::mutex mutex_;
  bool is_in_use_ = false;
  bool is_collected_ = false;
  std::string last_bytes_;
  std::string collected_;
  size_t taken_ = 0;
};

}  // namespace asofdb
