#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace asofdb::fuzz {

// Each file in tests/fuzz/targets defines these two. `run` returns for any input, or has found a
// fault. The seeds are well-formed inputs, for the fuzzer to start from.
void run(std::string_view input);
std::vector<std::string> seeds();

// Ends the process.
[[noreturn]] void report_finding(std::string_view description);

inline void require(bool holds, std::string_view property) {
  if (!holds) report_finding(fmt::format("it is not so that {}", property));
}

// Refusing an input is no fault, unless the error admits to a bug.
void check_refusal(const SqlError& error);

// Whether `call` returns, rather than refuse its input.
template <typename Call>
bool accepts(const Call& call) {
  try {
    call();
    return true;
  } catch (const SqlError& error) {
    check_refusal(error);
    return false;
  }
}

bool is_utf8(std::string_view bytes);

// Takes a target's choices from the front of its input. Past the end, every byte is zero.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  uint8_t byte();
  bool flag() { return byte() % 2 != 0; }
  template <typename Options>
  const auto& pick(const Options& options) {
    return options[byte() % std::size(options)];
  }
  // The bytes after a two-byte length, or as many of them as there are.
  std::string_view piece();
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// For seeds: what Input reads as these bytes, and as this piece.
std::string choices(std::initializer_list<size_t> bytes);
std::string piece(std::string_view bytes);

}  // namespace asofdb::fuzz
