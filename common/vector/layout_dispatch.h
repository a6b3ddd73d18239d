#pragma once

#include <cstdint>

#include "common/error.h"
#include "common/string_ref.h"
#include "common/type.h"

namespace asofdb {

// Each of these calls `visit(T{})` with the C++ type that a layout stands for.

template <typename Visitor>
decltype(auto) dispatch_integer(Layout layout, Visitor&& visit) {
  switch (layout) {
    case Layout::I8: return visit(int8_t{});
    case Layout::I16: return visit(int16_t{});
    case Layout::I32: return visit(int32_t{});
    case Layout::I64: return visit(int64_t{});
    case Layout::I128: return visit(Int128{});
    default: ASOFDB_UNREACHABLE();
  }
}

// For vectors made by to_comparable, which hold only integers and strings.
template <typename Visitor>
decltype(auto) dispatch_comparable(Layout layout, Visitor&& visit) {
  if (layout == Layout::String) return visit(StringRef{});
  return dispatch_integer(layout, visit);
}

template <typename Visitor>
decltype(auto) dispatch_layout(Layout layout, Visitor&& visit) {
  switch (layout) {
    case Layout::F32: return visit(float{});
    case Layout::F64: return visit(double{});
    case Layout::Span: return visit(Interval{});
    default: return dispatch_comparable(layout, visit);
  }
}

// An integer of the layout's width, for code that only moves values.
template <typename Visitor>
decltype(auto) dispatch_width(Layout layout, Visitor&& visit) {
  switch (layout_width(layout)) {
    case 1: return visit(int8_t{});
    case 2: return visit(int16_t{});
    case 4: return visit(int32_t{});
    case 8: return visit(int64_t{});
    default: return visit(Int128{});
  }
}

}  // namespace asofdb
