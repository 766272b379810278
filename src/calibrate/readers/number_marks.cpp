#include "calibrate/readers/number_marks.hpp"

#include <regex>

namespace mpiemu::calibrate {
namespace {

char mark_of_thousands(const std::string& value) { return value[value.size() - 4]; }

}  // namespace

void NumberMarks::see(const std::string& value) {
  static const std::regex in_thousands(R"([1-9]\d{0,2}[.,]\d{3})");
  const std::size_t mark = value.find_first_of(".,");
  if (mark == std::string::npos) {
    has_whole_numbers_ = true;
  } else if (std::regex_match(value, in_thousands) &&
             (grouped_.empty() || mark_of_thousands(grouped_) == value[mark])) {
    grouped_ = value;
  } else {
    decimal_marks_.insert(value[mark]);
  }
}

std::optional<std::string> NumberMarks::ambiguous_value() const {
  if (grouped_.empty()) return std::nullopt;
  const bool is_clear =
      decimal_marks_.empty() ? !has_whole_numbers_ : decimal_marks_ == std::set{mark_of_thousands(grouped_)};
  return is_clear ? std::nullopt : std::optional(grouped_);
}

}  // namespace mpiemu::calibrate
