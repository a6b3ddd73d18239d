#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace asofdb {

// The column names of several files, in order of first appearance. Names that differ only in case
// are one column, unless a file has both.
class UnitedNames {
 public:
  // The position of each of one file's names, which are distinct. New ones are added.
  std::vector<size_t> place(std::span<const std::string> names);
  // The same, but adding none.
  std::vector<std::optional<size_t>> find(std::span<const std::string> names) const;

  const std::vector<std::string>& all() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, size_t> by_name_;
  std::unordered_map<std::string, std::vector<size_t>> by_lowered_name_;
};

}  // namespace asofdb
