#include "common/types/value_list.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/types/comparable.h"
#include "common/types/numeric/numeric.h"

namespace asofdb {
namespace {

// Making a key costs far more than comparing two, so each is made once.
template <typename KeyOf>
void sort_distinct_by(std::vector<Value>& values, KeyOf key_of) {
  using Keyed = std::pair<decltype(key_of(values[0])), size_t>;
  std::vector<Keyed> keyed;
  keyed.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) keyed.emplace_back(key_of(values[i]), i);
  const auto is_before = [](const Keyed& a, const Keyed& b) { return a.first < b.first; };
  if (!std::ranges::is_sorted(keyed, is_before)) std::ranges::sort(keyed, is_before);
  std::vector<Value> sorted;
  sorted.reserve(values.size());
  for (size_t i = 0; i < keyed.size(); ++i) {
    if (i > 0 && !is_before(keyed[i - 1], keyed[i])) continue;
    sorted.push_back(std::move(values[keyed[i].second]));
  }
  values = std::move(sorted);
}

}  // namespace

void sort_distinct(std::vector<Value>& values) {
  if (values.size() < 2) return;
  const Type type = values[0].type();
  if (type.is(TypeId::Numeric)) {
    sort_distinct_by(values, [](const Value& value) { return numeric_of(value); });
  } else if (comparable_type(type).layout() == Layout::String) {
    sort_distinct_by(values, [](const Value& value) { return to_comparable(value).bytes(); });
  } else {
    sort_distinct_by(values, [](const Value& value) { return to_comparable(value).as_integer(); });
  }
}

}  // namespace asofdb
