#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "functions/regex/program.h"

namespace asofdb::regex {

// A column of a DFA's table: the characters that a pattern cannot tell apart.
using Symbol = uint32_t;

// What an assertion needs to know of the character on one side of a position.
enum class Neighbor : uint8_t { Edge, Newline, Word, Other };

// Sorts characters into symbols, each when a text first has it.
class Alphabet {
 public:
  // Has no transitions, so that a scan leaves its inner loop at such a byte.
  static constexpr Symbol unsorted = 0;
  // Beyond either end of the text.
  static constexpr Symbol edge = 1;

  // The program must outlive this.
  explicit Alphabet(const Program& program) : program_(program) {}

  size_t size() const { return symbols_.size(); }
  size_t bytes() const { return bytes_; }

  // By byte. Those beyond ASCII are always `unsorted`.
  const Symbol* byte_symbols() const { return byte_symbols_.data(); }
  // Beyond ASCII. `unsorted` for a character that no text has had.
  Symbol known_symbol(char32_t character) const {
    const size_t page = character / page_size;
    return page < pages_.size() && pages_[page] ? (*pages_[page])[character % page_size] : unsorted;
  }
  Symbol symbol_of(char32_t character) {
    Symbol& symbol = character < 0x80 ? byte_symbols_[character] : slot_of(character);
    if (symbol == unsorted) symbol = sort(character);
    return symbol;
  }

  Neighbor neighbor(Symbol symbol) const { return symbols_[symbol].neighbor; }
  bool is_in(Symbol symbol, SetId set) const;

 private:
  struct Properties {
    Neighbor neighbor = Neighbor::Edge;
    std::vector<SetId> sets;  // ascending

    friend auto operator<=>(const Properties&, const Properties&) = default;
  };
  static constexpr size_t page_size = 256;
  using Page = std::array<Symbol, page_size>;

  Symbol& slot_of(char32_t character);
  Symbol sort(char32_t character);

  const Program& program_;
  Page byte_symbols_{};
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Properties> symbols_{2};
  std::map<Properties, Symbol> by_properties_;
  size_t bytes_ = 0;
};

}  // namespace asofdb::regex
