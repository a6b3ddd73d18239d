#pragma once

#include <string_view>

#include "common/enum_labels.h"
#include "common/settings.h"

// Between an enum's labels and their keys. Each result lives as long as the settings do, and each
// function throws 42704 if they lack the type.
namespace asofdb {

const EnumLabels& enum_labels(Type type, const Settings& settings);
// Throws 22P02.
const EnumLabel& enum_label_named(std::string_view text, Type type, const Settings& settings);
// Throws 22P03.
const EnumLabel& enum_label_of(std::string_view key, Type type, const Settings& settings);

}  // namespace asofdb
