#include "base/numbers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>

namespace mpiemu {

std::optional<Count> parse_number(std::string_view text, int base) {
  Count number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::optional<Bytes> parse_library_size(std::string_view text) {
  const auto last = [&] { return text.empty() ? '\0' : static_cast<char>(std::toupper(text.back())); };
  if (last() == 'B') text.remove_suffix(1);
  const std::size_t prefix = std::string_view("KMG").find(last());
  const std::size_t shift = prefix == std::string_view::npos ? 0 : 10 * (prefix + 1);
  if (shift > 0) text.remove_suffix(1);
  const std::optional<Count> number = parse_number(text);
  if (!number || *number < 0 || *number > std::numeric_limits<Bytes>::max() >> (shift + 1)) return std::nullopt;
  return *number << shift;
}

std::optional<bool> parse_library_flag(std::string_view text) {
  if (const std::optional<Count> number = parse_number(text)) return *number != 0;
  std::string word(text);
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (word == "true" || word == "t" || word == "yes" || word == "y" || word == "enabled") return true;
  if (word == "false" || word == "f" || word == "no" || word == "n" || word == "disabled") return false;
  return std::nullopt;
}

}  // namespace mpiemu
