#include "report/page.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/installation.hpp"

namespace mpiemu::report {
namespace {

using Json = nlohmann::json;

std::string element(std::string_view tag, std::string text) {
  // The ampersand comes first, since the others bring more.
  for (const auto& [character, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&apos;"}})
    boost::replace_all(text, character, entity);
  return fmt::format("<{0}>{1}</{0}>", tag, text);
}

std::string web_file(const std::string& name) { return read_text_file(installed_path("share/mpiemu/web/" + name)); }

Json json_of(const Chart::Axis& axis) {
  return {{"title", axis.title}, {"logarithmic", axis.logarithmic}, {"categories", axis.categories}};
}

}  // namespace

void Page::heading(const std::string& text) { body_ += element("h2", text) + '\n'; }
void Page::paragraph(const std::string& text) { body_ += element("p", text) + '\n'; }

void Page::list(const std::vector<std::string>& items) {
  body_ += "<ul>";
  for (const std::string& item : items) body_ += element("li", item);
  body_ += "</ul>\n";
}

void Page::table(const Table& table) {
  body_ += "<div class=scrolls><table>";
  const char* tag = "th";
  for (const Table::Row& row : table.lines()) {
    body_ += "<tr>";
    for (const std::string& cell : row) body_ += element(tag, cell);
    body_ += "</tr>\n";
    tag = "td";
  }
  body_ += "</table></div>\n";
}

void Page::chart(const Chart& chart) {
  constexpr std::array styles = {"line", "dots", "dashed"};
  Json curves = Json::array();
  for (const Chart::Curve& curve : chart.curves) {
    curves.push_back(
        {{"name", curve.name}, {"style", styles[static_cast<std::size_t>(curve.style)]}, {"points", curve.points}});
  }
  const Json data = {{"title", chart.title}, {"x", json_of(chart.x)}, {"y", json_of(chart.y)}, {"curves", curves}};
  figure("curves", data.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Page::figure(const std::string& drawer, const std::string& json) {
  // Without a "<", no text can end the script.
  body_ += fmt::format("<figure class={}><canvas></canvas><script type=application/json>{}</script></figure>\n", drawer,
                       boost::replace_all_copy(json, "<", "\\u003c"));
}

std::string Page::html() const {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content='width=device-width'>\n{}\n"
      "<style>{}</style>\n{}\n{}<script>{}</script>\n<script>{}</script>\n</html>\n",
      element("title", title_), web_file("page.css"), element("h1", title_), body_, web_file("chart.min.js"),
      web_file("page.js"));
}

}  // namespace mpiemu::report
