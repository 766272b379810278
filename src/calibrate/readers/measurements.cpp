#include "calibrate/readers/measurements.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/statistics.hpp"
#include "calibrate/readers/tables.hpp"
#include "colls/algorithm.hpp"

namespace mpiemu::calibrate {
namespace {

// "BinaryTree" is binary_tree, and "Linear" may be basic_linear.
std::string algorithm_named(Collective collective, const std::string& name) {
  const std::string word = bare(name);
  if (word.empty() || word == "default" || word == "0" || word == "ignore") return "";
  for (const colls::Algorithm* algorithm : colls::algorithms_of(collective)) {
    if (bare(algorithm->name) == word || bare(algorithm->name) == "basic" + word) return std::string(algorithm->name);
  }
  return std::string(colls::find_algorithm(collective, name).name);
}

// Labels that were meant for the files before it must not move a triad, so what its own file says comes first.
Setup settle_triad(const Setup& told, const Setup& labels) {
  Setup setup{.pattern = Pattern::triad,
              .ranks = told.ranks ? told.ranks : labels.ranks,
              .nodes = told.nodes ? told.nodes : labels.nodes,
              .map_by = told.map_by ? told.map_by : labels.map_by};
  if (!setup.ranks) throw Error("say how many cores ran this triad, as in --as np=16 before the file");
  if (told.distance == platform::Distance::same_socket) {
    // As in mpiemu-benchmark.
    setup.distance = told.distance;
    setup.map_by = told.map_by.value_or(platform::MapBy::core);
  }
  if (setup.nodes > setup.ranks) throw Error("a triad on {} cores cannot span {} nodes", *setup.ranks, *setup.nodes);
  return setup;
}

// Keeps only what matters to the pattern, so that like runs have equal setups.
Setup settle(const Sample& sample, const Setup& labels, const platform::Node& node) {
  const Setup& told = sample.setup;
  if (told.pattern == Pattern::triad || labels.pattern == Pattern::triad) return settle_triad(told, labels);
  const auto either = [](const auto& label, const auto& own) { return label ? label : own; };
  Setup setup{either(labels.pattern, told.pattern), labels.pattern ? labels.collective : told.collective};
  if (is_between_pairs(*setup.pattern)) {
    const bool is_stream = setup.pattern == Pattern::stream;
    setup.ranks = is_stream ? either(labels.ranks, told.ranks).value_or(2) : 2;
    if (*setup.ranks % 2 != 0) throw Error("streams run between pairs, so {} ranks cannot be", *setup.ranks);
    setup.buffers = labels.buffers.empty() ? told.buffers : labels.buffers;
    if (setup.buffers == "HH") setup.buffers.clear();
    setup.distance = either(labels.distance, told.distance);
    if (!setup.distance && sample.cores) {
      const auto [first, second] = *sample.cores;
      if (std::max(first, second) >= node.cores())
        throw Error("the platform's nodes have no core {}", std::max(first, second));
      setup.distance =
          platform::distance_between({0, first / node.cores_per_socket}, {0, second / node.cores_per_socket});
    }
    if (!setup.distance) {
      throw Error("say where the ranks of this {} lay: --as same_socket, same_node or other_node before the file",
                  setup.benchmark());
    }
  } else if (is_simulated(*setup.pattern)) {
    setup.ranks = either(labels.ranks, told.ranks);
    setup.nodes = either(labels.nodes, told.nodes);
    setup.ranks_per_node = either(labels.ranks_per_node, told.ranks_per_node);
    setup.map_by = either(labels.map_by, told.map_by);
    if (!setup.ranks)
      throw Error("say how many ranks ran this {}, as in --as np=64 before the file", setup.benchmark());
    if (setup.pattern == Pattern::collective) {
      setup.algorithm = algorithm_named(setup.collective, labels.algorithm.empty() ? told.algorithm : labels.algorithm);
    }
  }
  return setup;
}

bool is_wanted(const Sample& sample, const Labels& labels) {
  const Setup& named = labels.setup.pattern && sample.setup.pattern != Pattern::triad ? labels.setup : sample.setup;
  const auto allows = [](const auto& only, const auto& value) { return only.empty() || only.contains(value); };
  const bool has_size = named.pattern != Pattern::collective || named.collective != Collective::barrier;
  // An empty collective returns at once, and says nothing about a machine.
  if (has_size && named.pattern == Pattern::collective && sample.bytes == 0) return false;
  return allows(labels.only_benchmarks, bare(named.benchmark())) &&
         allows(labels.only_ranks, sample.setup.ranks.value_or(2)) &&
         (!has_size || allows(labels.only_sizes, sample.bytes));
}

}  // namespace

Measurements read_measurements(const std::vector<LabelledFile>& files, const platform::Node& node) {
  Measurements measurements;
  std::map<Setup, std::map<Bytes, std::vector<double>>> runs;
  for (const auto& [path, labels] : files) {
    for (const Sample& sample : read_tables(read_text_file(path), path, labels, measurements.notes)) {
      try {
        if (is_wanted(sample, labels)) runs[settle(sample, labels.setup, node)][sample.bytes].push_back(sample.seconds);
      } catch (const Error& error) {
        throw Error("{}:{}: {}", path, sample.line, error.what());
      }
    }
  }
  if (runs.empty())
    throw Error("the files hold no usable time{}", measurements.notes.empty() ? "" : "; " + measurements.notes.front());
  for (const auto& [setup, sizes] : runs) {
    Series& series = measurements.series.emplace_back(setup);
    for (const auto& [bytes, times] : sizes) series.seconds[bytes] = median(times);
  }
  return measurements;
}

}  // namespace mpiemu::calibrate
