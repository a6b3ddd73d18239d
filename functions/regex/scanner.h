#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "common/async/cancellation.h"
#include "functions/regex/dfa.h"
#include "functions/strings/characters.h"

namespace asofdb::regex {

// Runs a program's passes over one text at a time, each in time linear in what it reads. DFA states
// are made as they are needed, and all forgotten when they outgrow their budget. Positions are byte
// offsets between characters. Scans throw if the statement is cancelled.
class Scanner {
 public:
  // The program must outlive this.
  explicit Scanner(const Program& program);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  // Both must outlive the scans. `cancellation` may be null.
  void set_text(std::string_view text, const Cancellation* cancellation) {
    text_ = text;
    cancellation_ = cancellation;
    if (!truths_.empty()) evaluate_lookarounds();
  }
  std::string_view text() const { return text_; }
  void check_cancellation() const {
    if (cancellation_ != nullptr) cancellation_->check();
  }
  size_t bytes() const;

  // Reads from `at` as far as `limit`, in the pass's direction. Calls `on_accept(position)`
  // wherever the pass accepts, until that returns false. It must not start another scan.
  template <Direction Way, typename OnAccept>
  void scan(PassId pass, size_t at, size_t limit, OnAccept on_accept);

 private:
  // A scan looks for a cancellation at least this often.
  static constexpr size_t stretch_bytes = size_t{1} << 16;

  struct Step {
    Dfa::Entry entry;
    uint32_t size;  // of the character
  };
  struct SizedSymbol {
    Symbol symbol;
    uint32_t size;
  };

  struct Character {
    char32_t code_point;
    uint32_t size;
  };

  void evaluate_lookarounds();
  // Not at the text's edge.
  Character character_at(size_t at, Direction direction) const {
    std::string_view rest = text_;
    if (direction == Direction::Backward) {
      rest.remove_suffix(rest.size() - at);
      do --at;
      while (at > 0 && continues_character(rest[at]));
    }
    rest.remove_prefix(at);
    const size_t size = rest.size();
    const char32_t code_point = take_code_point(rest);
    return {code_point,
            static_cast<uint32_t>(direction == Direction::Forward ? size - rest.size() : size)};
  }
  SizedSymbol symbol_at(size_t at, Direction direction);
  Dfa::Row start_row(PassId pass, size_t at, Direction direction);
  // Any one transition, where the inner loop takes only known ones without forks.
  Step take_step(PassId pass, Dfa::Row row, size_t at, Direction direction);
  Dfa::Entry add_transition(PassId pass, Dfa::Row row, Symbol symbol, size_t at);
  // Replaces the pass's DFA by an empty one, and drops the others if all are over budget.
  void renew(PassId pass);
  Dfa::Row renew_keeping(PassId pass, Dfa::Row row);
  Dfa::Row add_state(PassId pass, Subset subset);

  const Program& program_;
  Alphabet alphabet_;
  LookaroundTruths truths_;
  SubsetBuilder builder_;
  std::vector<std::unique_ptr<Dfa>> dfas_;  // by pass; null until needed
  size_t dfa_bytes_ = 0;
  std::string_view text_;
  const Cancellation* cancellation_ = nullptr;
};

template <Direction Way, typename OnAccept>
void Scanner::scan(PassId pass, size_t at, size_t limit, OnAccept on_accept) {
  constexpr bool is_forward = Way == Direction::Forward;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text_.data());
  const Symbol* const symbols = alphabet_.byte_symbols();
  const auto next_byte = [&] { return bytes[is_forward ? at : at - 1]; };
  const auto is_short_of = [&](size_t end) { return is_forward ? at < end : at > end; };
  const auto advance = [&](size_t size) { at = is_forward ? at + size : at - size; };
  for (Dfa::Row row = start_row(pass, at, Way);;) {
    const Dfa::Entry* const table = dfas_[pass]->table();
    const size_t stop = is_forward ? std::min(limit, at + stretch_bytes)
                                   : std::max(limit, at - std::min(at, stretch_bytes));
    while (is_short_of(stop)) {
      Dfa::Entry entry = table[row + symbols[next_byte()]];
      // Most bytes leave the state as it is. Here no look-up waits for the one before it.
      if (entry == row) {
        do advance(1);
        while (at != stop && table[row + symbols[next_byte()]] == row);
        continue;
      }
      size_t size = 1;
      if (entry >= Dfa::accepts) {
        if (next_byte() >= 0x80) {
          const Character character = character_at(at, Way);
          entry = table[row + alphabet_.known_symbol(character.code_point)];
          size = character.size;
        }
        if (entry >= Dfa::is_fork) break;
        if ((entry & Dfa::accepts) != 0 && !on_accept(at)) return;
        if (entry >= Dfa::is_dead) return;
        entry &= Dfa::row_mask;
      }
      row = entry;
      advance(size);
    }
    const Step step = take_step(pass, row, at, Way);
    if ((step.entry & Dfa::accepts) != 0 && !on_accept(at)) return;
    if (!is_short_of(limit) || step.entry >= Dfa::is_dead) return;
    row = step.entry & Dfa::row_mask;
    advance(step.size);
  }
}

}  // namespace asofdb::regex
