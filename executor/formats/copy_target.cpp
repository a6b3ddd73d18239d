#include <algorithm>
#include <unordered_set>

#include "executor/formats/column_names.h"
#include "executor/formats/copy_from.h"

namespace asofdb {

std::vector<std::optional<size_t>> CopyTarget::find_columns(
    std::span<const std::string> names) const {
  std::vector<std::string> own(columns.size());
  std::ranges::transform(columns, own.begin(), &NamedType::name);
  UnitedNames united;
  united.place(own);
  std::vector<std::optional<size_t>> positions = united.find(names);
  std::unordered_set<size_t> taken;
  for (std::optional<size_t>& position : positions) {
    if (position && !taken.insert(*position).second) position.reset();
  }
  return positions;
}

CopyTarget CopyTarget::with_columns(std::span<const size_t> positions) const {
  const auto chosen = [positions]<typename T>(const std::vector<T>& all) {
    std::vector<T> some;
    for (const size_t position : positions) {
      if (position < all.size()) some.push_back(all[position]);
    }
    return some;
  };
  CopyTarget result = *this;
  result.columns = chosen(columns);
  result.options.force_not_null = chosen(options.force_not_null);
  result.options.force_null = chosen(options.force_null);
  return result;
}

}  // namespace asofdb
