#include "report/run_page.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "platform/quantity.hpp"
#include "report/findings.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"

namespace mpiemu::report {
namespace {

using observe::Details;
using platform::format_bytes;
using platform::format_time;
using Json = nlohmann::json;

class RunPage {
 public:
  RunPage(const observe::Result& result, const std::string& subject)
      : page(fmt::format("{} would take {} on {}", subject, format_time(result.predicted), result.platform)),
        result_(result),
        details_(*result.details),
        total_(std::max(to_seconds(result.predicted), 1e-12)),
        unit_(total_ >= 1      ? "s"
              : total_ >= 1e-3 ? "ms"
                               : "µs"),
        scale_(total_ >= 1      ? 1
               : total_ >= 1e-3 ? 1e3
                                : 1e6) {}

  void add_overview() {
    page.paragraph(fmt::format("{} ranks on {} node{}; selector {}; compute {}.", result_.ranks, result_.nodes,
                               result_.nodes == 1 ? "" : "s", result_.selector, result_.compute_mode));
    if (result_.energy) page.paragraph("Energy: " + energy(result_) + '.');
    page.list(findings(result_));
    for (const std::string& setting : result_.settings) page.paragraph("Setting: " + setting);
    for (const std::string& note : result_.notes) page.paragraph("Note: " + note);

    page.heading("Critical path");
    page.paragraph(
        "The chain of steps, across ranks, that decides when the run ends. Contention is what transfers take beyond "
        "their time on an idle network.");
    Json parts = Json::array();
    for (std::size_t at = 0; at < Details::part_names.size(); ++at) {
      const double seconds = details_.critical_path[at];
      parts.push_back(
          {{"name", fmt::format("{} {}", Details::part_names[at], share(seconds))}, {"values", {scaled(seconds)}}});
    }
    figure("strip", {{"unit", unit_}, {"total", scaled(total_)}, {"series", parts}});
  }

  void add_ranks() {
    constexpr std::size_t most_bars = 256;
    const std::size_t width = (details_.ranks.size() + most_bars - 1) / most_bars;
    Json labels = Json::array();
    Json series = {{{"name", "compute"}}, {{"name", "transfer"}}, {{"name", "waiting"}}};
    for (std::size_t first = 0; first < details_.ranks.size(); first += width) {
      const std::size_t end = std::min(first + width, details_.ranks.size());
      labels.push_back(std::to_string(first));
      std::size_t at = 0;
      for (const auto part : {&Details::RankTime::compute, &Details::RankTime::transfer, &Details::RankTime::waiting}) {
        double sum = 0;
        for (std::size_t rank = first; rank < end; ++rank) sum += details_.ranks[rank].*part;
        series[at++]["values"].push_back(scaled(sum / static_cast<double>(end - first)));
      }
    }
    page.heading("Ranks");
    page.paragraph("Inside MPI, a rank is waiting while its partner has yet to act, and all else is transfer." +
                   (width > 1 ? fmt::format(" Each bar is the mean of {} ranks.", width) : ""));
    figure("bars", {{"x", "rank"}, {"y", unit_}, {"labels", labels}, {"series", series}});
  }

  void add_calls(const std::vector<std::string>& places) {
    page.heading("Calls");
    Table calls({"call", "mean time a rank", "share", "calls"});
    for (const auto& function : result_.functions) {
      if (function.time > Time{})
        calls.add({function.name, format_time(function.time), share(to_seconds(function.time)),
                   std::to_string(function.calls)});
    }
    page.table(calls);
    Table sites({"call site", "call", "mean time a rank", "share", "calls"});
    for (std::size_t at = 0; at < places.size(); ++at) {
      const Details::Site& site = details_.sites[at];
      sites.add({places[at], site.function, format_time(from_seconds(site.seconds)), share(site.seconds),
                 std::to_string(site.calls)});
    }
    if (!places.empty()) page.table(sites);
    Table algorithms({"collective", "algorithm", "calls"});
    for (const auto& use : result_.algorithms)
      algorithms.add({use.collective, use.algorithm, std::to_string(use.calls)});
    if (!result_.algorithms.empty()) page.table(algorithms);
  }

  void add_timeline() {
    Json lanes = Json::array();
    for (const Details::Lane& lane : details_.lanes) {
      Json spans = Json::array();
      for (const Details::Span& span : lane.spans) {
        spans.push_back({scaled(span.start), scaled(span.end), span.function,
                         std::round(100 * span.in_mpi / (span.end - span.start))});
      }
      lanes.push_back({{"rank", lane.rank}, {"spans", spans}});
    }
    page.heading("Timeline");
    page.paragraph(fmt::format(
        "{}White is compute. Where calls are too many to show, they are merged, and paler for the compute between "
        "them. "
        "Scroll to zoom, drag to move, and double-click to see all.",
        std::ssize(details_.lanes) < result_.ranks ? fmt::format("It shows {} of the ranks. ", details_.lanes.size())
                                                   : ""));
    figure("timeline",
           {{"unit", unit_}, {"total", scaled(total_)}, {"functions", details_.functions}, {"lanes", lanes}});
  }

  void add_messages() {
    page.heading("Messages");
    page.paragraph(fmt::format("{} messages carry {}.", result_.messages, format_bytes(result_.bytes)));
    if (result_.messages == 0) return;
    figure("matrix", {{"ranks", result_.ranks}, {"width", details_.ranks_per_cell}, {"bytes", details_.traffic}});
    Json labels = Json::array();
    Json series = Json::array();
    for (const Details::Sizes& sizes : details_.sizes) {
      series.push_back({{"name", sizes.protocol}, {"values", sizes.messages}});
      while (labels.size() < sizes.messages.size())
        labels.push_back(format_bytes(labels.empty() ? 0 : Bytes{1} << (labels.size() - 1)));
    }
    figure("sizes", {{"x", "size, from"}, {"y", "messages"}, {"labels", labels}, {"series", series}});
    Table links({"busiest links", "carried", "busy"});
    for (const Details::Link& link : details_.links)
      links.add({link.name, format_bytes(link.bytes), share(link.busy_seconds)});
    if (!details_.links.empty()) page.table(links);
  }

  Page page;

 private:
  std::string share(double seconds) const { return fmt::format("{:.1f}%", 100 * seconds / total_); }
  double scaled(double seconds) const { return std::round(seconds * scale_ * 1e6) / 1e6; }
  void figure(const std::string& drawer, const Json& data) {
    page.figure(drawer, data.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  const observe::Result& result_;
  const Details& details_;
  double total_;
  std::string unit_;
  double scale_;
};

}  // namespace

std::string run_page(const observe::Result& result, const std::string& subject,
                     const std::vector<std::string>& places) {
  RunPage run(result, subject);
  run.add_overview();
  run.add_ranks();
  run.add_timeline();
  run.add_calls(places);
  run.add_messages();
  return run.page.html();
}

}  // namespace mpiemu::report
