#include "catalog/schema/chosen_names.h"

#include "catalog/schema/definitions.h"
#include "common/error.h"

namespace asofdb {
namespace {

void drop_last_character(std::string& name) {
  while ((name.back() & 0xc0) == 0x80) name.pop_back();
  name.pop_back();
}

}  // namespace

std::string choose_name(std::string first, std::string second, std::string_view label,
                        const std::function<bool(const std::string&)>& is_taken) {
  for (int attempt = 0;; ++attempt) {
    const std::string suffix = fmt::format("_{}{}", label, attempt ? std::to_string(attempt) : "");
    const size_t room = max_name_bytes - suffix.size() - (second.empty() ? 0 : 1);
    while (first.size() + second.size() > room) {
      drop_last_character(first.size() > second.size() ? first : second);
    }
    std::string name = fmt::format("{}{}{}{}", first, second.empty() ? "" : "_", second, suffix);
    if (!is_taken(name)) return name;
  }
}

}  // namespace asofdb
