#pragma once

#include <cstdint>
#include <string_view>

#include "common/type.h"

namespace asofdb {

// A type that only signatures have, as pg_type lists it.
struct PseudoType {
  Oid oid;
  std::string_view name;
  int16_t length = 4;
};

// No built-in function takes most of these, but clients name them to filter pg_proc.
constexpr PseudoType pseudo_types[] = {{269, "table_am_handler"},
                                       {325, "index_am_handler"},
                                       {2275, "cstring", -2},
                                       {2276, "any"},
                                       {2277, "anyarray", -1},
                                       {2279, "trigger"},
                                       {2280, "language_handler"},
                                       {2281, "internal", 8},
                                       {2283, "anyelement"},
                                       {2776, "anynonarray"},
                                       {3115, "fdw_handler"},
                                       {3310, "tsm_handler"},
                                       {3500, "anyenum"},
                                       {3831, "anyrange", -1},
                                       {3838, "event_trigger"},
                                       {4537, "anymultirange", -1},
                                       {4538, "anycompatiblemultirange", -1},
                                       {5077, "anycompatible"},
                                       {5078, "anycompatiblearray", -1},
                                       {5079, "anycompatiblenonarray"},
                                       {5080, "anycompatiblerange", -1}};

}  // namespace asofdb
