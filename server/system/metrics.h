#pragma once

#include <string>
#include <string_view>

namespace asofdb {

class Engine;

// The whole HTTP response to a request for /metrics or /healthz. It never waits.
std::string monitoring_response(Engine& engine, std::string_view request);

}  // namespace asofdb
