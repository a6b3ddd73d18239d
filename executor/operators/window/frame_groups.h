#pragma once

#include <vector>

#include "executor/operators/window/frames.h"

namespace asofdb {

// The frames of some consecutive places, whose states are held at one time.
struct FrameGroup {
  std::vector<PlaceRanges> parts;
  PlaceContext places;  // without peer groups
};

// Cuts the frames into groups so small that even large states take little memory.
std::vector<FrameGroup> small_groups_of(const std::vector<PlaceRanges>& parts,
                                        const PlaceContext& places);

}  // namespace asofdb
