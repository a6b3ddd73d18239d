#pragma once

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "functions/registry/row_kernel.h"

namespace asofdb {

// Remembers what the last text meant, since a unit, zone or format seldom changes between rows.
// For one batch, whose strings must outlive it.
template <typename Meaning>
class TextMemo {
 public:
  template <typename Interpret>
  const Meaning& get(std::string_view text, Interpret interpret) {
    const bool is_same =
        text.size() == text_.size() && (text.data() == text_.data() || text == text_);
    if (!meaning_ || !is_same) [[unlikely]] {
      meaning_ = interpret(text);
      text_ = text;
    }
    return *meaning_;
  }

 private:
  std::string_view text_;
  std::optional<Meaning> meaning_;
};

// Runs a row function, which may refer to state that lasts for this batch only.
template <typename F>
Vector map_rows(const ScalarCall& call, const F& function) {
  return row_detail::Traits<F>::run(function, call);
}

}  // namespace asofdb
