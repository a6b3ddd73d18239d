#pragma once

#include <span>
#include <string>

#include "executor/formats/typing/column_profile.h"
#include "executor/formats/typing/field_parser.h"

namespace asofdb {

// Gives each column the reading that suits most of its values. Where two do, the other columns
// decide. It refers to the options.
class TypeChooser {
 public:
  TypeChooser(std::span<const ColumnProfile> profiles, const TypingOptions& options,
              char separator);

  // Throws 22023 where nothing decides.
  ColumnReading choose(const ColumnProfile& profile, const std::string& name) const;

 private:
  ColumnReading infer(const ColumnProfile& profile, const std::string& name) const;
  ColumnReading as_number(const ColumnProfile& profile, const std::string& name) const;
  ColumnReading as_declared(const ColumnProfile& profile, const NamedType& column) const;
  DecimalMark choose_mark(const ColumnProfile& profile, const std::string& name) const;
  DateOrder choose_order(const ColumnProfile& profile, const std::string& name) const;

  const TypingOptions& options_;
  char separator_;
  // What the columns that have only one reading say of the file.
  bool shows_points_ = false;
  bool shows_commas_ = false;
  bool has_dotted_dates_ = false;
  // A bit for each DateOrder.
  unsigned file_orders_ = ~0U;
};

}  // namespace asofdb
