#include "functions/regex/divider.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/error.h"
#include "functions/strings/characters.h"

namespace asofdb::regex {
namespace {

constexpr size_t max_kept_positions = size_t{1} << 16;

}  // namespace

// The search for the rounds of an Iteration part.
struct Divider::Iteration {
  const Part& body;
  Bounds bounds;
  size_t end;
  // Where each round so far starts, the last being the one whose end is sought.
  Positions starts;
  // The rounds, by `key`, from which the end cannot be reached.
  std::set<std::pair<size_t, size_t>> dead_ends;

  std::pair<size_t, size_t> key(size_t start, size_t round) const {
    return {start, bounds.max == Bounds::unbounded ? std::min<size_t>(round, bounds.min) : round};
  }

  // A round is empty only if there are too few characters left to reach the minimum otherwise.
  bool may_end_round_at(size_t position, std::string_view text) const {
    const size_t round = starts.size();
    if (position == end) return round >= bounds.min;
    if (bounds.max != Bounds::unbounded && round >= bounds.max) return false;
    if (position == starts.back() &&
        (round >= bounds.min ||
         bounds.min - round < count_characters(text.substr(position, end - position)))) {
      return false;
    }
    return !dead_ends.contains(key(position, round + 1));
  }
};

Divider::Divider(const Program& program, Scanner& scanner)
    : program_(program), scanner_(scanner), groups_(program.group_count + 1) {}

bool Divider::divide(Extent match) {
  std::ranges::fill(groups_, std::nullopt);
  const bool holds = divide(program_.root, match);
  if (scratch_.capacity() > max_kept_positions) scratch_ = Positions();
  return holds;
}

std::optional<size_t> Divider::divide_from(size_t begin) {
  Positions ends;
  find_ends(program_.root, {begin, scanner_.text().size()}, ends);
  if (!program_.root.prefers_shortest()) std::ranges::reverse(ends);
  const auto found = std::ranges::find_if(ends, [&](size_t end) { return divide({begin, end}); });
  return found == ends.end() ? std::nullopt : std::optional<size_t>(*found);
}

bool Divider::divide(const Part& part, Extent share) {
  switch (part.kind) {
    case Part::Kind::Plain: return true;
    case Part::Kind::Capture:
      if (!divide(part.children[0], share)) return false;
      groups_[part.group] = share;
      return true;
    case Part::Kind::BackReference: return accepts(part, share);
    case Part::Kind::Iteration: return divide_iteration(part, share);
    case Part::Kind::Sequence:
      return part.traits.has_back_references ? backtrack_in_sequence(part.children, share)
                                             : divide_sequence(part.children, share);
    case Part::Kind::Alternation:
      return std::ranges::any_of(part.children, [&](const Part& branch) {
        return accepts(branch, share) && divide(branch, share);
      });
  }
  ASOFDB_UNREACHABLE();
}

bool Divider::divide_sequence(std::span<const Part> parts, Extent share) {
  const Part* const last = &parts.back();
  while (!parts.back().traits.has_captures) parts = parts.first(parts.size() - 1);
  for (const Part& part : parts) {
    size_t end = share.end;
    if (&part != last) {
      find_ends(part, share, scratch_);
      if (scratch_.size() > 1) keep_ends_that_rest_follows(part, share.end, scratch_);
      ASOFDB_CHECK(!scratch_.empty());
      end = part.prefers_shortest() ? scratch_.front() : scratch_.back();
    }
    divide(part, {share.begin, end});
    share.begin = end;
  }
  return true;
}

// As in PostgreSQL, a failure moves the end of a part's share, and never tries another division of
// the same share.
bool Divider::backtrack_in_sequence(std::span<const Part> parts, Extent share) {
  const Part& part = parts[0];
  if (parts.size() == 1) return divide(part, share);
  Positions ends;
  find_ends(part, share, ends);
  keep_ends_that_rest_follows(part, share.end, ends);
  if (!part.prefers_shortest()) std::ranges::reverse(ends);
  return std::ranges::any_of(ends, [&](size_t end) {
    if (!divide(part, {share.begin, end})) return false;
    if (backtrack_in_sequence(parts.subspan(1), {end, share.end})) return true;
    forget_groups(part);
    return false;
  });
}

// Each round takes the share that the body prefers. The groups keep what the last one captured.
bool Divider::divide_iteration(const Part& part, Extent share) {
  const Part& body = part.children[0];
  if (share.begin == share.end) {
    const bool tries_one_round =
        part.bounds.min == 0 ? !body.prefers_shortest() : part.bounds.min == 1;
    return (tries_one_round && accepts(body, share) && divide(body, share)) || part.bounds.min == 0;
  }
  Iteration iteration{body, part.bounds, share.end, {static_cast<uint32_t>(share.begin)}};
  Positions& starts = iteration.starts;
  std::optional<size_t> tried;
  while (!starts.empty()) {
    tried = next_round_end(iteration, tried);
    if (!tried) {
      iteration.dead_ends.insert(iteration.key(starts.back(), starts.size()));
      tried = starts.back();
      starts.pop_back();
      continue;
    }
    const bool is_last = *tried == share.end;
    if (is_last || body.traits.has_back_references) {
      if (!divide(body, {starts.back(), *tried})) continue;
      if (is_last) return true;
      forget_groups(body);
    }
    starts.push_back(static_cast<uint32_t>(*tried));
    tried.reset();
  }
  return false;
}

// The body's next preference after `tried`.
std::optional<size_t> Divider::next_round_end(const Iteration& iteration,
                                              std::optional<size_t> tried) {
  const bool wants_shortest = iteration.body.prefers_shortest();
  std::optional<size_t> best;
  const auto consider = [&](size_t position) {
    if (tried && (wants_shortest ? position <= *tried : position >= *tried)) return wants_shortest;
    if (!iteration.may_end_round_at(position, scanner_.text())) return true;
    best = position;
    return !wants_shortest;
  };
  scanner_.scan<Direction::Forward>(iteration.body.pass, iteration.starts.back(), iteration.end,
                                    consider);
  return best;
}

void Divider::forget_groups(const Part& part) {
  if (!part.traits.has_captures) return;
  if (part.kind == Part::Kind::Capture) groups_[part.group].reset();
  for (const Part& child : part.children) forget_groups(child);
}

bool Divider::accepts(const Part& part, Extent share) {
  find_ends(part, share, scratch_);
  return !scratch_.empty() && scratch_.back() == share.end;
}

void Divider::find_ends(const Part& part, Extent room, Positions& ends) {
  scanner_.check_cancellation();
  ends.clear();
  if (part.kind == Part::Kind::BackReference) return find_reference_ends(part, room, ends);
  scanner_.scan<Direction::Forward>(part.pass, room.begin, room.end, [&](size_t position) {
    ends.push_back(static_cast<uint32_t>(position));
    return true;
  });
}

void Divider::keep_ends_that_rest_follows(const Part& part, size_t limit, Positions& ends) {
  if (ends.empty()) return;
  // Both move towards the front, and `kept` never overtakes `next`.
  auto next = ends.rbegin();
  auto kept = ends.rbegin();
  scanner_.scan<Direction::Backward>(part.rest_pass, limit, ends.front(), [&](size_t position) {
    while (*next > position) ++next;
    if (*next == position) *kept++ = *next++;
    return next != ends.rend();
  });
  ends.erase(ends.begin(), kept.base());
}

void Divider::find_reference_ends(const Part& reference, Extent room, Positions& ends) const {
  const std::optional<Extent> captured = groups_[reference.group];
  if (!captured) return;
  if (captured->begin == captured->end) return ends.push_back(static_cast<uint32_t>(room.begin));
  std::optional<size_t> end = room.begin;
  for (size_t count = 0; end; ++count) {
    if (reference.bounds.allow(count)) ends.push_back(static_cast<uint32_t>(*end));
    if (count >= reference.bounds.min && !reference.bounds.allow(count + 1)) break;
    scanner_.check_cancellation();
    end = end_of_copy(*captured, {*end, room.end});
  }
}

std::optional<size_t> Divider::end_of_copy(Extent captured, Extent room) const {
  std::string_view wanted = scanner_.text().substr(captured.begin, captured.end - captured.begin);
  std::string_view rest = scanner_.text().substr(room.begin, room.end - room.begin);
  if (rest.starts_with(wanted)) return room.begin + wanted.size();
  if (!program_.ignores_case) return std::nullopt;
  while (!wanted.empty()) {
    if (rest.empty() || lower_case(take_code_point(wanted), program_.ctype) !=
                            lower_case(take_code_point(rest), program_.ctype)) {
      return std::nullopt;
    }
  }
  return room.end - rest.size();
}

}  // namespace asofdb::regex
