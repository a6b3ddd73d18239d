#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "functions/regex/alphabet.h"
#include "functions/regex/program.h"

namespace asofdb::regex {

// A state of a DFA: where the NFA can be just after a character.
struct Subset {
  // In a leftmost pass, `separator` ends each group of states that the same starting position led
  // to, earliest first. A string, since that can be hashed.
  std::u32string states;
  // The character just read. Arcs that consume nothing are followed once the next is known too.
  Neighbor behind = Neighbor::Edge;
  // Whether a match may still start at later positions.
  bool restarts = false;

  static constexpr char32_t separator = UINT32_MAX;
  friend bool operator==(const Subset&, const Subset&) = default;
};

// For each lookaround, whether it holds at each byte offset of the text.
using LookaroundTruths = std::vector<std::vector<bool>>;

// The subset construction, one transition at a time.
class SubsetBuilder {
 public:
  struct Transition {
    Subset target;
    // Whether a match ends before the symbol.
    bool accepts = false;
    // The lookarounds that the outcome depends on, in the order in which they were first needed.
    std::vector<uint32_t> lookarounds;
  };

  // The arguments must outlive this.
  SubsetBuilder(const Program& program, const Alphabet& alphabet, const LookaroundTruths& truths);

  static Subset start(const Pass& pass, Neighbor behind);
  Transition follow(const Pass& pass, const Subset& source, Symbol symbol, size_t position);

 private:
  struct Move;

  // Follows the states on the stack. Returns whether they lead to the fragment's end.
  bool advance(const Move& move, Transition& transition);
  bool may_take(const Arc& arc, const Move& move, Transition& transition);

  const Program& program_;
  const Alphabet& alphabet_;
  const LookaroundTruths& truths_;
  std::vector<StateId> stack_;
  // These hold `round_` for what the current transition has dealt with.
  std::vector<uint64_t> visited_;
  std::vector<uint64_t> consulted_;
  uint64_t round_ = 0;
};

}  // namespace asofdb::regex
