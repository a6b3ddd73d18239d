#include "functions/regex/program.h"

#include <algorithm>
#include <span>
#include <utility>

#include "functions/regex/errors.h"
#include "functions/strings/characters.h"

namespace asofdb::regex {
namespace {

// Division backtracks over these, with a stack frame for each.
constexpr size_t max_parts_with_back_references = 4000;

bool is_anchored(const SyntaxTree& tree, NodeId id, Assertion edge) {
  const Node& node = tree[id];
  const auto is_child_anchored = [&](NodeId child) { return is_anchored(tree, child, edge); };
  switch (node.kind) {
    case Node::Kind::Assertion: return static_cast<Assertion>(node.index) == edge;
    case Node::Kind::Capture:
    case Node::Kind::Alternation: return std::ranges::all_of(node.children, is_child_anchored);
    case Node::Kind::Sequence:
      return !node.children.empty() &&
             is_child_anchored(edge == Assertion::TextStart ? node.children.front()
                                                            : node.children.back());
    default: return false;
  }
}

// Appends the text that every match of the node starts with. Returns whether that is all of it.
bool append_prefix(const SyntaxTree& tree, NodeId id, std::string& prefix) {
  const Node& node = tree[id];
  if (node.kind == Node::Kind::Sequence || node.kind == Node::Kind::Capture) {
    return std::ranges::all_of(node.children,
                               [&](NodeId child) { return append_prefix(tree, child, prefix); });
  }
  if (node.kind != Node::Kind::Character) return false;
  const std::optional<char32_t> character = tree.sets[node.index].only_character();
  if (!character || *character > max_code_point) return false;
  append_code_point(prefix, *character);
  return true;
}

// Thompson's construction. No function adds an arc into the entry of its fragment, or out of its
// exit.
class Compiler {
 public:
  explicit Compiler(SyntaxTree tree) : tree_(std::move(tree)) {}

  Program compile() {
    const Fragment whole = new_fragment();
    program_.root = make_part(tree_.root, whole);
    program_.anywhere_pass = add_pass(whole, Direction::Forward, Pass::Mode::Anywhere);
    program_.leftmost_pass =
        add_pass(whole, Direction::Forward,
                 program_.root.prefers_shortest() ? Pass::Mode::LeftmostShortest
                                                  : Pass::Mode::LeftmostLongest);
    program_.backward_pass = add_pass(whole, Direction::Backward);
    for (const Lookaround& lookaround : tree_.lookarounds) add_lookaround(lookaround);

    program_.nfa = Nfa(arcs_, state_count_);
    program_.group_count = tree_.groups.size();
    program_.ctype = tree_.ctype;
    program_.ignores_case = tree_.ignores_case;
    program_.starts_text = is_anchored(tree_, tree_.root, Assertion::TextStart);
    program_.ends_text = is_anchored(tree_, tree_.root, Assertion::TextEnd);
    program_.is_only_prefix = append_prefix(tree_, tree_.root, program_.prefix);
    program_.sets = std::move(tree_.sets);
    return std::move(program_);
  }

 private:
  StateId new_state() { return state_count_++; }
  Fragment new_fragment() { return {new_state(), new_state()}; }

  void add_arc(StateId from, StateId to, Arc::Kind kind = Arc::Kind::Empty, uint32_t index = 0) {
    if (arcs_.size() == max_nfa_arcs) throw invalid_pattern(problem::too_complex);
    arcs_.push_back({from, to, kind, index});
  }

  // A fragment of its own, as one of the ways through `outer`.
  Fragment new_branch(Fragment outer) {
    const Fragment inner = new_fragment();
    add_arc(outer.entry, inner.entry);
    add_arc(inner.exit, outer.exit);
    return inner;
  }

  PassId add_pass(Fragment fragment, Direction direction, Pass::Mode mode = Pass::Mode::Anchored) {
    program_.passes.push_back({fragment, direction, mode});
    return static_cast<PassId>(program_.passes.size() - 1);
  }

  // A lookahead holds where a match of its body starts, which is where a backward one ends.
  void add_lookaround(const Lookaround& lookaround) {
    const Fragment body = new_fragment();
    connect(lookaround.body, body);
    const Direction direction = lookaround.looks_ahead ? Direction::Backward : Direction::Forward;
    program_.lookarounds.push_back(
        {add_pass(body, direction, Pass::Mode::Anywhere), lookaround.is_negated});
  }

  void connect(NodeId id, Fragment fragment) {
    const Node& node = tree_[id];
    switch (node.kind) {
      case Node::Kind::Character:
        return add_arc(fragment.entry, fragment.exit, Arc::Kind::Character, node.index);
      case Node::Kind::Assertion:
      case Node::Kind::Lookaround: return connect_constraint(node, fragment);
      case Node::Kind::BackReference: return connect_back_reference(node, fragment);
      case Node::Kind::Repeat: return connect_repeated(node.children[0], node.bounds, fragment);
      case Node::Kind::Capture:
      case Node::Kind::Sequence: return connect_in_turn(node.children, fragment);
      case Node::Kind::Alternation:
        for (const NodeId child : node.children) connect(child, fragment);
    }
  }

  void connect_constraint(const Node& node, Fragment fragment) {
    if (in_back_reference_) return add_arc(fragment.entry, fragment.exit);
    if (node.kind == Node::Kind::Lookaround) {
      return add_arc(fragment.entry, fragment.exit, Arc::Kind::Lookaround, node.index);
    }
    const auto assertion = static_cast<Assertion>(node.index);
    program_.tests_lines |= assertion == Assertion::LineStart || assertion == Assertion::LineEnd;
    program_.tests_words |= assertion >= Assertion::WordStart;
    add_arc(fragment.entry, fragment.exit, Arc::Kind::Assertion, node.index);
  }

  // Accepts whatever the group could have matched anywhere. Within that copy, further references
  // accept any text, so that copies do not multiply.
  void connect_back_reference(const Node& node, Fragment fragment) {
    if (in_back_reference_) {
      const StateId loop = new_state();
      add_arc(fragment.entry, loop);
      add_arc(loop, loop, Arc::Kind::Character, any_character);
      return add_arc(loop, fragment.exit);
    }
    in_back_reference_ = true;
    connect_repeated(tree_.groups[node.index - 1], node.bounds, fragment);
    in_back_reference_ = false;
  }

  void connect_in_turn(std::span<const NodeId> nodes, Fragment fragment) {
    if (nodes.empty()) return add_arc(fragment.entry, fragment.exit);
    StateId from = fragment.entry;
    for (const NodeId& node : nodes) {
      const StateId to = &node == &nodes.back() ? fragment.exit : new_state();
      connect(node, {std::exchange(from, to), to});
    }
  }

  void connect_repeated(NodeId body, Bounds bounds, Fragment fragment) {
    const bool loops = bounds.max == Bounds::unbounded;
    const int copies = loops ? std::max<int>(bounds.min, 1) : bounds.max;
    StateId from = fragment.entry;
    for (int done = 0; done < copies; ++done) {
      if (done >= bounds.min) add_arc(from, fragment.exit);
      Fragment copy{from, new_state()};
      if (loops && done == copies - 1) {
        copy.entry = new_state();
        add_arc(from, copy.entry);
        add_arc(copy.exit, copy.entry);
      }
      connect(body, copy);
      from = copy.exit;
    }
    add_arc(from, fragment.exit);
  }

  Part new_part(Part::Kind kind, Traits traits, Fragment fragment) {
    if (tree_[tree_.root].traits.has_back_references &&
        ++part_count_ > max_parts_with_back_references) {
      throw invalid_pattern(problem::too_complex);
    }
    return {.kind = kind, .traits = traits, .pass = add_pass(fragment, Direction::Forward)};
  }

  // Connects the node, as `connect` does.
  Part make_part(NodeId id, Fragment fragment) {
    const Node& node = tree_[id];
    Part part = new_part(Part::Kind::Plain, node.traits, fragment);
    part.group = node.index;
    part.bounds = node.bounds;
    if (!node.traits.needs_division()) {
      connect(id, fragment);
    } else if (node.kind == Node::Kind::BackReference) {
      part.kind = Part::Kind::BackReference;
      connect(id, fragment);
    } else if (node.kind == Node::Kind::Capture) {
      part.kind = Part::Kind::Capture;
      part.children.push_back(make_part(node.children[0], fragment));
    } else if (node.kind == Node::Kind::Alternation) {
      part.kind = Part::Kind::Alternation;
      for (const NodeId child : node.children) {
        part.children.push_back(make_part(child, new_branch(fragment)));
      }
    } else if (node.kind == Node::Kind::Repeat) {
      fill_repetition(part, node, fragment);
    } else {
      fill_sequence(part, node.children, fragment);
    }
    return part;
  }

  // Only the last round's captures are kept, so x{m,n} is divided as x{m-1,n-1}x where it can be.
  void fill_repetition(Part& part, const Node& node, Fragment fragment) {
    const NodeId body = node.children[0];
    const auto [min, max] = node.bounds;
    const Preference own = tree_[body].traits.preference;
    const bool adds_nothing =
        node.bounds.is_once() && (own == Preference::None || own == node.traits.preference);
    if (!adds_nothing && (min == 0 || node.traits.has_back_references)) {
      part.kind = Part::Kind::Iteration;
      connect_repeated(body, node.bounds, fragment);
      part.children.push_back(make_part(body, new_fragment()));
      return;
    }
    part.kind = Part::Kind::Sequence;
    if (max > 1) {
      const Fragment earlier{fragment.entry, new_state()};
      const Bounds fewer{static_cast<uint16_t>(min - 1),
                         max == Bounds::unbounded ? max : static_cast<uint16_t>(max - 1)};
      connect_repeated(body, fewer, earlier);
      fragment.entry = earlier.exit;
      part.children.push_back(new_part(Part::Kind::Plain, {node.traits.preference}, earlier));
      part.children.back().rest_pass = add_pass(fragment, Direction::Backward);
    }
    part.children.push_back(make_part(body, fragment));
  }

  // Neighbors that need no division and agree in their preference take their share together.
  void fill_sequence(Part& part, std::span<const NodeId> items, Fragment fragment) {
    part.kind = Part::Kind::Sequence;
    while (!items.empty()) {
      Traits run;
      size_t count = 0;
      for (; count < items.size(); ++count) {
        const Traits longer = run.followed_by(tree_[items[count]].traits);
        if (longer.needs_division() || longer.has_both_preferences) break;
        run = longer;
      }
      if (count > 0) {
        const Fragment share = take_share(fragment, count == items.size());
        connect_in_turn(items.first(count), share);
        add_to_sequence(part, new_part(Part::Kind::Plain, run, share), fragment);
        if (count == items.size()) return;
      }
      const Fragment share = take_share(fragment, count + 1 == items.size());
      add_to_sequence(part, make_part(items[count], share), fragment);
      items = items.subspan(count + 1);
    }
  }

  // Splits a fragment off the front of `rest`.
  Fragment take_share(Fragment& rest, bool is_last) {
    const StateId end = is_last ? rest.exit : new_state();
    return {std::exchange(rest.entry, end), end};
  }

  void add_to_sequence(Part& sequence, Part child, Fragment rest) {
    if (rest.entry != rest.exit) child.rest_pass = add_pass(rest, Direction::Backward);
    sequence.children.push_back(std::move(child));
  }

  SyntaxTree tree_;
  Program program_;
  std::vector<Arc> arcs_;
  StateId state_count_ = 0;
  size_t part_count_ = 0;
  bool in_back_reference_ = false;
};

}  // namespace

Program compile(SyntaxTree tree) {
  return Compiler(std::move(tree)).compile();
}

}  // namespace asofdb::regex
