#pragma once

#include <string_view>

#include "catalog/schema/definitions.h"

namespace asofdb {

// The verifier that PASSWORD NULL stores. As in /etc/shadow, no password matches it, and unlike
// an empty one it does not say that the role needs none.
constexpr std::string_view locked_verifier = "!";

// Whether the role has a password, or has had it taken away.
inline bool needs_password(const RoleDefinition& role) {
  return !role.password_verifier.empty();
}

inline bool has_password(const RoleDefinition& role) {
  return needs_password(role) && role.password_verifier != locked_verifier;
}

}  // namespace asofdb
