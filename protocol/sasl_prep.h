#pragma once

#include <string>
#include <string_view>

namespace asofdb {

// Normalizes a password as RFC 4013 says. One that the RFC rejects is returned as it is, which is
// what clients hash in that case.
std::string sasl_prep(std::string_view password);

}  // namespace asofdb
