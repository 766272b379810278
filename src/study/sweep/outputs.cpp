#include "study/sweep/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "platform/quantity.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

namespace mpiemu::study {
namespace {

using report::Chart;
using report::Table;

Table::Row operator+(Table::Row left, const Table::Row& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Table::Row keys_of(const SweepPlan& plan) {
  Table::Row keys;
  for (const SweepPlan::Axis& axis : plan.axes()) keys.push_back(axis.key);
  return keys;
}

bool has_ranges(const SweepOutputs& sweep) {
  return std::ranges::any_of(sweep.results, [](const observe::Result& result) { return result.range.has_value(); });
}

bool has_energy(const SweepOutputs& sweep) {
  return std::ranges::any_of(sweep.results, [](const observe::Result& result) { return result.energy.has_value(); });
}

// Its two cells, if any point has one.
Table::Row range_of(const observe::Result& result, bool any_has_one, const std::function<std::string(Time)>& text) {
  if (!result.range) return Table::Row(any_has_one ? 2 : 0);
  return {text(result.range->front()), text(result.range->back())};
}

Table table_of(const SweepOutputs& sweep) {
  const auto first = std::ranges::find_if(sweep.results, &observe::Result::completed);
  const bool all_ran = std::ranges::all_of(sweep.results, &observe::Result::completed);
  const bool ranges = has_ranges(sweep);
  const std::size_t energies = has_energy(sweep) ? 1 : 0;
  Table table(keys_of(sweep.plan) + Table::Row{"predicted", "against the first", "in MPI"} +
              Table::Row(energies, "energy") + (ranges ? Table::Row{"fastest seed", "slowest seed"} : Table::Row{}) +
              Table::Row(all_ran ? 0 : 1, "failure"));
  for (std::size_t point = 0; point < sweep.results.size(); ++point) {
    const observe::Result& result = sweep.results[point];
    const auto ratio = [](Time part, Time whole) { return whole > Time{} ? to_seconds(part) / to_seconds(whole) : 1; };
    const Table::Row range = range_of(result, ranges, [](Time time) { return platform::format_time(time); });
    table.add(
        sweep.plan.values(point) +
        (!result.completed
             ? Table::Row(3 + energies, "-") + range + Table::Row{result.failure}
             : Table::Row{platform::format_time(result.predicted),
                          fmt::format("{:.3f}", ratio(result.predicted, first->predicted)),
                          fmt::format("{:.0f}%", 100 * ratio(result.mpi, result.mpi + result.compute + result.sleep))} +
                   Table::Row(energies, result.energy ? platform::format_energy(result.energy->of_job()) : "-") +
                   range + Table::Row(all_ran ? 0 : 1)));
  }
  return table;
}

enum class Shown : std::uint8_t { time, speedup, energy };

// Along one axis, with a curve for each combination of the others. Each speed-up starts from 1.
Chart chart_along(const SweepOutputs& sweep, std::size_t along, Shown shown) {
  const bool as_speedup = shown == Shown::speedup, as_energy = shown == Shown::energy;
  const std::vector<SweepPlan::Axis>& axes = sweep.plan.axes();
  const bool scales = axes[along].key == "np" || axes[along].key == "ranks" || axes[along].key == "nodes";
  const double longest = to_seconds(std::ranges::max(sweep.results, {}, &observe::Result::predicted).predicted);
  const auto [unit, factor] = longest >= 1      ? std::pair("seconds", 1.0)
                              : longest >= 1e-3 ? std::pair("milliseconds", 1e3)
                                                : std::pair("microseconds", 1e6);
  const auto [title, label] = as_speedup  ? std::pair("Speed-up by ", "speed-up")
                              : as_energy ? std::pair("Energy by ", "joules")
                                          : std::pair("Time by ", unit);
  Chart chart{title + axes[along].key,
              {axes[along].key, scales, scales ? std::vector<std::string>{} : axes[along].values},
              {label, scales}};
  std::map<std::string, std::size_t> curves;
  std::vector<double> first_seconds;
  for (std::size_t point = 0; point < sweep.results.size(); ++point) {
    if (!sweep.results[point].completed || (as_energy && !sweep.results[point].energy)) continue;
    const std::vector<std::string> values = sweep.plan.values(point);
    std::string name;
    for (std::size_t at = 0; at < axes.size(); ++at)
      name += at == along ? "" : fmt::format("{}{}={}", name.empty() ? "" : ", ", axes[at].key, values[at]);
    const double seconds = to_seconds(sweep.results[point].predicted);
    const auto [curve, is_new] = curves.try_emplace(name, curves.size());
    if (is_new) chart.curves.push_back({name.empty() ? "predicted" : name});
    if (is_new) first_seconds.push_back(seconds);
    chart.curves[curve->second].points.emplace_back(
        scales ? std::stod(values[along]) : static_cast<double>(sweep.plan.coordinates(point)[along]),
        as_speedup  ? first_seconds[curve->second] / seconds
        : as_energy ? sweep.results[point].energy->of_job()
                    : seconds * factor);
  }
  if (as_speedup && !chart.curves.empty()) {
    const double from = chart.curves[0].points.front().first;
    const double to = chart.curves[0].points.back().first;
    chart.curves.push_back({"ideal", Chart::Style::dashed, {{from, 1}, {to, to / from}}});
  }
  return chart;
}

// How far each axis moves the time when the others stay, at most.
Table sensitivities(const SweepOutputs& sweep) {
  Table table({"varied", "slowest over fastest, at most"});
  for (std::size_t along = 0; along < sweep.plan.axes().size(); ++along) {
    double widest = 1;
    for (const Chart::Curve& curve : chart_along(sweep, along, Shown::time).curves) {
      const auto [least, most] = std::ranges::minmax(curve.points, {}, &std::pair<double, double>::second);
      if (least.second > 0) widest = std::max(widest, most.second / least.second);
    }
    table.add({sweep.plan.axes()[along].key, fmt::format("{:.2f}", widest)});
  }
  return table;
}

}  // namespace

std::vector<std::string> SweepOutputs::notes() const {
  constexpr std::size_t most_shown = 10;
  std::map<std::string, std::size_t> points_with;
  for (const observe::Result& result : results) {
    for (const std::string& note : result.notes) ++points_with[note];
  }
  std::vector<std::pair<std::string, std::size_t>> commonest(points_with.begin(), points_with.end());
  std::ranges::stable_sort(commonest, std::greater{}, &std::pair<std::string, std::size_t>::second);
  std::vector<std::string> notes;
  for (const auto& [note, points] : commonest) {
    if (notes.size() >= most_shown && points < results.size()) {
      notes.push_back(fmt::format("--json has {} more notes", commonest.size() - notes.size()));
      break;
    }
    notes.push_back(points == results.size() ? note
                                             : fmt::format("in {} of {} points: {}", points, results.size(), note));
  }
  return notes;
}

std::string SweepOutputs::text() const { return table_of(*this).text(); }

std::string SweepOutputs::csv() const {
  const bool ranges = has_ranges(*this);
  const std::size_t energies = has_energy(*this) ? 1 : 0;
  Table table(keys_of(plan) + Table::Row{"predicted_seconds", "compute_seconds", "mpi_seconds", "failure"} +
              (ranges ? Table::Row{"least_seconds", "most_seconds"} : Table::Row{}) +
              Table::Row(energies, "energy_joules"));
  for (std::size_t point = 0; point < results.size(); ++point) {
    const observe::Result& result = results[point];
    const auto seconds = [&](Time time) { return result.completed ? fmt::format("{}", to_seconds(time)) : ""; };
    table.add(plan.values(point) +
              Table::Row{seconds(result.predicted), seconds(result.compute), seconds(result.mpi), result.failure} +
              range_of(result, ranges, seconds) +
              Table::Row(energies, result.energy ? fmt::format("{}", result.energy->of_job()) : ""));
  }
  return table.csv();
}

std::string SweepOutputs::json() const {
  using Json = nlohmann::ordered_json;
  Json document = {{"format", "mpiemu-sweep"}, {"version", 1}, {"title", title}, {"points", Json::array()}};
  for (std::size_t point = 0; point < results.size(); ++point) {
    Json values = Json::object();
    for (const std::string& value : plan.values(point)) values.emplace(plan.axes()[values.size()].key, value);
    Json entry = {{"values", values}};
    entry.update(Json::parse(report::json(results[point])));
    entry.erase("format");
    entry.erase("version");
    document["points"].push_back(entry);
  }
  return report::file_text(document);
}

std::string SweepOutputs::html() const {
  report::Page page(title);
  page.table(sensitivities(*this));
  for (const std::string& note : notes()) page.paragraph("Note: " + note);
  for (std::size_t along = 0; along < plan.axes().size(); ++along) {
    const Chart times = chart_along(*this, along, Shown::time);
    page.chart(times);
    if (times.x.logarithmic) page.chart(chart_along(*this, along, Shown::speedup));
    if (has_energy(*this)) page.chart(chart_along(*this, along, Shown::energy));
  }
  page.heading("Every point");
  page.table(table_of(*this));
  return page.html();
}

}  // namespace mpiemu::study
