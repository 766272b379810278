#include "sim/observers/analysis.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <utility>

namespace mpiemu::sim {
namespace {

using trace::Details;

constexpr int most_lanes = 64;
constexpr std::size_t most_spans = 1500;
constexpr int most_cells = 128;
constexpr std::size_t most_links = 10;

// Merges into the last span if the two together are still short.
void append(std::vector<Details::Span>& spans, const Details::Span& span, double shortest) {
  if (spans.empty() || span.end - spans.back().start > shortest) return spans.push_back(span);
  Details::Span& last = spans.back();
  last = {last.start, span.end, last.in_mpi + span.in_mpi, span.in_mpi > last.in_mpi ? span.function : last.function};
}

Details::Site site_of(const rank::CallSite& site) {
  Details::Site described{.function = site.function.name, .calls = site.calls};
  Dl_info symbol{};
  link_map* module = nullptr;
  if (site.caller != nullptr &&
      dladdr1(site.caller, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0) {
    described.module = std::filesystem::canonical(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name);
    described.offset = reinterpret_cast<Address>(site.caller) - module->l_addr - 1;  // inside the call, not after it
  }
  return described;
}

}  // namespace

Analysis::Analysis(int ranks) : path_(ranks), ranks_per_lane_((ranks + most_lanes - 1) / most_lanes) {
  details_.ranks.resize(ranks);
  for (int rank = 0; rank < ranks; rank += ranks_per_lane_) details_.lanes.push_back({rank});
  shortest_span_.resize(details_.lanes.size());
  details_.ranks_per_cell = (ranks + most_cells - 1) / most_cells;
  const std::size_t cells = (ranks - 1) / details_.ranks_per_cell + 1;
  details_.traffic.assign(cells, std::vector<Bytes>(cells));
}

void Analysis::spent(int rank, const rank::Function* function, Time start, Time end) {
  Details::RankTime& time = details_.ranks[rank];
  const double seconds = to_seconds(end - start);
  if (function == nullptr) {
    time.compute += seconds;
    return path_.computed(rank, start, end);
  }
  (function->name == std::string_view("MPI_Finalize") ? time.waiting : time.transfer) += seconds;
  site_seconds_[function] += seconds;
  if (rank % ranks_per_lane_ == 0) add_span(rank / ranks_per_lane_, *function, to_seconds(start), to_seconds(end));
}

void Analysis::add_span(std::size_t lane, const rank::Function& function, double start, double end) {
  std::vector<std::string>& names = details_.functions;
  const auto index = static_cast<int>(std::ranges::find(names, function.name) - names.begin());
  if (index == std::ssize(names)) names.emplace_back(function.name);
  std::vector<Details::Span>& spans = details_.lanes[lane].spans;
  append(spans, {start, end, end - start, index}, shortest_span_[lane]);
  if (spans.size() <= most_spans) return;
  shortest_span_[lane] = 4 * end / most_spans;
  for (const Details::Span& span : std::exchange(spans, {})) append(spans, span, shortest_span_[lane]);
}

void Analysis::carried(const transport::Message& message, const transport::Choice& choice) {
  details_.traffic[message.source / details_.ranks_per_cell][message.destination / details_.ranks_per_cell] +=
      message.bytes;
  std::vector<Count>& sizes = sizes_[{message.path, choice.name}];
  const std::size_t bits = std::bit_width(static_cast<std::uint64_t>(message.bytes));
  sizes.resize(std::max(sizes.size(), bits + 1));
  ++sizes[bits];
}

Details Analysis::details(const rank::PortContext& ports, network::Network& network, Time end) {
  for (int rank = 0; rank < std::ssize(details_.ranks); ++rank) {
    Details::RankTime& time = details_.ranks[rank];
    const double waiting = std::min(to_seconds(path_.waiting(rank)), time.transfer);
    time.transfer -= waiting;
    time.waiting += waiting;
  }
  for (const auto& [key, site] : *ports.sites) {
    if (!site_seconds_.contains(&site.function)) continue;
    details_.sites.push_back(site_of(site));
    details_.sites.back().seconds = site_seconds_[&site.function] / static_cast<double>(details_.ranks.size());
  }
  std::ranges::stable_sort(details_.sites, std::greater{}, &Details::Site::seconds);

  std::map<std::string, std::vector<Count>> by_protocol;
  for (const auto& [key, sizes] : sizes_) {
    std::vector<Count>& sums = by_protocol[key.first->protocol + ' ' + key.second];
    sums.resize(std::max(sums.size(), sizes.size()));
    for (std::size_t bits = 0; bits < sizes.size(); ++bits) sums[bits] += sizes[bits];
  }
  for (const auto& [name, sizes] : by_protocol) details_.sizes.push_back({name, sizes});
  for (const network::LinkUse& use : network.busiest_links(most_links))
    details_.links.push_back({use.name, use.bytes, use.busy_seconds});
  std::ranges::transform(path_.parts(end), details_.critical_path.begin(), to_seconds);
  return std::move(details_);
}

}  // namespace mpiemu::sim
