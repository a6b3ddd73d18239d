#include "server/network/final_input.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace asofdb {

namespace {

// Data that happens to end so only lets the statement finish, as it would in PostgreSQL.
constexpr std::string_view terminate_message("X\0\0\0\4", 5);

}  // namespace

FinalInput::StreamUse::StreamUse(FinalInput& input) : input_(input) {
  const std::lock_guard lock(input_.mutex_);
  input_.is_in_use_ = true;
}

FinalInput::StreamUse::~StreamUse() {
  const std::lock_guard lock(input_.mutex_);
  input_.is_in_use_ = false;
}

std::optional<size_t> FinalInput::StreamUse::take_collected(std::span<char> space) {
  if (!input_.is_collected_) return std::nullopt;
  const size_t count = input_.collected_.copy(space.data(), space.size(), input_.taken_);
  input_.taken_ += count;
  return count;
}

void FinalInput::StreamUse::note(std::span<const char> bytes) {
  input_.keep_last_bytes(bytes);
}

std::optional<HangUp> FinalInput::collect(const std::function<size_t(std::span<char>)>& read) {
  const std::lock_guard lock(mutex_);
  if (is_in_use_) return std::nullopt;
  if (!is_collected_) {
    std::array<char, 16 << 10> space;
    while (const size_t count = read(space)) collected_.append(space.data(), count);
    keep_last_bytes(collected_);
    is_collected_ = true;
  }
  return HangUp{last_bytes_ == terminate_message, collected_.size() - taken_};
}

void FinalInput::keep_last_bytes(std::span<const char> bytes) {
  constexpr size_t kept = terminate_message.size();
  bytes = bytes.last(std::min(bytes.size(), kept));
  last_bytes_.append(bytes.data(), bytes.size());
  if (last_bytes_.size() > kept) last_bytes_.erase(0, last_bytes_.size() - kept);
}

}  // namespace asofdb
