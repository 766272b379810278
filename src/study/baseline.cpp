#include "study/baseline.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "platform/json_text.hpp"
#include "platform/quantity.hpp"
#include "report/json.hpp"

namespace mpiemu::study {
namespace {

using Row = Comparison::Row;
using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "mpiemu-comparison";
constexpr int format_version = 1;

std::string label_of(const Row& row) {
  return fmt::format("{}, {} ranks{}, {}", row.subject, row.ranks,
                     row.bytes > 0 ? fmt::format(", {} bytes", row.bytes) : "", row.candidate);
}

std::string time_of(const Row& row) { return platform::format_time(from_seconds(row.seconds)); }

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  Json rows = Json::array();
  for (const Row& row : comparison.rows) {
    rows.push_back({{"subject", row.subject},
                    {"ranks", row.ranks},
                    {"bytes", row.bytes},
                    {"candidate", row.candidate},
                    {"choice", row.choice},
                    {"predicted_seconds", row.seconds},
                    {"loss", row.loss}});
  }
  const Json document = {
      {"format", format_name}, {"version", format_version}, {"platform", comparison.platform}, {"rows", rows}};
  return report::file_text(document);
}

Comparison read_baseline(const std::string& path) {
  const platform::Json document = platform::parse_json(read_text_file(path), path);
  if (!document.contains("format") || document["format"] != format_name) {
    throw Error("{} is not a baseline; 'mpiemu compare --save-baseline FILE' writes one", path);
  }
  try {
    if (const int version = document.at("version"); version != format_version) {
      throw Error("{} has format version {}, and this mpiemu reads version {}", path, version, format_version);
    }
    Comparison baseline{document.at("platform")};
    for (const platform::Json& row : document.at("rows")) {
      baseline.rows.push_back({row.at("subject"), row.at("ranks"), row.at("bytes"), row.at("candidate"),
                               row.at("choice"), row.at("predicted_seconds"), row.at("loss")});
    }
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{} is a damaged baseline: {}", path, cause.substr(cause.find("] ") + 2));
  }
}

std::vector<std::string> changes(const Comparison& baseline, const Comparison& now, double tolerance) {
  std::map<std::string, const Row*> unseen;
  for (const Row& row : baseline.rows) unseen[label_of(row)] = &row;
  std::vector<std::string> lines;
  for (const Row& row : now.rows) {
    const std::string label = label_of(row);
    const auto entry = unseen.extract(label);
    if (!entry) {
      lines.push_back(label + ": not in the baseline");
      continue;
    }
    const Row& old = *entry.mapped();
    if (row.choice != old.choice) lines.push_back(fmt::format("{}: {} was {}", label, row.choice, old.choice));
    if (std::abs(row.seconds - old.seconds) > tolerance * old.seconds) {
      lines.push_back(fmt::format("{}: {} was {} ({:+.1f}%)", label, time_of(row), time_of(old),
                                  100 * (row.seconds / old.seconds - 1)));
    }
  }
  for (const auto& entry : unseen) lines.push_back(entry.first + ": in the baseline, but not run");
  return lines;
}

}  // namespace mpiemu::study
