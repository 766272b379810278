#include "report/table.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace mpiemu::report {
namespace {

// In characters, of which UTF-8's continuation bytes start none.
std::size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

bool looks_numeric(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of("+-");
  return first == std::string::npos || std::isdigit(static_cast<unsigned char>(cell[first])) != 0;
}

bool is_formula(const std::string& cell) {
  char* end = nullptr;
  std::strtod(cell.c_str(), &end);
  return cell.find_first_of("=+-@\t\r") == 0 && cell.size() > 1 && *end != '\0';
}

std::string csv_field(const std::string& cell) {
  std::string text = is_formula(cell) ? "'" + cell : cell;
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::vector<Table::Row> Table::lines() const {
  std::vector<Row> all;
  if (!headings_.empty()) all.push_back(headings_);
  all.insert(all.end(), rows_.begin(), rows_.end());
  return all;
}

std::string Table::text() const {
  struct Column {
    std::size_t width = 0;
    bool numeric = true;
  };
  const std::vector<Row> all = lines();
  std::vector<Column> columns;
  for (const Row& row : all) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) columns[i].width = std::max(columns[i].width, width_of(row[i]));
  }
  for (const Row& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) columns[i].numeric &= looks_numeric(row[i]);
  }

  std::string text;
  for (const Row& row : all) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(columns[i].width - width_of(row[i]), ' ');
      line += (columns[i].numeric ? padding + row[i] : row[i] + padding) + "  ";
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string Table::csv() const {
  std::string text;
  for (const Row& row : lines()) {
    for (std::size_t i = 0; i < row.size(); ++i) text += (i == 0 ? "" : ",") + csv_field(row[i]);
    text += '\n';
  }
  return text;
}

}  // namespace mpiemu::report
