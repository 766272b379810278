#include <algorithm>
#include <cstdio>
#include <sstream>

#include "tests/released/release.hpp"

namespace mpiemu::tests {
namespace {

std::vector<std::string> releases() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/data/released"))) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Each, Release, testing::ValuesIn(releases()), [](const auto& each) {
  std::string name = each.param;
  std::ranges::replace(name, '.', '_');
  return name;
});

// Each object of the list, with only these keys.
Json columns(const Json& list, const std::vector<std::string>& keys) {
  EXPECT_FALSE(list.empty());
  Json rows = Json::array();
  for (const Json& item : list) {
    Json& row = rows.emplace_back();
    for (const std::string& key : keys) row[key] = item.at(key);
  }
  return rows;
}

// The mean over ranks of the compute after MPI_Finalize: the last number, in nanoseconds, on each rank's line.
double seconds_after_finalize(const std::string& saved_compute) {
  std::istringstream lines(saved_compute);
  double sum = 0;
  int ranks = 0;
  for (std::string line; std::getline(lines, line);) {
    if (std::isdigit(static_cast<unsigned char>(line[0])) == 0) continue;
    sum += std::stod(line.substr(line.rfind(' ')));
    ++ranks;
  }
  return 1e-9 * sum / ranks;
}

// Compute is stored in single precision.
void expect_same_compute(const Json& now, const Json& stored, double optional_seconds = 0) {
  const double seconds = stored.at("compute_seconds");
  EXPECT_LT(optional_seconds, 0.1 * seconds);
  EXPECT_LT(now.at("compute_seconds"), 1.0001 * seconds);
  EXPECT_GT(now.at("compute_seconds"), 0.9999 * seconds - optional_seconds);
}

TEST_P(Release, FilesAreAsTheyWereWritten) {
  EXPECT_EQ(output_of("cd '" + original + "' && sha256sum --check --quiet SHA256SUMS"), "");
}

TEST_P(Release, PlatformsKeepEveryValue) {
  for (const std::string name : {"platform.json", "gpu-platform.json"}) {
    Json stored = file(name).flatten();
    // What calibrate fitted to messages alone is read as their own limit.
    if (stored.at("/description") == "calibrated from measurements" && !file(name).contains("calibrated"))
      stored["/node/message_bandwidth"] = std::exchange(stored.at("/node/memory_bandwidth"), "unlimited");
    const Json now = json_of("platforms", name).flatten();
    for (const auto& [key, value] : stored.items()) {
      if (key != "/version") {
        EXPECT_EQ(now.value(key, Json()), value) << name << key;
      }
    }
  }
}

TEST_P(Release, CalibratedPlatformStillFitsItsBenchmark) {
  const Json scores = json_of("validate", "--platform platform.json benchmark.csv").at("scores");
  // A ping-pong follows from the file's numbers alone, while the other loops depend on models that may improve.
  EXPECT_LT(scores.at("pingpong").at("median"), 0.02);
  EXPECT_LT(scores.at("pingpong").at("p90"), 0.05);
  EXPECT_LT(scores.at("all").at("median"), 0.10);
}

TEST_P(Release, ValidationHasTheSameMeasuredPoints) {
  const std::vector<std::string> keys = {"case", "bytes", "measured_seconds"};
  EXPECT_THAT(columns(json_of("validate", arguments("validation")).at("points"), keys).get<std::vector<Json>>(),
              testing::UnorderedElementsAreArray(columns(file("validation.json").at("points"), keys)));
}

TEST_P(Release, StudyRunsTheSamePoints) {
  build("heat");
  const Json stored = file("study-result.json");
  const Json now = json_of("sweep", "study.json");
  const std::vector<std::string> keys = {"values", "completed", "platform", "compute",
                                         "ranks",  "nodes",     "messages", "bytes"};
  EXPECT_EQ(now.at("title"), stored.at("title"));
  EXPECT_EQ(columns(now.at("points"), keys), columns(stored.at("points"), keys));
  // The two differ in the network's latency.
  EXPECT_LT(now["points"][0].at("predicted_seconds"), now["points"][1].at("predicted_seconds"));
}

TEST_P(Release, BaselineHasTheRowsAndChoicesOfNow) {
  output_of(there + "mpiemu compare --baseline baseline.json --tolerance 100%" + arguments("baseline"));
}

TEST_P(Release, BaselineIsComparedRowByRow) {
  const std::string changes =
      complaint_of(there + "mpiemu compare --baseline baseline.json --json now.json --set network.latency=1ms" +
                   arguments("baseline"));
  const Json stored = file("baseline.json").at("rows");
  const Json now = file("now.json").at("rows");
  const std::vector<std::string> keys = {"subject", "ranks", "bytes", "candidate"};
  ASSERT_EQ(columns(now, keys), columns(stored, keys));
  for (std::size_t at = 0; at < stored.size(); ++at) {
    const Json& row = stored[at];
    const double ratio = now[at].at("predicted_seconds").get<double>() / row.at("predicted_seconds").get<double>();
    char percent[32];
    std::snprintf(percent, sizeof percent, "%.1f%%", 100 * (ratio - 1));
    EXPECT_THAT(changes, testing::ContainsRegex(row["subject"].get<std::string>() + ", " + row["ranks"].dump() +
                                                " ranks, " + row["bytes"].dump() + " bytes, " +
                                                row["candidate"].get<std::string>() + ": [^\n]*\\+" + percent));
  }
}

TEST_P(Release, RulesMakeTheSameChoices) {
  const Json choices = file("tuned-choices.json");
  int unlike_the_default = 0;
  for (const auto& [call, stored] : choices.items()) {
    const Json now = json_of("select", "--selector tuned.rules " + call);
    for (const auto& [key, value] : stored.items()) EXPECT_EQ(now.at(key), value) << call << ": " << key;
    unlike_the_default += json_of("select", call).at("algorithm_id") != now.at("algorithm_id");
  }
  EXPECT_GT(unlike_the_default, 0);
}

TEST_P(Release, SavedComputeGivesItsTotalUpToFinalize) {
  build("heat");
  EXPECT_EQ(output_of(there + "mpiemu run --compute compute.txt --json now.json" + arguments("heat")),
            folder.read("heat-output.txt"));
  expect_same_compute(file("now.json"), file("heat-result.json"), seconds_after_finalize(folder.read("compute.txt")));
}

TEST_P(Release, TraceReplaysItsMessagesAndItsCompute) {
  const Json stored = file("heat-result.json");
  const Json now = json_of("replay", "--platform platform.json trace");
  for (const char* const key : {"completed", "ranks", "messages", "bytes"})
    EXPECT_EQ(now.at(key), stored.at(key)) << key;
  expect_same_compute(now, stored, seconds_after_finalize(folder.read("compute.txt")));
  EXPECT_NEAR(json_of("validate", "--platform platform.json trace").at("measured_seconds"),
              stored.at("predicted_seconds"), 1e-3 * stored.at("predicted_seconds").get<double>());
}

TEST_P(Release, SweepKeepsItsStoredPointAndRunsTheMissingOneOnItsCompute) {
  build("heat");
  output_of(there + "rm sweep/point-1.json && touch -d @" + file("arguments.json").at("program_time").dump() + " heat");
  // No run takes a time of 1,234 s, so that point can only come from the folder.
  output_of(there + R"(sed -Ei 's/"predicted":[0-9]+/"predicted":1234000000000000/' sweep/point-0.json)");
  const Json stored = file("sweep-result.json").at("points");
  const Json now = json_of("sweep", "--state sweep" + arguments("sweep")).at("points");
  ASSERT_EQ(now.size(), 2);
  EXPECT_EQ(now[0].at("predicted_seconds"), 1234.0);
  for (const char* const key : {"values", "compute_seconds", "mpi_seconds", "messages", "bytes", "ranks", "nodes"}) {
    EXPECT_EQ(now[0].at(key), stored[0].at(key)) << key;
  }
  const std::vector<std::string> keys = {"name", "calls", "seconds"};
  EXPECT_EQ(columns(now[0].at("functions"), keys), columns(stored[0].at("functions"), keys));
  EXPECT_EQ(now[1].at("messages"), stored[1].at("messages"));
  expect_same_compute(now[1], stored[1]);
}

}  // namespace
}  // namespace mpiemu::tests
