#pragma once

#include <string>
#include <vector>

#include "report/table.hpp"

namespace mpiemu::report {

struct Chart {
  enum class Style : std::uint8_t { line, dots, dashed };
  struct Curve {
    std::string name;  // curves of one name share a colour and an entry in the legend
    Style style = Style::line;
    std::vector<std::pair<double, double>> points;
  };
  struct Axis {
    std::string title;
    bool logarithmic = false;
    std::vector<std::string> categories;  // if given, values are positions among these
  };
  std::string title;
  Axis x;
  Axis y;
  std::vector<Curve> curves;
};

// One HTML page that needs nothing else, not even a network. All text that it is given stays text.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void heading(const std::string& text);
  void paragraph(const std::string& text);
  void list(const std::vector<std::string>& items);
  void table(const Table& table);
  void chart(const Chart& chart);
  // A figure that the function of this name in report/web/page.js draws from the JSON.
  void figure(const std::string& drawer, const std::string& json);

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace mpiemu::report
