#pragma once

#include <cstdint>
#include <vector>

#include "functions/regex/character_set.h"

namespace asofdb::regex {

using NodeId = uint32_t;
using SetId = uint32_t;

// The first set of every tree.
constexpr SetId any_character = 0;

// A test of the characters on both sides of a position.
enum class Assertion : uint8_t {
  TextStart,
  TextEnd,
  LineStart,
  LineEnd,
  WordStart,
  WordEnd,
  WordBoundary,
  NotWordBoundary,
};

// Which of its possible matches an expression takes. One of a fixed length has no preference.
enum class Preference : uint8_t { None, Longest, Shortest };

// What a node inherits from those below it.
struct Traits {
  Preference preference = Preference::None;  // the first one within it
  bool has_both_preferences = false;
  bool has_captures = false;
  bool has_back_references = false;

  Traits followed_by(const Traits& next) const {
    const bool differ = preference != Preference::None && next.preference != Preference::None &&
                        preference != next.preference;
    return {preference == Preference::None ? next.preference : preference,
            has_both_preferences || next.has_both_preferences || differ,
            has_captures || next.has_captures, has_back_references || next.has_back_references};
  }

  // Whether it matters how a match is divided among the node's children.
  bool needs_division() const { return has_captures || has_back_references; }
};

struct Bounds {
  static constexpr uint16_t unbounded = UINT16_MAX;

  uint16_t min = 1;
  uint16_t max = 1;

  bool allow(size_t count) const { return count >= min && (max == unbounded || count <= max); }
  bool is_once() const { return min == 1 && max == 1; }
};

struct Node {
  enum class Kind : uint8_t {
    Character,      // one of the set `index`
    Assertion,      // `index` is the Assertion
    Lookaround,     // lookarounds[index]
    BackReference,  // to group `index`, `bounds` times
    Capture,        // its one child, as group `index`
    Repeat,         // its one child, `bounds` times
    Sequence,
    Alternation,
  };

  Kind kind;
  uint32_t index = 0;
  Bounds bounds;
  Traits traits;
  std::vector<NodeId> children;
};

struct Lookaround {
  NodeId body;
  bool looks_ahead;
  bool is_negated;
};

struct SyntaxTree {
  const Node& operator[](NodeId id) const { return nodes[id]; }

  std::vector<Node> nodes;
  NodeId root = 0;
  std::vector<CharacterSet> sets;
  // The Capture of each group, from group 1 on.
  std::vector<NodeId> groups;
  // Each after those within it.
  std::vector<Lookaround> lookarounds;
  Ctype ctype = Ctype::Ascii;
  bool ignores_case = false;
};

}  // namespace asofdb::regex
