#include "common/enum_labels.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace asofdb {
namespace {

constinit thread_local const EnumTypes* named_enums = nullptr;

// Keys are fractions in base 256 that do not end in zero. An empty neighbour is a missing one.
std::string key_between(std::string_view before, std::string_view after) {
  const bool is_last = after.empty();
  std::string key;
  for (size_t i = 0;; ++i) {
    const int low = i < before.size() ? static_cast<uint8_t>(before[i]) : 0;
    const int high = i < after.size() ? static_cast<uint8_t>(after[i]) : 256;
    // Most labels are appended, which in steps of one keeps 255 of them to a byte.
    if (high - low > 1) return key + static_cast<char>(is_last ? low + 1 : (low + high) / 2);
    key += static_cast<char>(low);
    if (low != high) after = {};
  }
}

}  // namespace

EnumLabels::EnumLabels(std::vector<EnumLabel> in_order) : labels_(std::move(in_order)) {
  index_texts();
}

void EnumLabels::index_texts() {
  by_text_.resize(labels_.size());
  std::iota(by_text_.begin(), by_text_.end(), 0);
  std::ranges::sort(by_text_, {}, [&](uint32_t i) -> std::string_view { return labels_[i].text; });
}

std::vector<uint32_t>::const_iterator EnumLabels::first_from(std::string_view text) const {
  return std::ranges::lower_bound(by_text_, text, {},
                                  [&](uint32_t i) -> std::string_view { return labels_[i].text; });
}

const EnumLabel* EnumLabels::with_text(std::string_view text) const {
  const auto found = first_from(text);
  return found != by_text_.end() && labels_[*found].text == text ? &labels_[*found] : nullptr;
}

const EnumLabel* EnumLabels::with_key(std::string_view key) const {
  const auto found = std::ranges::lower_bound(
      labels_, key, {}, [](const EnumLabel& label) -> std::string_view { return label.key; });
  return found != labels_.end() && found->key == key ? &*found : nullptr;
}

void EnumLabels::insert(size_t position, std::string text, Oid oid) {
  const EnumLabel* before = position > 0 ? &labels_[position - 1] : nullptr;
  const EnumLabel* after = position < labels_.size() ? &labels_[position] : nullptr;
  EnumLabel label{std::move(text), key_between(before ? before->key : "", after ? after->key : ""),
                  oid, 1};
  if (before && after) {
    const auto halfway = [&] { return (before->sort_order + after->sort_order) / 2; };
    if (halfway() == before->sort_order || halfway() == after->sort_order) {
      for (EnumLabel& each : labels_) each.sort_order = static_cast<float>(position_of(each) + 1);
    }
    label.sort_order = halfway();
  } else if (before || after) {
    label.sort_order = before ? before->sort_order + 1 : after->sort_order - 1;
  }
  if (after) {
    for (uint32_t& each : by_text_) each += each >= position ? 1 : 0;
  }
  labels_.insert(labels_.begin() + static_cast<ptrdiff_t>(position), std::move(label));
  by_text_.insert(first_from(labels_[position].text), static_cast<uint32_t>(position));
}

void EnumLabels::rename(size_t position, std::string text) {
  labels_[position].text = std::move(text);
  index_texts();
}

EnumNaming::EnumNaming(const EnumTypes* types) : outer_(std::exchange(named_enums, types)) {}

EnumNaming::~EnumNaming() {
  named_enums = outer_;
}

std::string_view EnumNaming::name_of(Oid oid) {
  const EnumTypes::Found found = named_enums ? named_enums->find_enum(oid) : EnumTypes::Found();
  return found.labels ? found.name : type_info(TypeId::Enum).name;
}

}  // namespace asofdb
