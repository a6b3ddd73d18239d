#include <algorithm>
#include <numeric>

#include "planner/binder/expression/names.h"

namespace asofdb {
namespace {

constexpr size_t max_spelling_distance = 3;

// Insertions, deletions and substitutions.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t substituted = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({substituted, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

SqlError with_spelling_hint(const SqlError& error, const QueryScope& scope,
                            std::string_view qualifier, std::string_view name) {
  size_t best = max_spelling_distance;
  std::vector<std::string> closest;
  for (const QueryScope* level = &scope; level; level = level->parent) {
    for (const FromRange& range : level->ranges) {
      const size_t range_distance = qualifier.empty() ? 0 : edit_distance(qualifier, range.alias);
      for (const RangeColumn& column : range.columns) {
        const size_t name_distance = edit_distance(name, column.name);
        const size_t distance = range_distance + name_distance;
        if (column.owner != &range || name_distance > name.size() / 2 || distance > best) continue;
        if (distance == 0) {
          return error.with_hint(
              fmt::format("There is a column named \"{}\" in table \"{}\", but it cannot be "
                          "referenced from this part of the query.",
                          name, range.alias));
        }
        if (distance < best) closest.clear();
        best = distance;
        closest.push_back(fmt::format("the column \"{}.{}\"", range.alias, column.name));
      }
    }
  }
  if (closest.empty() || closest.size() > 2) return error;
  return error.with_hint(fmt::format("Perhaps you meant to reference {}{}.", closest[0],
                                     closest.size() == 2 ? " or " + closest[1] : ""));
}

}  // namespace asofdb
