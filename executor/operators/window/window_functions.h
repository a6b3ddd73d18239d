#pragma once

#include <functional>
#include <span>
#include <vector>

#include "executor/operators/window/placed_window_call.h"
#include "executor/operators/window/present_places.h"

// The window functions that are not aggregates, on some consecutive places. They read no other
// rows themselves, so those may be in memory or on disk.
namespace asofdb {

// An operand's values at the places that are being evaluated.
using ReadOperand = std::function<Vector(const Operand&)>;

// How a call reaches its arguments.
struct WindowArguments {
  ReadOperand read;
  // Where the first is not NULL, if the call `ignores_nulls`. Otherwise null.
  const PresentPlaces* present;
};

// For a call that `has_source`: the place from which each row takes the first argument, or
// `null_row`. `frames` are needed only if it `uses_frame`.
std::vector<uint32_t> find_sources(const PlacedWindowCall& call, const PlaceContext& places,
                                   std::span<const PlaceRanges> frames,
                                   const WindowArguments& arguments);

// `at_sources` is the first argument at those places, if there are any.
Vector evaluate_window_function(const PlacedWindowCall& call, const PlaceContext& places,
                                const Vector& at_sources, const WindowArguments& arguments);

}  // namespace asofdb
