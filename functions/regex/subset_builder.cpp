#include "functions/regex/subset_builder.h"

#include <algorithm>
#include <utility>

#include "common/error.h"

namespace asofdb::regex {
namespace {

bool assertion_holds(Assertion assertion, Neighbor before, Neighbor after) {
  const bool is_after_word = before == Neighbor::Word;
  const bool is_before_word = after == Neighbor::Word;
  switch (assertion) {
    case Assertion::TextStart: return before == Neighbor::Edge;
    case Assertion::TextEnd: return after == Neighbor::Edge;
    case Assertion::LineStart: return before == Neighbor::Edge || before == Neighbor::Newline;
    case Assertion::LineEnd: return after == Neighbor::Edge || after == Neighbor::Newline;
    case Assertion::WordStart: return !is_after_word && is_before_word;
    case Assertion::WordEnd: return is_after_word && !is_before_word;
    case Assertion::WordBoundary: return is_after_word != is_before_word;
    case Assertion::NotWordBoundary: return is_after_word == is_before_word;
  }
  ASOFDB_UNREACHABLE();
}

StateId first_state(const Pass& pass) {
  return pass.direction == Direction::Forward ? pass.fragment.entry : pass.fragment.exit;
}

StateId last_state(const Pass& pass) {
  return pass.direction == Direction::Forward ? pass.fragment.exit : pass.fragment.entry;
}

bool is_leftmost(const Pass& pass) {
  return pass.mode == Pass::Mode::LeftmostLongest || pass.mode == Pass::Mode::LeftmostShortest;
}

// Gives equal groups of states one spelling.
void sort_group(std::u32string& states, size_t group_start) {
  const auto first = states.begin() + static_cast<ptrdiff_t>(group_start);
  std::sort(first, states.end());
  states.erase(std::unique(first, states.end()), states.end());
}

}  // namespace

struct SubsetBuilder::Move {
  const Pass& pass;
  Symbol symbol;
  size_t position;
  // In the text's order.
  Neighbor before;
  Neighbor after;
};

SubsetBuilder::SubsetBuilder(const Program& program, const Alphabet& alphabet,
                             const LookaroundTruths& truths)
    : program_(program),
      alphabet_(alphabet),
      truths_(truths),
      visited_(program.nfa.state_count()),
      consulted_(program.lookarounds.size()) {}

Subset SubsetBuilder::start(const Pass& pass, Neighbor behind) {
  return {std::u32string(1, first_state(pass)), behind, pass.mode != Pass::Mode::Anchored};
}

// A state that two groups reach counts for the earlier one. Once a group accepts, no match that
// starts later can be the leftmost, and for the shortest match that group's own future is no use.
SubsetBuilder::Transition SubsetBuilder::follow(const Pass& pass, const Subset& source,
                                                Symbol symbol, size_t position) {
  ++round_;
  Move move{pass, symbol, position, source.behind, alphabet_.neighbor(symbol)};
  if (pass.direction == Direction::Backward) std::swap(move.before, move.after);
  Transition transition{{.behind = alphabet_.neighbor(symbol), .restarts = source.restarts}};
  std::u32string& reached = transition.target.states;
  for (std::u32string_view rest = source.states; !rest.empty() && !transition.accepts;) {
    const std::u32string_view group = rest.substr(0, rest.find(Subset::separator));
    rest.remove_prefix(std::min(group.size() + 1, rest.size()));
    const size_t group_start = reached.size();
    stack_.assign(group.begin(), group.end());
    transition.accepts = advance(move, transition);
    if (transition.accepts && pass.mode == Pass::Mode::LeftmostShortest) {
      reached.resize(group_start);
    }
    sort_group(reached, group_start);
    if (is_leftmost(pass) && reached.size() > group_start) reached += Subset::separator;
  }
  if (symbol == Alphabet::edge || (transition.accepts && is_leftmost(pass))) {
    transition.target.restarts = false;
  }
  if (transition.target.restarts) reached += first_state(pass);
  return transition;
}

bool SubsetBuilder::advance(const Move& move, Transition& transition) {
  bool accepts = false;
  while (!stack_.empty()) {
    const StateId state = stack_.back();
    stack_.pop_back();
    if (std::exchange(visited_[state], round_) == round_) continue;
    if (state == last_state(move.pass)) {
      accepts = true;
      continue;
    }
    for (const Arc& arc : program_.nfa.arcs_from(state, move.pass.direction)) {
      if (!may_take(arc, move, transition)) continue;
      if (arc.kind == Arc::Kind::Character) {
        transition.target.states += arc.to;
      } else {
        stack_.push_back(arc.to);
      }
    }
  }
  return accepts;
}

bool SubsetBuilder::may_take(const Arc& arc, const Move& move, Transition& transition) {
  switch (arc.kind) {
    case Arc::Kind::Empty: return true;
    case Arc::Kind::Character: return alphabet_.is_in(move.symbol, arc.index);
    case Arc::Kind::Assertion:
      return assertion_holds(static_cast<Assertion>(arc.index), move.before, move.after);
    case Arc::Kind::Lookaround:
      if (std::exchange(consulted_[arc.index], round_) != round_) {
        transition.lookarounds.push_back(arc.index);
      }
      return truths_[arc.index][move.position];
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb::regex
