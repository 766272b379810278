#include <fmt/core.h>

#include <numeric>

#include "study/collective_case.hpp"
#include "tests/support/csv.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/ranks.hpp"

namespace mpiemu::tests {
namespace {

using Traffic = std::set<std::string>;

std::string pair_in(const CsvRow& row) {
  return fmt::format("{} to {}: {} messages, {} bytes", row.at("src"), row.at("dst"), row.at("messages"),
                     row.at("bytes"));
}

Traffic traffic_of(const CsvRow& observed) {
  const int p = static_cast<int>(observed.number("comm_size"));
  const Count count = observed.number("count");
  const bool uneven = observed.number("uneven") == 1;
  study::CollectiveCase call{selectors::Function::named(observed.at("collective")),
                             count,
                             {},
                             observed.number("type_size"),
                             static_cast<int>(observed.number("root"))};
  for (int rank = 0; rank < p && uneven; ++rank) call.counts.push_back(count * ((rank + 1) % 3));
  study::CaseArguments arguments(call, p);

  const TemporaryFolder folder;
  sim::Job job = job_on("openmpi-sm", p);
  job.traffic_file = folder.path("traffic.csv");
  job.algorithms = {fmt::format("{}={},segsize={},fanout={}", observed.at("collective"), observed.at("algorithm_id"),
                                observed.at("segsize"), observed.at("fanout"))};
  run(job, [&](Port& port, int me) {
    CollectiveArguments mine = arguments.of_rank(me);
    std::vector<Count> sent(p), received(p);
    if (uneven && mine.collective == Collective::alltoallv) {
      for (int peer = 0; peer < p; ++peer) {
        sent[peer] = count * ((me + 2 * peer + 1) % 3);
        received[peer] = count * ((peer + 2 * me + 1) % 3);
      }
      mine.input.counts = sent;
      mine.output.counts = received;
    }
    finish(port, port.start({.arguments = mine}));
  });
  Traffic traffic;
  for (const CsvRow& row : read_csv(job.traffic_file)) traffic.insert(pair_in(row));
  return traffic;
}

TEST(Traffic, IsThatOfOpenMpiInEveryObservedCase) {
  std::map<CsvRow, Traffic> cases;
  for (CsvRow row : read_csv(source_path("tests/data/openmpi-4.1.4/traffic.csv"))) {
    const std::string pair = pair_in(row);
    for (const char* column : {"src", "dst", "messages", "bytes"}) row.erase(column);
    cases[row].insert(pair);
  }
  ASSERT_EQ(cases.size(), 1321);
  for (const auto& [observed, traffic] : cases)
    EXPECT_EQ(traffic_of(observed), traffic) << testing::PrintToString(observed);
}

}  // namespace
}  // namespace mpiemu::tests
