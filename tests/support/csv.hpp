#pragma once

#include <map>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace mpiemu::tests {

struct CsvRow : std::map<std::string, std::string> {
  Count number(const std::string& column) const { return std::stoll(at(column)); }
};

// For files without quotes.
inline std::vector<CsvRow> read_csv(const std::string& path) {
  const std::vector<std::string> lines = split(read_text_file(path), '\n');
  const std::vector<std::string> columns = split(lines.front(), ',');
  std::vector<CsvRow> rows;
  for (std::size_t line = 1; line < lines.size() && !lines[line].empty(); ++line) {
    const std::vector<std::string> cells = split(lines[line], ',');
    CsvRow& row = rows.emplace_back();
    for (std::size_t at = 0; at < columns.size(); ++at) row[columns[at]] = cells.at(at);
  }
  return rows;
}

}  // namespace mpiemu::tests
