#include "study/tune/trials.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "study/check/result.hpp"

namespace mpiemu::study {
namespace {

using enum Collective;

// No size between two that were tried may be slower than this, if times grow with the size.
constexpr double most_loss_between = 1.08;
constexpr int most_halvings = 4;
constexpr std::array<Bytes, 5> usual_type_sizes = {1, 4, 8, 16, 32};

// The algorithms that Open MPI makes of other collectives, which choose again.
struct Composite {
  Collective outer;
  std::string_view algorithm;
  Collective inner;
  bool passes_all_blocks;
};
constexpr std::array<Composite, 8> composites = {{{allreduce, "nonoverlapping", reduce, false},
                                                  {allreduce, "nonoverlapping", bcast, false},
                                                  {allgather, "linear", gather, false},
                                                  {allgather, "linear", bcast, true},
                                                  {allgatherv, "default", bcast, true},
                                                  {reduce_scatter, "non-overlapping", reduce, true},
                                                  {reduce_scatter_block, "basic_linear", reduce, true},
                                                  {reduce_scatter_block, "basic_linear", scatter, false}}};

// Algorithms that cut a vector fall back if it has too few elements. With many for each rank, their size is all one.
std::vector<Bytes> type_sizes_for(Collective collective, int ranks, Bytes size) {
  const bool cuts = collective == allreduce || collective == bcast || collective == reduce;
  if (!cuts) return {1};
  if (size >= Bytes{2} * ranks * usual_type_sizes.back()) return {8};
  return {usual_type_sizes.begin(), usual_type_sizes.end()};
}

}  // namespace

double Trials::seconds(const Option* option, const Series& series, Count count) {
  if (series.collective == barrier) count = 0;
  const auto [entry, is_new] = known_.try_emplace({option, series.collective, series.ranks, series.type_size, count});
  if (!is_new) return entry->second;
  sim::Job job = option == nullptr ? plain_ : tuned_;
  job.machine.ranks = series.ranks;
  const CollectiveCase call{.function = {series.collective}, .count = count, .type_size = series.type_size};
  if (option != nullptr) {
    job.algorithms.push_back(fmt::format("{}={},segsize={},fanout={}", name_of(collective_), option->algorithm->name,
                                         option->parameters.segsize, option->parameters.fanout));
    if (const auto fault = colls::is_from_a_plugin(*option->algorithm) ? find_wrong_result(job, call) : std::nullopt)
      throw Error("{}={}: {}", name_of(collective_), option->algorithm->name, *fault);
  }
  return entry->second = to_seconds(time_collective(job, call));
}

double Trials::speedup(const Option& option, int ranks, Bytes size) {
  const CollectiveCase call = CollectiveCase::of_size({collective_}, size);
  const std::vector<Bytes> tried = type_sizes_for(collective_, ranks, size);
  // So that the same simulation serves is_safe().
  const Bytes type_size = tried.size() == 1 ? tried.front() : call.type_size;
  const Series series{collective_, ranks, type_size};
  return seconds(nullptr, series, size / type_size) / seconds(&option, series, size / type_size);
}

bool Trials::holds_between(const Option& option, const Series& series, Range counts, double limit, int halvings) {
  const std::array own = {seconds(&option, series, counts.least), seconds(&option, series, counts.most)};
  const std::array usual = {seconds(nullptr, series, counts.least), seconds(nullptr, series, counts.most)};
  if (own == usual) return true;
  if (own[0] > limit * usual[0] || own[1] > limit * usual[1]) return false;
  if (std::ranges::max(own) <= most_loss_between * std::ranges::min(usual) || counts.most - counts.least < 2 ||
      halvings == most_halvings)
    return true;
  const Count middle = (counts.least + counts.most) / 2;
  return holds_between(option, series, {counts.least, middle}, limit, halvings + 1) &&
         holds_between(option, series, {middle, counts.most}, limit, halvings + 1);
}

bool Trials::calls_others(Collective collective, int ranks, Bytes size) const {
  sim::Job job = plain_;
  job.machine.ranks = ranks;
  const std::string_view chosen = choose_algorithm(job, {{collective}, size}).effective->name;
  return std::ranges::any_of(
      composites, [&](const Composite& each) { return each.outer == collective && each.algorithm == chosen; });
}

// Default rules and protocols change at powers of two, so each octave is taken by itself.
bool Trials::holds_for(Collective collective, const Option& option, int ranks, Range sizes, double limit) {
  for (Bytes least = std::max<Bytes>(sizes.least, 1), most = 0; least <= sizes.most; least = most + 1) {
    most = std::min(sizes.most, static_cast<Bytes>(2 * std::bit_floor(static_cast<std::uint64_t>(least))) - 1);
    if (collective != collective_ && !calls_others(collective, ranks, least)) continue;
    for (const Bytes type_size : type_sizes_for(collective, ranks, least)) {
      const Range counts{(least + type_size - 1) / type_size, most / type_size};
      if (counts.least <= counts.most && !holds_between(option, {collective, ranks, type_size}, counts, limit, 0))
        return false;
    }
  }
  return true;
}

bool Trials::is_safe(const Option& option, int ranks, Range sizes, double limit) {
  const auto spares = [&](const Composite& each) {
    const Count blocks = each.passes_all_blocks ? ranks : 1;
    return each.inner != collective_ ||
           holds_for(each.outer, option, ranks, {(sizes.least + blocks - 1) / blocks, sizes.most / blocks}, limit);
  };
  return holds_for(collective_, option, ranks, sizes, limit) && std::ranges::all_of(composites, spares);
}

}  // namespace mpiemu::study
