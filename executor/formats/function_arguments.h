#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/copy_options.h"
#include "planner/plan/table_function.h"

namespace asofdb {

// The arguments of a file function: a path, and then options by name. Throws 22023 for a value of
// the wrong kind. It refers to the arguments.
class FunctionArguments {
 public:
  FunctionArguments(std::string_view function, std::span<const TableFunctionArgument> arguments);

  std::string path() const;
  std::optional<std::string> text(std::string_view option);
  std::optional<bool> flag(std::string_view option);
  std::optional<uint64_t> count(std::string_view option);
  Nanoseconds nanoseconds();

  // Throws for an option that none of the calls above has asked for.
  void refuse_others() const;
  SqlError bad_value(std::string_view option, std::string_view expected) const;

 private:
  std::string_view function_;
  std::span<const TableFunctionArgument> arguments_;
  std::vector<std::string_view> known_;
};

// Makes the names fit for columns: none empty, too long or repeated.
void mend_column_names(std::vector<std::string>& names);

}  // namespace asofdb
