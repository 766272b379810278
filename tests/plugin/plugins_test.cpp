#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;

class Plugins : public testing::Test {
 protected:
  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
  const std::string plugins = "'" + source_path("examples/plugins") + "'";
};

TEST_F(Plugins, OneAddsAProtocolModel) {
  output_of(there + "mpiemu plugin -o zip.so " + plugins + "/compressing.cpp");
  const std::string options = " --plugin zip.so --platform " + plugins + "/compressing.json";
  EXPECT_THAT(output_of(there + "mpiemu explain --to 32 --bytes 1MiB" + options), HasSubstr("data, 262144 bytes"));
  EXPECT_THAT(output_of(there + "mpirun -np 4 -ppn 1" + options + program("workloads") + "halo 100000 2 2>&1"),
              AllOf(HasSubstr(" ok\n"), HasSubstr("zip compressed")));
}

TEST_F(Plugins, OneAddsAnAlgorithmAndASelector) {
  output_of(there + "mpiemu plugin -o shout.so " + plugins + "/shout.cpp");
  EXPECT_THAT(
      output_of(there + "mpirun -np 9 --plugin shout.so --selector shouting" + program("collectives") +
                "allreduce 1 2>&1"),
      AllOf(HasSubstr("ok\n"), ContainsRegex("allreduce +shout"), ContainsRegex("allreduce +recursive_doubling")));
}

TEST_F(Plugins, OneAddsAComputeModel) {
  output_of(there + "mpiemu plugin -o turbo.so " + plugins + "/turbo.cpp");
  output_of(there + "echo 'int MPI_Init(), MPI_Finalize(); int main() { MPI_Init(0, 0); return MPI_Finalize(); }' | " +
            "mpicc -x c - -o app");
  // Bursts of 1 ms and 10 ms.
  folder.write("bursts", "mpiemu-compute 1 1 3\nMPI_Init\nMPI_Finalize\nother\n3 0 1000000 1 10000000 2 0\n");
  const std::string run = there + "mpiemu run -q -np 1 --compute bursts --json - --plugin turbo.so ";
  const auto seconds_with = [&](const std::string& options) {
    return Json::parse(output_of(run + options + " ./app"))["predicted_seconds"].get<double>();
  };
  EXPECT_NEAR(seconds_with(""), 11e-3, 1e-9);
  // Twice as fast for a millisecond, it does all of the first and 2 ms of the second.
  EXPECT_NEAR(seconds_with("--set compute.model=turbo --set compute.boost_percent=100"), 0.5e-3 + 1e-3 + 8e-3, 1e-9);
  EXPECT_THAT(complaint_of(run + "--set compute.model=turbo --set compute.boost=1 ./app"), HasSubstr("boost_time"));
  EXPECT_THAT(complaint_of(run + "--set compute.model=trubo ./app"), HasSubstr("unknown compute model 'trubo'"));
  EXPECT_THAT(output_of(there + "mpiemu platforms cluster --plugin turbo.so --set compute.model=turbo"),
              ContainsRegex("compute.boost_percent +25 "));
}

TEST_F(Plugins, OneJoinsTheObservers) {
  output_of(there + "mpiemu plugin -o longest.so " + plugins + "/longest_call.cpp");
  // Rank 0 waits for a rendezvous each way: three latencies of 1 us, and 1 MB at 12.5 GB/s. Its send is complete one
  // latency before the first has arrived.
  for (const std::string isolation : {"fiber", "process"}) {
    EXPECT_THAT(output_of(there + "mpirun -np 2 --compute none --plugin longest.so --traffic traffic.csv --isolation " +
                          isolation + " --platform '" + source_path("tests/workloads/cluster.xml") + "'" +
                          program("workloads") + "pingpong 1000000 1 2>&1"),
                HasSubstr("the longest call was rank 0's MPI_Recv, for 84.000 us"));
    EXPECT_THAT(folder.read("traffic.csv"), HasSubstr("0,1,1,1000000\n"));
  }
}

TEST_F(Plugins, OneForAnotherVersionIsRefusedBeforeAnyOfItRuns) {
  folder.write("loud.cpp", "#include <cstdio>\n#include \"base/units.hpp\"\nint loaded = std::puts(\"loaded\");\n");
  output_of(there + "mpiemu plugin -o own.so loud.cpp -s -Wl,--gc-sections");
  EXPECT_THAT(output_of(there + "mpiemu platforms --plugin own.so"), HasSubstr("loaded"));
  output_of(there + "sed 's/plugin interface ./plugin interface x/' own.so > other.so");
  output_of(there + "c++ -std=c++20 -shared -fPIC -I'" + source_path("src") + "' loud.cpp -o unstamped.so");
  for (const std::string file : {"other.so", "unstamped.so"}) {
    const Outcome outcome = run_command(there + "mpirun -np 2 --plugin " + file + program("workloads") + "ring 8 1");
    EXPECT_NE(outcome.status, 0);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(file), HasSubstr("not built for this version")));
  }
  EXPECT_THAT(complaint_of(there + "mpiemu platforms --plugin absent.so"), HasSubstr("No such file"));
}

class DeclaringPlugin : public Plugins {
 protected:
  const std::string plugin = " --plugin" + program("handshake.so");
  const std::string base =
      folder.write("base.json", R"({"extends": "cluster", "paths": {"other_node": {"protocol": "mine"}},
                                                         "protocols": {"mine": {"model": "handshake"}}})");
};

TEST_F(DeclaringPlugin, HasItsLimitCalibrated) {
  std::string table = "# OSU MPI Latency Test v7.4\n# Size Latency (us)\n";
  for (int size = 1; size <= 1 << 22; size *= 2)
    table += std::to_string(size) + " " + std::to_string((size < 16384 ? 2 : 8) + size / 5e3) + "\n";
  folder.write("osu.txt", table);
  output_of(there + "mpiemu calibrate -o fitted.json --base base.json --as other_node osu.txt" + plugin);
  EXPECT_THAT(output_of(there + "mpiemu platforms fitted.json" + plugin), ContainsRegex("largest_direct +16383 "));
}

TEST_F(DeclaringPlugin, HasItsVariablesNamedAndSweptOver) {
  const std::string job = " -np 2 --ppn 1 --compute none --platform base.json" + plugin;
  const std::string ring = program("workloads") + "ring 8 1";
  EXPECT_THAT(output_of(there + "HANDSHAKE_TYPO=1 mpirun" + job + ring + " 2>&1"),
              HasSubstr("HANDSHAKE_TYPO has no effect"));
  const std::string sweep = " mpiemu sweep --state kept --vary network.latency=1us,2us" + job + ring;
  output_of(there + "HANDSHAKE_LIMIT=4" + sweep);
  EXPECT_EQ(run_command(there + "HANDSHAKE_LIMIT=4 UNRELATED=1" + sweep).err, "");
  EXPECT_THAT(run_command(there + "HANDSHAKE_LIMIT=100" + sweep).err, HasSubstr("stored points run again"));
}

}  // namespace
}  // namespace mpiemu::tests
