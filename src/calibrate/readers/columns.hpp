#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mpiemu::calibrate {

// What a table's header line says of the lines below it.
struct Columns {
  char separator = ' ';  // a space stands for any run of blanks
  std::size_t count = 0;
  std::optional<std::size_t> size;
  std::size_t value = 0;
  std::optional<double> seconds_per_unit;  // if the value is a time that names its unit
  bool is_rate = false;                    // the value is in MB/s, or else in messages a second
  bool counts_messages = false;
  bool is_of_many_ranks = false;  // as a column such as t_max shows
  // By meaning: a label's key, "first core", "second core", "remark", "part", "turns", "validation" or "derived type".
  std::map<std::string, std::size_t> others;

  // Nothing unless the line names a column of times or rates, and has no number for a name.
  static std::optional<Columns> from_header(const std::string& line);
  std::vector<std::string> cells_of(const std::string& line) const;
  // With a decimal comma too, where that is not the separator.
  std::optional<double> number_in(std::string cell) const;

  // Tables that hold several kinds of time give each row only one.
  std::vector<std::size_t> other_values;
};

}  // namespace mpiemu::calibrate
