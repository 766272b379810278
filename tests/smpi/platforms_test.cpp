#include "tests/smpi/runs.hpp"

namespace mpiemu::tests {
namespace {

using SimGridPlatforms = SmpiUser;

constexpr double tick = 1e-9;

std::string cluster(const std::string& more = "", const std::string& radical = "0-3") {
  return "<cluster id='c' prefix='n' suffix='' radical='" + radical + "' speed='1Gf' bw='10GBps' lat='1us' " + more +
         "/>";
}

TEST_F(SimGridPlatforms, CarryMessagesInAHostOverItsLoopback) {
  const std::string job = platform(cluster("core='4' loopback_bw='1GBps' loopback_lat='5us'")) + hosts("n0\nn0\n");
  EXPECT_NEAR(seconds_of(job + one_message(1000)), 6e-6, tick);
  // A rendezvous has two more latencies, and SMPI's protocol none.
  EXPECT_NEAR(seconds_of(job + one_message(16'000'000)), 16015e-6, tick);
  EXPECT_NEAR(seconds_of(job + "--set protocols.between_nodes.model=smpi" + one_message(16'000'000 - 16)), 16005e-6,
              tick);
  EXPECT_NEAR(seconds_of(job + "--network simgrid" + one_message(1000)), 6e-6, tick);
  EXPECT_NEAR(seconds_of(job + "--set network.loopback=false" + one_message(1000)), 0.3e-6, tick);
  EXPECT_THAT(notes_of(job + "--set paths.same_socket.latency=1us" + one_message(1000)),
              HasSubstr("loopback links have no effect"));
}

TEST_F(SimGridPlatforms, TakeTheirConfigUnlessTheCommandLineSaysOtherwise) {
  const std::string job =
      platform(
          "<config><prop id='smpi/os' value='0:0.001:0'/><prop id='smpi/or' value='0:0.001:0'/>"
          "<prop id='smpi/coll-selector' value='mpich'/><prop id='smpi/cpu-threshold' value='3'/></config>" +
          cluster()) +
      one_message(0);
  const Json result = result_of(job);
  EXPECT_NEAR(result["predicted_seconds"], 2002e-6, tick);
  EXPECT_EQ(result["selector"], "mpich");
  EXPECT_THAT(result["notes"].dump(), HasSubstr("smpi/cpu-threshold:3 has no effect"));
  EXPECT_NEAR(seconds_of(job + "--cfg=smpi/or:0:0:0"), 1002e-6, tick);
  EXPECT_EQ(result_of(job + "--as-smpi")["selector"], "mpich");
  EXPECT_EQ(result_of(job + "--as-smpi --cfg=smpi/coll-selector:default")["selector"], "smpi");
  EXPECT_THAT(run_command("smpirun --log=root.thres:warning" + job).err,
              HasSubstr("smpi/cpu-threshold:3 has no effect"));
}

TEST_F(SimGridPlatforms, CanTurnComputeOff) {
  const std::string job = platform("<config><prop id='smpi/simulate-computation' value='0'/></config>" + cluster()) +
                          "-np 2" + program("workloads") + "pingpong 8 1";
  EXPECT_THAT(run_command("smpirun" + job).err, HasSubstr("compute none"));
  EXPECT_THAT(run_command("smpirun --cfg=smpi/simulate-computation:yes" + job).err, HasSubstr("compute measured"));
}

TEST_F(SimGridPlatforms, NameWhatHasNoEffect) {
  const std::string job = two_hosts("><prop id='colour' value='red'/><disk id='d' read_bw='1MBps' write_bw='1MBps'/>");
  EXPECT_THAT(notes_of(job + one_message(0)), AllOf(HasSubstr("no effect: colour"), HasSubstr("disks have no effect")));
}

TEST_F(SimGridPlatforms, MayHaveSpacesInTheirHostsNames) {
  const std::string job = platform(
      "<zone id='z' routing='Full'><host id='Box A' speed='1Gf'/><host id='Box B' speed='1Gf'/>"
      "<link id='l' bandwidth='10GBps' latency='2us'/><route src='Box A' dst='Box B'><link_ctn "
      "id='l'/></route></zone>");
  EXPECT_NEAR(seconds_of(job + hosts("Box B\r\nBox A:1\r\n") + one_message(0)), 2e-6, tick);
}

TEST_F(SimGridPlatforms, GiveSmpirunTheirHostsByName) {
  const std::string job = platform(cluster("", "8-11")) + "-np 3 -map --do-not-launch true";
  EXPECT_THAT(run_command("smpirun" + job).err, testing::ContainsRegex("0 on n10,.*1 on n11,.*2 on n8,"));
  EXPECT_THAT(
      run_command("mpiemu run --display-map --do-not-launch -np 1" + platform(cluster("", "8-11")) + "true").err,
      HasSubstr("0 on n8,"));
}

TEST_F(SimGridPlatforms, HaveTheirLinksChangedInEveryMode) {
  for (const std::string mode : {"hybrid", "simgrid"}) {
    const std::string job = platform(cluster("bb_bw='2GBps' bb_lat='3us'")) + "--network " + mode + one_message(10'000);
    EXPECT_NEAR(seconds_of(job), 10e-6, tick);
    EXPECT_NEAR(seconds_of(job + "-bandwidth 1e9 -latency 2us"), 17e-6, tick);
    EXPECT_THAT(notes_of(job + "-bandwidth 20GBps"), HasSubstr("backbones and limiters keep their figures"));
    EXPECT_NEAR(seconds_of(job + "--set network.bandwidth_scale=0.5 --set network.latency_scale=0"), 10e-6, tick);
    EXPECT_NEAR(seconds_of(job + "--set 'network.link.*bone.bandwidth=5GB/s' --set network.link.c_link_1.latency=0"),
                6e-6, tick);
    EXPECT_THAT(complaint_of("smpirun" + job + "--set network.link.c_backbome.latency=0"), HasSubstr("c_backbone"));
  }
}

TEST_F(SimGridPlatforms, AreVariedBySweeps) {
  EXPECT_THAT(output_of("mpiemu sweep -np 2 --compute none --vary network.latency=1ms,3ms" + two_hosts() +
                        program("workloads") + "pingpong 4 1000"),
              testing::ContainsRegex("1ms +2.008 s.*3ms +6.008 s"));
}

TEST_F(SimGridPlatforms, KeepTheirLinksUnderAPlatformThatHasOthers) {
  two_hosts();
  const std::string json = folder.write(
      "mine.json", R"({"extends": "cluster", "network": {"topology": "simgrid", "file": "platform.xml"}})");
  output_of("mpiemu platforms " + json + " --json " + folder.path("whole.json"));
  for (const std::string& file : {json, folder.path("whole.json")})
    EXPECT_NEAR(seconds_of("--ppn 1 -platform " + file + one_message(1000)), 2e-3, 1e-4) << file;
}

// 1 MB in the first second, and 4 MB in each one after that. The link's latency is 1 ms, and from 1.5 s on 5 ms.
TEST_F(SimGridPlatforms, ChangeALinkOverTime) {
  folder.write("bandwidth.txt", "1 4000000\n");
  folder.write("latency.txt", "1.5 0.005\n");
  const std::string job = two_hosts(">", "latency='1ms' bandwidth_file='bandwidth.txt' latency_file='latency.txt'>") +
                          "--set protocols.between_nodes.eager_limit=1GB -np 2" + built("stated.c");
  const Json result = result_of(job + "send=5e6");
  EXPECT_NEAR(result["predicted_seconds"], 2.001, tick);
  EXPECT_EQ(result["network"], "simgrid");
  EXPECT_EQ(result["network_reason"], "it has profiles");
  EXPECT_NEAR(seconds_of(job + "sleep=2 send=4e6"), 3.005, tick);
  EXPECT_THAT(run_command("smpirun" + job).err, HasSubstr("network simgrid, since it has profiles"));
}

TEST_F(SimGridPlatforms, ChangeAHostsSpeedOverTime) {
  folder.write("speed.txt", "1 0.25\n5 2\n");
  result_of(two_hosts("speed_file='speed.txt'>") + "-np 1" + built("stated.c") + "flops=1.5e9 flops=2.5e9");
  EXPECT_EQ(printed, "flops=1.5e9 at 3.000: 0\nflops=2.5e9 at 6.000: 0\n");
}

TEST_F(SimGridPlatforms, EndTheJobWhenAHostOrALinkInUseFails) {
  folder.write("state.txt", "2 0\n");
  const std::string run = "smpirun --compute none -np 2 ", stated = built("stated.c");
  EXPECT_THAT(complaint_of(run + two_hosts(">", "latency='0s'>", "state_file='state.txt'>") + stated + "sleep=3"),
              HasSubstr("host b is down at 2 s"));
  const std::string job = two_hosts(">", "latency='0s' state_file='state.txt'>") + stated;
  EXPECT_THAT(complaint_of(run + job + "send=3e6"), HasSubstr("link wire is down at 2 s"));
  EXPECT_NEAR(seconds_of("-np 2" + job + "send=1e6 sleep=3"), 4, tick);
}

// A message between two stations crosses the air twice.
TEST_F(SimGridPlatforms, MayHaveWiFi) {
  const Json result = result_of(
      platform("<zone id='z' routing='Wifi'><prop id='access_point' value='router'/><host id='a' speed='1Gf'/>"
               "<host id='b' speed='1Gf'/><router id='router'/>"
               "<link id='air' sharing_policy='WIFI' bandwidth='1MBps' latency='0s'/></zone>") +
      one_message(50'000));
  EXPECT_NEAR(result["predicted_seconds"], 0.1, tick);
  EXPECT_EQ(result["network_reason"], "it has Wi-Fi");
}

TEST_F(SimGridPlatforms, MayBeWrittenInCpp) {
  const Json result =
      result_of("-platform" + program("compiled-platform.so") + built("stated.c") + "flops=1e9 send=1000");
  EXPECT_NEAR(result["predicted_seconds"], 0.502, tick);
  EXPECT_EQ(result["network_reason"], "it is written in C++");
  EXPECT_FALSE(result.contains("energy_joules"));
}

TEST_F(SimGridPlatforms, TakeOnlyTheCorrectionsThatAreAskedFor) {
  const std::string job = two_hosts() + one_message(10'000);
  const Json neutral =
      result_of(job + "--cfg=smpi/bw-factor:0:1 --cfg=smpi/lat-factor:0:1 --cfg=network/crosstraffic:0");
  EXPECT_EQ(neutral["network"], "hybrid");
  EXPECT_NEAR(seconds_of(job + "--cfg=smpi/lat-factor:0:3"), 0.013, tick);
  EXPECT_NEAR(seconds_of(job + "--cfg=network/bandwidth-factor:0.5"), 0.021, tick);
  // Its published factors, and 5% for the way back on the same link.
  EXPECT_NEAR(seconds_of(job + "--cfg=network/model:LV08"), 13.01e-3 + 0.01 * 1.05 / 0.97, tick);
  EXPECT_THAT(complaint_of("smpirun" + job + "--cfg=network/model:LV09"), HasSubstr("LV09"));
}

TEST_F(SimGridPlatforms, SayWhereAsSmpiIsNotWhatTheyAskFor) {
  const std::string message = "--as-smpi" + one_message(1000);
  const double of_smpi = seconds_of(two_hosts() + message);
  const std::string job =
      two_hosts(">", "latency='1ms'>", ">", "<config><prop id='network/model' value='LV08'/></config>") + message;
  EXPECT_EQ(seconds_of(job), of_smpi);
  EXPECT_THAT(notes_of(job), HasSubstr("network/model has no effect"));
  EXPECT_GT(seconds_of(job + "--cfg=network/model:LV08"), 2 * of_smpi);
  EXPECT_THAT(notes_of(job + "--cfg=smpi/bcast:mpich"), HasSubstr("SMPI's times for them may differ"));
}

TEST_F(SimGridPlatforms, SayWhichLatencyIsNotScaled) {
  const std::string peer = "speed='1Gf' bw_in='1MBps' bw_out='1MBps'/>";
  const std::string job = platform("<zone id='z' routing='Vivaldi'><peer id='a' coordinates='0 0 0' " + peer +
                                   "<peer id='b' coordinates='3 4 0' " + peer + "</zone>") +
                          one_message(0);
  EXPECT_NEAR(seconds_of(job), 5e-3, tick);
  EXPECT_NEAR(seconds_of(job + "--network simgrid"), 5e-3, tick);
  EXPECT_THAT(notes_of(job + "--set network.latency_scale=2"), HasSubstr("coordinates"));
}

TEST_F(SimGridPlatforms, HaveTheirModelsOnOurTopologiesToo) {
  const std::string job = "--ppn 1 --platform " + folder.write("plain.json", "{}") + one_message(12'500);
  EXPECT_NEAR(seconds_of(job), 2e-6, 1e-11);
  EXPECT_NEAR(seconds_of(job + "--cfg=network/model:LV08"), 13.01e-6 + 1e-6 / 0.97, 1e-11);
}

TEST_F(SimGridPlatforms, ShareASmallHostsCoresAmongItsRanks) {
  const std::string job = two_hosts("core='4'>") + hosts("b:2\na:2\n") + built("stated.c");
  EXPECT_NEAR(seconds_of(job + "flops=1e9"), 2, tick);
  // In the engine, the second rank has the core to itself once the first is done.
  EXPECT_NEAR(seconds_of("-np 2 --network simgrid" + job + "own-flops=1e9"), 3, tick);
}

TEST_F(SimGridPlatforms, GiveSmpisOwnTimes) {
  platform(cluster("bb_bw='20GBps' bb_lat='3us' loopback_bw='1GBps' loopback_lat='5us'"), "star.xml");
  const std::string torus =
      cluster("topology='TORUS' topo_parameters='3,3' loopback_bw='1GBps' loopback_lat='0s'", "0-8");
  platform("<zone id='z' routing='Full'>" + torus + "</zone>", "torus.xml");
  folder.write("trace.txt",
               "0 init\n1 init\n2 init\n0 compute 1e4\n0 allreduce 9000 1e4 0\n1 allreduce 9000 2e4 0\n"
               "2 allreduce 9000 0 0\n0 finalize\n1 finalize\n2 finalize\n");
  const std::string check = fmt::format("{} {} --replay-on {} --smpi " SIMGRID_PREFIX " --build ",
                                        source_path("scripts/check-smpi"), folder.path(), folder.path("star.xml"));
  EXPECT_THAT(output_of(check + build_path("")), HasSubstr("73 times compared; 0 differ"));
  // The script does tell a difference.
  EXPECT_THAT(run_command("MPIEMU_OPTIONS='--set network.latency_scale=1.1' " + check + build_path("")).out,
              Not(HasSubstr("; 0 differ")));
}

}  // namespace
}  // namespace mpiemu::tests
