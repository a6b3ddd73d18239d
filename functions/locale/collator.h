#pragma once

#include <string>
#include <string_view>

struct UCollator;

namespace asofdb {

// The order of text in one ICU locale. Thread-safe.
class Collator {
 public:
  // Lives as long as the process. Throws 22023 if ICU cannot open the locale.
  static const Collator& of(std::string_view icu_locale);

  Collator(const Collator&) = delete;
  Collator& operator=(const Collator&) = delete;

  const std::string& name() const { return name_; }

  // Bytes whose order is that of the texts: ICU's sort key and then the text itself, which settles
  // ICU's ties as PostgreSQL does. So only equal texts have equal keys. The key is valid until the
  // thread's next call. Throws 54000 if it is too long for a value.
  std::string_view key_of(std::string_view text) const;
  // ICU's part of a key ends with its only zero byte.
  static std::string_view text_of(std::string_view key) { return key.substr(key.find('\0') + 1); }

 private:
  explicit Collator(std::string name);

  std::string name_;
  UCollator* icu_;
};

}  // namespace asofdb
