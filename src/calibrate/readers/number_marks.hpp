#pragma once

#include <optional>
#include <set>
#include <string>

namespace mpiemu::calibrate {

// A spreadsheet may put a point or a comma between thousands. This tells from a whole column whether it might have.
class NumberMarks {
 public:
  void see(const std::string& value);
  // A value that may have decimals or thousands, or nothing.
  std::optional<std::string> ambiguous_value() const;

 private:
  std::set<char> decimal_marks_;  // of values that cannot have thousands
  bool has_whole_numbers_ = false;
  std::string grouped_;  // a value that can
};

}  // namespace mpiemu::calibrate
