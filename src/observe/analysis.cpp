#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>
#include <utility>

#include "observe/built_in.hpp"
#include "observe/critical_path.hpp"

namespace mpiemu::observe {
namespace {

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

Details::Site site_of(const Call& call) {
  Details::Site described{.function = call.function->name};
  Dl_info symbol{};
  link_map* module = nullptr;
  if (call.site != 0 &&
      dladdr1(reinterpret_cast<void*>(call.site), &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0) {
    described.module = std::filesystem::canonical(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name);
    described.offset = call.site - module->l_addr - 1;  // inside the call, not after it
  }
  return described;
}

class Analysis final : public Observer {
 public:
  Analysis(int ranks, network::Network& network);

 private:
  struct SiteUse {
    Count calls = 0;
    double seconds = 0;
  };

  void entered(int /*rank*/, const Call& call, Time /*now*/) override { ++site(call).calls; }
  void spent(int rank, const Call& call, Time start, Time end) override;
  void finished(int rank, Time now) override { path_.finished(rank, now); }
  void report(Result& result) override;

  void posted(const transport::Message& message, Time now) override { path_.posted(message, now); }
  void carried(const transport::Message& message, const transport::Choice& choice) override;
  void stepped(const transport::Message& message, const transport::LoggedStep& step) override {
    path_.stepped(message, step);
  }
  void completed(const transport::Message& message, transport::Side side, Time now) override {
    path_.completed(message, side, now);
  }
  void gone(const transport::Message& message) override { path_.gone(message); }

  SiteUse& site(const Call& call) { return sites_[{call.function->id, call.site}]; }
  void add_span(std::size_t lane, const ApiFunction& function, double start, double end);

  network::Network* network_;
  CriticalPath path_;
  Details details_;
  int ranks_per_lane_;
  std::vector<double> shortest_span_;  // by lane
  std::map<std::pair<FunctionId, Address>, SiteUse> sites_;
  std::map<std::pair<const platform::Path*, const char*>, std::vector<Count>> sizes_;
};

Analysis::Analysis(int ranks, network::Network& network)
    : network_(&network), path_(ranks), ranks_per_lane_((ranks + most_lanes - 1) / most_lanes) {
  details_.ranks.resize(ranks);
  for (int rank = 0; rank < ranks; rank += ranks_per_lane_) details_.lanes.push_back({rank});
  shortest_span_.resize(details_.lanes.size());
  details_.ranks_per_cell = (ranks + most_cells - 1) / most_cells;
  const std::size_t cells = (ranks - 1) / details_.ranks_per_cell + 1;
  details_.traffic.assign(cells, std::vector<Bytes>(cells));
}

void Analysis::spent(int rank, const Call& call, Time start, Time end) {
  const ApiFunction* const function = call.function;
  Details::RankTime& time = details_.ranks[rank];
  const double seconds = to_seconds(end - start);
  if (function == nullptr) {
    time.compute += seconds;
    return path_.computed(rank, start, end);
  }
  (function->traits.ends ? time.waiting : time.transfer) += seconds;
  site(call).seconds += seconds;
  if (rank % ranks_per_lane_ == 0) add_span(rank / ranks_per_lane_, *function, to_seconds(start), to_seconds(end));
}

void Analysis::add_span(std::size_t lane, const ApiFunction& function, double start, double end) {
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

void Analysis::report(Result& result) {
  if (!result.completed) return;
  for (int rank = 0; rank < std::ssize(details_.ranks); ++rank) {
    Details::RankTime& time = details_.ranks[rank];
    const double waiting = std::min(to_seconds(path_.waiting(rank)), time.transfer);
    time.transfer -= waiting;
    time.waiting += waiting;
  }
  for (const auto& [key, use] : sites_) {
    if (use.seconds == 0) continue;
    Details::Site& described = details_.sites.emplace_back(site_of({function_with(key.first), key.second}));
    described.calls = use.calls;
    described.seconds = use.seconds / static_cast<double>(details_.ranks.size());
  }
  std::ranges::stable_sort(details_.sites, std::greater{}, &Details::Site::seconds);

  std::map<std::string, std::vector<Count>> by_protocol;
  for (const auto& [key, sizes] : sizes_) {
    std::vector<Count>& sums = by_protocol[key.first->protocol + ' ' + key.second];
    sums.resize(std::max(sums.size(), sizes.size()));
    for (std::size_t bits = 0; bits < sizes.size(); ++bits) sums[bits] += sizes[bits];
  }
  for (const auto& [name, sizes] : by_protocol) details_.sizes.push_back({name, sizes});
  for (const network::LinkUse& use : network_->busiest_links(most_links))
    details_.links.push_back({use.name, use.bytes, use.busy_seconds});
  std::ranges::transform(path_.parts(result.predicted), details_.critical_path.begin(), to_seconds);
  result.details = std::move(details_);
}

}  // namespace

std::unique_ptr<Observer> make_analysis(int ranks, network::Network& network) {
  return std::make_unique<Analysis>(ranks, network);
}

}  // namespace mpiemu::observe
