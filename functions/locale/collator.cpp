#include "functions/locale/collator.h"

#include <unicode/ucol.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "common/error.h"
#include "common/string_ref.h"

namespace asofdb {

const Collator& Collator::of(std::string_view icu_locale) {
  static std::mutex mutex;
  // Never destroyed, since threads may still be sorting when the process exits.
  static auto& opened = *new std::map<std::string_view, const Collator*>();
  const std::lock_guard lock(mutex);
  if (const auto found = opened.find(icu_locale); found != opened.end()) return *found->second;
  const auto* collator = new Collator(std::string(icu_locale));
  opened.emplace(collator->name(), collator);
  return *collator;
}

Collator::Collator(std::string name) : name_(std::move(name)) {
  UErrorCode status = U_ZERO_ERROR;
  icu_ = ucol_open(name_.c_str(), &status);
  if (U_FAILURE(status)) {
    throw SqlError(SqlState::InvalidParameterValue, "could not open collator for locale \"{}\": {}",
                   name_, u_errorName(status));
  }
}

std::string_view Collator::key_of(std::string_view text) const {
  constexpr size_t kept_bytes = 1 << 16;
  thread_local std::string key;
  if (key.capacity() > kept_bytes) std::string().swap(key);
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(text);
  const auto write_sort_key = [&](size_t room) -> size_t {
    key.resize(room);
    return ucol_getSortKey(icu_, units.getBuffer(), units.length(),
                           reinterpret_cast<uint8_t*>(key.data()), static_cast<int32_t>(room));
  };
  const size_t size = write_sort_key(std::min(2 * text.size() + 16, kept_bytes));
  if (size == 0 || size + text.size() > max_value_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded,
                   "text of {} bytes is too long to be ordered by locale \"{}\"", text.size(),
                   name_);
  }
  if (size > key.size()) write_sort_key(size);
  key.resize(size);
  return key += text;
}

}  // namespace asofdb
