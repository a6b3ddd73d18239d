#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "functions/regex/nfa.h"
#include "functions/regex/syntax_tree.h"

namespace asofdb::regex {

// With repetitions written out.
constexpr size_t max_nfa_arcs = 1'000'000;

// One way to run a fragment of the NFA over a text. Each gets a DFA of its own.
struct Pass {
  enum class Mode : uint8_t {
    Anchored,  // accepts where a match from the first position ends
    Anywhere,  // accepts where a match from any position ends
    // For these two, the last position accepted is where the leftmost match ends.
    LeftmostLongest,
    LeftmostShortest,
  };

  Fragment fragment;
  Direction direction;
  Mode mode;
};
using PassId = uint32_t;

// A piece of the pattern among whose children a match must be divided, to find what the groups
// captured and whether back references hold.
struct Part {
  enum class Kind : uint8_t {
    Plain,          // nothing within it needs division
    Capture,        // its one child, as `group`
    BackReference,  // to `group`, `bounds` times
    Iteration,      // its one child, `bounds` times
    Sequence,
    Alternation,
  };

  Kind kind = Kind::Plain;
  Traits traits;
  uint32_t group = 0;
  Bounds bounds;
  std::vector<Part> children;
  // Forward and anchored.
  PassId pass = 0;
  // For a child of a Sequence: backward and anchored, over the children after it.
  PassId rest_pass = 0;

  bool prefers_shortest() const { return traits.preference == Preference::Shortest; }
};

struct LookaroundPass {
  PassId pass;
  bool is_negated;
};

// A compiled pattern. Where it has back references, the NFA accepts more than the pattern does.
struct Program {
  Nfa nfa;
  std::vector<CharacterSet> sets;
  std::vector<Pass> passes;
  Part root;
  // Each after those within it.
  std::vector<LookaroundPass> lookarounds;
  // Over the whole pattern.
  PassId anywhere_pass = 0;
  PassId leftmost_pass = 0;
  PassId backward_pass = 0;  // anchored

  size_t group_count = 0;
  Ctype ctype = Ctype::Ascii;
  bool ignores_case = false;
  bool tests_lines = false;
  bool tests_words = false;

  // What is true of every match.
  bool starts_text = false;
  bool ends_text = false;
  std::string prefix;
  bool is_only_prefix = false;
};

// Throws 2201B if the pattern is too large.
Program compile(SyntaxTree tree);

}  // namespace asofdb::regex
