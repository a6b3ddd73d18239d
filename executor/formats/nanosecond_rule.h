#pragma once

#include "common/types/text_form.h"
#include "executor/formats/copy_options.h"

namespace asofdb {

// The parser for a column that COPY fills from CSV, or from Parquet's strings. Where a time has
// digits below the microsecond that the column cannot hold, it throws 22008 or does what the rule
// says.
TextParser csv_field_parser(Type column, Nanoseconds rule);

}  // namespace asofdb
