#pragma once

#include <span>
#include <string>

#include "common/settings.h"
#include "common/vector/value.h"

namespace asofdb {

// For a date, time or interval literal that is to be stored: a text that gives these values in any
// session at any time. That is `written` itself where it will do. There are several values where
// one literal is compared with several types, as in BETWEEN; throws 0A000 if no text gives them
// all.
std::string fixed_time_literal(const std::string& written, std::span<const Value> values,
                               const Settings& settings);

}  // namespace asofdb
