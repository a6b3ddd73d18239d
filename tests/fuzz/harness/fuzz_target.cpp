#include "tests/fuzz/harness/fuzz_target.h"

#include <cstdio>
#include <cstdlib>

#include "common/types/text_form.h"

namespace asofdb::fuzz {

void report_finding(std::string_view description) {
  fmt::print(stderr, "finding: {}\n", description);
  std::abort();
}

void check_refusal(const SqlError& error) {
  if (error.state() == SqlState::InternalError) report_finding(error.message());
}

bool is_utf8(std::string_view bytes) {
  return accepts([&] { check_utf8(bytes); });
}

uint8_t Input::byte() {
  if (rest_.empty()) return 0;
  const char first = rest_.front();
  rest_.remove_prefix(1);
  return first;
}

std::string_view Input::piece() {
  const size_t low = byte();
  const size_t high = byte();
  const std::string_view taken = rest_.substr(0, high * 256 + low);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string choices(std::initializer_list<size_t> bytes) {
  return {bytes.begin(), bytes.end()};
}

std::string piece(std::string_view bytes) {
  ASOFDB_CHECK(bytes.size() <= UINT16_MAX);
  return choices({bytes.size() % 256, bytes.size() / 256}).append(bytes);
}

}  // namespace asofdb::fuzz
