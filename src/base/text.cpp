#include "base/text.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <iterator>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace mpiemu {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  boost::split(pieces, text, [&](char letter) { return letter == separator; });
  for (std::string& piece : pieces) boost::trim(piece);
  return pieces;
}

std::vector<std::string> lines_of(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\u00a0", " ");
  return split(text, '\n');
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string checksum_of(std::string_view bytes) {
  boost::crc_32_type checksum;
  checksum.process_bytes(bytes.data(), bytes.size());
  return fmt::format("{:08x}", checksum.checksum());
}

}  // namespace mpiemu
