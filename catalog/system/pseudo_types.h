#pragma once

#include <string_view>
#include <utility>

#include "functions/registry/signature.h"

namespace asofdb {

// The types that only signatures have, by their names in pg_type.
constexpr std::pair<Pseudo, std::string_view> pseudo_type_names[] = {
    {Pseudo::Any, "any"},
    {Pseudo::AnyArray, "anyarray"},
    {Pseudo::AnyElement, "anyelement"},
    {Pseudo::AnyNonArray, "anynonarray"},
    {Pseudo::AnyCompatible, "anycompatible"},
    {Pseudo::AnyCompatibleArray, "anycompatiblearray"}};

}  // namespace asofdb
