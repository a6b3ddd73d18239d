#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace asofdb::regex {

using StateId = uint32_t;

enum class Direction : uint8_t { Forward, Backward };

// The part of an NFA between two states. Every path from `entry` leads through `exit`, and every
// path to `exit` through `entry`, so a fragment can be run alone in either direction.
struct Fragment {
  StateId entry;
  StateId exit;
};

struct Arc {
  // All but Character consume nothing.
  enum class Kind : uint8_t { Empty, Character, Assertion, Lookaround };

  StateId from;
  StateId to;
  Kind kind;
  uint32_t index;  // as in the Node of the same kind
};

// A nondeterministic automaton, whose arcs can be followed both ways.
class Nfa {
 public:
  Nfa() = default;
  Nfa(std::span<const Arc> arcs, size_t state_count);

  size_t state_count() const { return state_count_; }
  size_t bytes() const;

  // Backward arcs have their ends exchanged, so `to` is always the state that is reached.
  std::span<const Arc> arcs_from(StateId state, Direction direction) const {
    const Adjacency& side = direction == Direction::Forward ? forward_ : backward_;
    return std::span(side.arcs).subspan(side.starts[state],
                                        side.starts[state + 1] - side.starts[state]);
  }

 private:
  struct Adjacency {
    std::vector<Arc> arcs;         // in order of `from`
    std::vector<uint32_t> starts;  // of each state's arcs
  };

  Adjacency adjacency(std::span<const Arc> arcs, Direction direction) const;

  size_t state_count_ = 0;
  Adjacency forward_;
  Adjacency backward_;
};

}  // namespace asofdb::regex
