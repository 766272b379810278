#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>
#include <span>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;

class StoredPoints : public testing::Test {
 protected:
  // Of each point, in microseconds.
  std::vector<double> times(const std::string& command) const {
    std::vector<double> all;
    const Json sweep_result = Json::parse(output_of(there + command));
    for (const Json& point : sweep_result.at("points"))
      all.push_back(1e6 * point.at("predicted_seconds").get<double>());
    return all;
  }
  // It runs each task of the array in turn, with what Slurm and a site add to a job's environment.
  void install_sbatch(const std::string& tasks) const {
    output_of(there + "mkdir -p bin");
    folder.write("bin/sbatch",
                 "#!/bin/sh\nshift 4\nfor task in " + tasks +
                     "; do IN_JOB=1 SLURM_ARRAY_TASK_ID=$task SLURM_JOB_ID=77 HOSTNAME=n$task UCX_TLS=tcp "
                     "OMP_NUM_THREADS=9 OMPI_MCA_plm_slurm_args=--external-launcher sh \"$@\"; done\n");
    output_of(there + "chmod +x bin/sbatch");
  }

  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && PATH=$PWD/bin:$PATH && ";
  const std::string sweep = "mpiemu sweep --json - -np 2 --ppn 1 --compute none --vary network.latency=1us,2us ";
  const std::string kept = sweep + "--state kept ";
  const std::string app = program("sensitive");
  const std::string logged = " sh -c 'echo ${IN_JOB:-0} ${SLURM_JOB_ID:-0} >>runs; exec \"$0\"'" + app;
};

TEST_F(StoredPoints, RunAgainAfterAChangeOfAnythingThatTheProgramReads) {
  folder.write("in.dat", "100");
  const double first = times(kept + app + "in.dat")[0];
  folder.write("in.dat", "300");
  EXPECT_NEAR(times(kept + app + "in.dat")[0], first + 200, 1e-6);
  folder.write("implied.dat", "50");
  EXPECT_NEAR(times(kept + app + "in.dat")[0], first + 250, 1e-6);
  EXPECT_NEAR(times("PAUSE=5 " + kept + app + "in.dat")[0], first + 255, 1e-6);
  EXPECT_THAT(run_command(there + "PAUSE=6 " + kept + app + "in.dat").err, HasSubstr("has changed"));
}

TEST_F(StoredPoints, RunAgainAfterAChangeOfWhatAScriptNames) {
  const std::string script = " sh -c 'exec \"$0\" $((${N} + $(cat n.txt)))'" + app;
  folder.write("n.txt", "10");
  const double first = times("N=1 " + kept + script)[0];
  EXPECT_NEAR(times("N=2 " + kept + script)[0], first + 1, 1e-6);
  folder.write("n.txt", "20");
  EXPECT_NEAR(times("N=2 " + kept + script)[0], first + 11, 1e-6);
}

TEST_F(StoredPoints, RunAgainOnceAFileAppearsThatTheProgramLooksFor) {
  output_of(there + "mkdir cases");
  const double first = times(kept + app + "cases")[0];
  folder.write("cases/a", "");
  EXPECT_NEAR(times(kept + app + "cases")[0], first + 1, 1e-6);
  folder.write("restart", "");
  EXPECT_NEAR(times(kept + app + "cases")[0], first + 1001, 1e-6);
}

TEST_F(StoredPoints, RunAgainAfterAChangeOfWhatAToolReadsEvenIfItIsDatedAhead) {
  const std::string script = " sh -c 'exec \"$0\" $(gzip -dc n.*)'" + app;
  const auto with = [&](const std::string& number) {
    return times("echo " + number + " | gzip >n.gz && touch -d tomorrow n.gz && " + kept + script)[0];
  };
  const double first = with("10");
  EXPECT_NEAR(with("30"), first + 20, 1e-6);
}

TEST_F(StoredPoints, TakeTurnsIfTheyShareAFile) {
  const std::string command =
      "mpiemu sweep --json - -np 2 --compute none -j4 --vary N=0,100,200,300 sh -c 'echo $N >implied.dat; sleep 0.1; "
      "exec \"$0\"'" +
      app;
  const std::vector<double> each = times(command);
  for (int point = 1; point < 4; ++point) EXPECT_NEAR(each[point] - each[0], 100 * point, 1e-6);
  EXPECT_THAT(run_command(there + command).err, HasSubstr("one at a time"));
}

TEST_F(StoredPoints, ReplaceNoInputAndNoGoodTableWithFailures) {
  folder.write("implied.dat", "7");
  EXPECT_THAT(complaint_of(there + sweep + "--csv implied.dat" + app), HasSubstr("will not overwrite"));
  EXPECT_THAT(complaint_of(there + sweep + "--csv implied.dat false"), HasSubstr("stays as it was"));
  for (const char* output : {"--json", "--traffic"})
    EXPECT_THAT(complaint_of(there + "mpirun -np 2 " + output + " implied.dat" + app), HasSubstr("will not overwrite"));
  EXPECT_EQ(folder.read("implied.dat"), "7");
  EXPECT_THAT(run_command(there + sweep + app + "<implied.dat").err, HasSubstr("no standard input"));
}

TEST_F(StoredPoints, RunAgainAfterAChangeOfAPlatformThatIsExtended) {
  folder.write("base.json", R"({"extends": "cluster", "network": {"bandwidth": "100Gbps"}})");
  folder.write("mine.json", R"({"extends": "base.json"})");
  output_of(there + sweep + "--platform mine.json --shard 1/2" + app);
  folder.write("base.json", R"({"extends": "cluster", "network": {"bandwidth": "1Gbps"}})");
  // 20,000 bytes take 160 us.
  EXPECT_THAT(times(sweep + "--platform mine.json" + app), testing::Each(testing::Gt(160)));
}

TEST_F(StoredPoints, RunAgainAfterAChangeOfAPluginTheProgramOrMpiemu) {
  output_of(there + "cp" + app + "app && cp" + program("handshake.so") + "plugin.so");
  const std::string command = there + kept + "--plugin plugin.so ./app";
  output_of(command);
  EXPECT_EQ(run_command("UNRELATED=1; export UNRELATED; " + command).err, "");
  output_of(there + "echo >>plugin.so");
  EXPECT_THAT(run_command(command).err, HasSubstr("the plugins or the settings has changed"));
  output_of(there + "echo >>app && rm kept/point-*");
  output_of(command);
  output_of(there + "echo >>app");
  EXPECT_THAT(run_command(command).err, HasSubstr("the program has changed"));
  output_of(there + R"(sed -i 's/\("the version of mpiemu": "\)/\1x/' kept/point-*.facts)");
  EXPECT_THAT(run_command(command).err, HasSubstr("the version of mpiemu has changed"));
}

TEST_F(StoredPoints, MeasureComputeAgainForOtherInput) {
  const std::string command =
      "mpiemu sweep --json - --state kept -np 1 --vary network.latency=1us" + program("working") + "work";
  const double little = times("WORK=1 " + command)[0];
  EXPECT_GT(times("WORK=40 " + command)[0], 5 * little);
}

TEST_F(StoredPoints, AreNotMixedIfSomethingChangesMeanwhile) {
  folder.write("implied.dat", "1");
  EXPECT_THAT(
      complaint_of(there + sweep +
                   "-j1 sh -c 'test -e ran && echo 2 >implied.da\\t; touch ra\\n; sleep 0.1; exec \"$0\"'" + app),
      HasSubstr("changed while the sweep ran"));
}

TEST_F(StoredPoints, RunInTheJobArrayWhateverSlurmAdds) {
  const std::vector<double> here = times(sweep + app);
  install_sbatch("1 2");
  EXPECT_EQ(times(sweep + "--slurm 2" + logged), here);
  EXPECT_EQ(folder.read("runs"), "1 77\n1 77\n");
}

TEST_F(StoredPoints, ShareComputeAmongShardsThatKeepALog) {
  install_sbatch("1 2");
  EXPECT_EQ(times(sweep + "--compute measured --slurm 2" + logged).size(), 2);
  EXPECT_EQ(folder.read("runs"), "1 77\n1 77\n1 77\n");
}

TEST_F(StoredPoints, NeverRunOnTheLoginNodeAfterAShardIsLost) {
  install_sbatch("1");
  EXPECT_THAT(complaint_of(there + sweep + "--slurm 2" + logged), HasSubstr("1 of 2 points have no result"));
  EXPECT_EQ(folder.read("runs"), "1 77\n");
}

TEST_F(StoredPoints, ServeTwoSweepsAtOnce) {
  const std::string slow = sweep + "-j1 sh -c 'sleep 0.1; exec \"$0\"'" + app;
  output_of(there + "{ PAUSE=0 " + slow + ">a & sleep 0.05; PAUSE=1000 " + slow + ">b && wait $!; }");
  const auto time_in = [&](const char* file) {
    return Json::parse(folder.read(file))["points"][1]["predicted_seconds"].get<double>();
  };
  EXPECT_NEAR(time_in("b") - time_in("a"), 1e-3, 1e-12);
  EXPECT_EQ(output_of(there + "ls -A"), "a\nb\n");
}

TEST_F(StoredPoints, NameAVariableThatNothingReads) {
  EXPECT_THAT(run_command(there + sweep + "--vary PUASE=1,2 --vary FI_PROVIDER=a,b" + app).err,
              AllOf(HasSubstr("PUASE is varied, but"), HasSubstr("FI_PROVIDER has no effect")));
}

struct Axis {
  std::string key;
  std::vector<std::string> values;
  std::string option;  // of a single run, with {} for the value
};

TEST_F(StoredPoints, OfRandomSweepsEqualSingleRuns) {
  std::vector<Axis> axes = {{"network.latency", {"1us", "3us", "20us"}, "--set network.latency={}"},
                            {"network.bandwidth", {"1GB/s", "9GB/s"}, "--set network.bandwidth={}"},
                            {"node.cores_per_socket", {"8", "16"}, "--set node.cores_per_socket={}"},
                            {"platform", {"cluster", "orfeo-thin", "bgq"}, "--platform {}"},
                            {"selector", {"mpich", "openmpi-5"}, "--selector {}"},
                            {"PAUSE", {"0", "30", "500"}, "-x PAUSE={}"},
                            {"UCX_RNDV_THRESH", {"1K", "64K"}, "-x UCX_RNDV_THRESH={}"},
                            {"SIZE", {"3", "40"}, "-x SIZE={}"},
                            {"OMP_NUM_THREADS", {"1", "3"}, "-x OMP_NUM_THREADS={}"},
                            {"cpus-per-rank", {"1", "2", "4"}, "--cpus-per-rank {}"},
                            {"np", {"3", "8", "12"}, "-np {}"},
                            {"ppn", {"1", "2", "4"}, "--ppn {}"},
                            {"map-by", {"core", "socket", "node"}, "--map-by {}"}};
  output_of(there + "mpicc -fopenmp '" + source_path("tests/programs/sensitive.c") + "' -o threads");
  std::mt19937 draw(15);  // NOLINT(cert-msc51-cpp)
  std::set<double> distinct;
  for (int round = 0; round < 16; ++round) {
    std::ranges::shuffle(axes, draw);
    const std::string subject = round % 2 == 0 ? app : " ./threads ";
    std::string command = "mpiemu sweep --json - --compute none -np 6";
    for (const Axis& axis : std::span(axes).first(3)) {
      std::vector<std::string> two;
      std::ranges::sample(axis.values, std::back_inserter(two), 2, draw);
      command += fmt::format(" --vary {}={}", axis.key, fmt::join(two, ","));
    }
    const Json sweep_result = Json::parse(output_of(fmt::format("{}{}{}'{{SIZE}}'", there, command, subject)));
    for (const Json& point : sweep_result.at("points")) {
      const Json& values = point.at("values");
      std::string single = there + "mpiemu run -q --json - --compute none -np 6";
      for (const Axis& axis : std::span(axes).first(3))
        single += ' ' + fmt::format(fmt::runtime(axis.option), values.at(axis.key).get<std::string>());
      const Json run = Json::parse(output_of(single + subject + values.value("SIZE", "0")));
      for (const char* key : {"predicted_seconds", "nodes", "messages", "isolation"})
        EXPECT_EQ(point.at(key), run.at(key)) << single;
      distinct.insert(run.at("predicted_seconds").get<double>());
    }
  }
  EXPECT_GT(distinct.size(), 50);
}

}  // namespace
}  // namespace mpiemu::tests
