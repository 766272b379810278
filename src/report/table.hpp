#pragma once

#include <string>
#include <vector>

namespace mpiemu::report {

// Rows of text, for a terminal or a spreadsheet.
class Table {
 public:
  using Row = std::vector<std::string>;

  // Without headings, the table is only its rows.
  explicit Table(Row headings = {}) : headings_(std::move(headings)) {}

  void add(Row row) { rows_.push_back(std::move(row)); }

  // Aligned columns: to the right where every cell starts as a number does, else to the left.
  std::string text() const;
  // RFC 4180 with plain line feeds. Text that a spreadsheet would run as a formula gets a leading apostrophe.
  std::string csv() const;
  // The headings, if there are any, and then the rows.
  std::vector<Row> lines() const;

 private:
  Row headings_;
  std::vector<Row> rows_;
};

}  // namespace mpiemu::report
