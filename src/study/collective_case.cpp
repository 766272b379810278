#include "study/collective_case.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/parameter_files.hpp"
#include "sim/simulate.hpp"

namespace mpiemu::study {
namespace {

using enum Collective;

constexpr Bytes most_bytes = Bytes{1} << 50;

std::vector<int> node_of_each_rank(const platform::Machine& machine) {
  std::vector<int> nodes;
  nodes.reserve(machine.ranks.size());
  for (const platform::Location& location : machine.ranks) nodes.push_back(location.node);
  return nodes;
}

}  // namespace

CollectiveCase CollectiveCase::of_size(selectors::Function function, Bytes bytes) {
  const Bytes type_size = std::gcd(bytes, Bytes{4});
  return {.function = function, .count = bytes / type_size, .type_size = type_size};
}

CaseArguments::CaseArguments(CollectiveCase call, int ranks) : case_(std::move(call)), ranks_(ranks) {
  if (case_.root >= ranks) throw Error("the root is {}, but there are only {} ranks", case_.root, ranks);
  if (!case_.counts.empty()) {
    if (std::ssize(case_.counts) != ranks) throw Error("there are {} counts for {} ranks", case_.counts.size(), ranks);
    case_.count = std::ranges::max(case_.counts);
    if (has_equal_blocks(case_.function.collective) && std::ranges::min(case_.counts) != case_.count) {
      throw Error("{} has the same count on every rank", case_.function.name());
    }
  }
  if (case_.count > most_bytes / case_.type_size / ranks)
    throw Error("the ranks' blocks exceed the limit of 1 PiB in all");
  if (!has_equal_blocks(case_.function.collective)) {
    by_rank_ = lay_out(case_.counts.empty() ? std::vector<Count>(ranks, case_.count) : case_.counts);
  }
}

CaseArguments::Layout CaseArguments::lay_out(std::vector<Count> counts) {
  std::vector<Count> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), Count{0});
  return {std::move(counts), std::move(offsets)};
}

Blocks CaseArguments::blocks_in(const Layout& layout) const {
  return {.element_size = case_.type_size, .counts = layout.counts, .offsets = layout.offsets};
}

CollectiveArguments CaseArguments::of_rank(int rank, int root) {
  const Collective collective = case_.function.collective;
  const Count count = collective == barrier ? 0 : by_rank_.counts.empty() ? case_.count : by_rank_.counts[rank];
  const Blocks own{.element_size = case_.type_size, .count = count};
  const bool is_root = rank == root;
  const bool is_rooted = collective == gather || collective == gatherv || collective == reduce ||
                         collective == scatter || collective == scatterv;
  CollectiveArguments arguments{.collective = collective,
                                .input = own,
                                .output = own,
                                .ignored_count = count,
                                .root = root,
                                .in_place = case_.in_place && (is_root || !is_rooted),
                                .blocking = case_.function.blocking,
                                .commutative = case_.commutative,
                                .user_operation = !case_.commutative};
  if (collective == allgatherv || (collective == gatherv && is_root)) arguments.output = blocks_in(by_rank_);
  if (collective == reduce_scatter || (collective == scatterv && is_root)) arguments.input = blocks_in(by_rank_);
  if (collective == alltoallv || collective == alltoallw) {
    if (!all_equal_to_.contains(count)) all_equal_to_[count] = lay_out(std::vector<Count>(ranks_, count));
    arguments.input = blocks_in(by_rank_);
    arguments.output = blocks_in(all_equal_to_[count]);
  }
  // There is no payload, but the model of caches tells buffers apart.
  arguments.input.address = 2 * most_bytes;
  arguments.output.address = (case_.in_place ? 2 : 4) * most_bytes;
  return arguments;
}

std::string CaseChoice::text() const {
  std::string text(effective->name);
  if (effective->takes != colls::Takes::nothing && parameters.segsize > 0) {
    text += fmt::format(",segsize={}", parameters.segsize);
  }
  if (effective == algorithm && effective->takes == colls::Takes::segsize_and_fanout && parameters.fanout > 0) {
    text += fmt::format(",fanout={}", parameters.fanout);
  }
  return text;
}

CaseSelection::CaseSelection(const sim::Job& job, const platform::Machine& machine)
    : shape(node_of_each_rank(machine)),
      selector(job.selector.empty() ? machine.platform.selector : job.selector),
      selection({selector, machine.platform.algorithms_with(job.algorithms), with_parameter_files(job.environment),
                 shape.size(), machine.platform.collective_hardware.has_value()}),
      stack(selection.stack_for(shape)) {}

CaseChoice choose_algorithm(const sim::Job& job, const CollectiveCase& call) {
  const CaseSelection selection(job);
  CaseArguments arguments(call, selection.shape.size());
  const colls::Call at_root = selection.call(arguments.of_rank(call.root), call.root);
  const selectors::Decision decision = selection.stack->decide(at_root);
  const colls::Effective effective = colls::effective(*decision.algorithm, decision.parameters, at_root);
  return {decision.algorithm, effective.algorithm,          decision.parameters,
          selection.selector, std::string(decision.reason), std::string(effective.why)};
}

Time time_collective(sim::Job job, const CollectiveCase& call) {
  job.measure_compute = false;
  job.stack_size = Bytes{128} * 1024;
  CaseArguments arguments(call, job.machine.ranks);
  const observe::Result result = sim::simulate(job, [&](port::Port& port) {
    const port::RequestId request = port.start({.arguments = arguments.of_rank(port.identity().rank)});
    port.wait({&request, 1}, port::Need::all, port::WaitMode::block);
  });
  if (!result.completed) throw Error("{}", result.failure);
  return result.predicted;
}

}  // namespace mpiemu::study
