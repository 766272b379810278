#include "report/trace_agreement.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "platform/quantity.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

namespace mpiemu::report {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string time_of(double seconds) { return platform::format_time(from_seconds(seconds)); }

std::string headline(const TraceAgreement& agreement) {
  const TraceAgreement::Row& whole = agreement.whole;
  return fmt::format("The run took {}, and {} predicts {}: {:+.1f}%", time_of(whole.measured), agreement.platform,
                     time_of(whole.predicted), 100 * whole.error());
}

Table table_of(const TraceAgreement& agreement) {
  Table table({"call", "size from", "calls", "measured", "predicted", "error"});
  for (const TraceAgreement::Row& row : agreement.calls) {
    table.add({row.name, platform::format_bytes(row.from_bytes), std::to_string(row.calls), time_of(row.measured),
               time_of(row.predicted), fmt::format("{:+.1f}%", 100 * row.error())});
  }
  return table;
}

}  // namespace

std::string TraceAgreement::text() const { return headline(*this) + "\n\n" + table_of(*this).text(); }

std::string TraceAgreement::json() const {
  OrderedJson document = {{"format", "mpiemu-trace-validation"},
                          {"version", 1},
                          {"platform", platform},
                          {"measured_seconds", whole.measured},
                          {"predicted_seconds", whole.predicted},
                          {"error", whole.error()},
                          {"calls", OrderedJson::array()}};
  for (const Row& row : calls) {
    document["calls"].push_back({{"name", row.name},
                                 {"from_bytes", row.from_bytes},
                                 {"calls", row.calls},
                                 {"measured_seconds", row.measured},
                                 {"predicted_seconds", row.predicted}});
  }
  return file_text(document);
}

std::string TraceAgreement::html() const {
  Chart chart{"Time in each call and size, for the mean rank", {"measured (µs)", true}, {"predicted (µs)", true}};
  for (const Row& row : calls) {
    if (chart.curves.empty() || chart.curves.back().name != row.name)
      chart.curves.push_back({row.name, Chart::Style::dots});
    chart.curves.back().points.emplace_back(row.measured * 1e6, row.predicted * 1e6);
  }
  chart.curves.push_back({"exact", Chart::Style::dashed, {{0.1, 0.1}, {whole.measured * 1e6, whole.measured * 1e6}}});
  Page page(headline(*this));
  page.chart(chart);
  page.table(table_of(*this));
  return page.html();
}

}  // namespace mpiemu::report
