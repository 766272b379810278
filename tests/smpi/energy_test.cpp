#include "tests/smpi/runs.hpp"

namespace mpiemu::tests {
namespace {

class Energy : public SmpiUser {
 protected:
  // Host a has two cores and a second, slower state.
  std::string metered(const std::string& of_b = "><prop id='wattage_per_state' value='50:80'/>") const {
    return two_hosts("core='2' speed='1Gf,500Mf'><prop id='wattage_per_state' value='100:120:200,90:100:140'/>",
                     "latency='0s'><prop id='wattage_range' value='1:3'/>", of_b);
  }
  // Nodes of four cores on a crossbar of 1 MB/s.
  const std::string own = " --platform " + folder.write("own.json", R"({
      "node": {"cores_per_socket": 4}, "network": {"bandwidth": "1MB/s", "latency": "0"},
      "power": {"node_idle": "100W", "node_busy": "0.3kW", "link_idle": "2W", "link_busy": "5W"}})") +
                          ' ';
};

// Both compute for 2 s, and then the link is full for 3 s. One of a's cores takes it half way from 120 to 200 W.
TEST_F(Energy, FollowsTheLoadOfHostsAndLinks) {
  const Json result = result_of(metered() + built("stated.c") + "flops=2e9 send=3e6");
  EXPECT_NEAR(result["host_joules"], 2 * 160 + 3 * 100 + 2 * 80 + 3 * 50, 1e-6);
  EXPECT_NEAR(result["link_joules"], 2 * 1 + 3 * 3, 1e-6);
  EXPECT_NEAR(result["energy_joules"], 941, 1e-6);
}

TEST_F(Energy, IsSmpisOwnFigure) {
  const std::string job = "-np 2" + metered() + "-replay " +
                          folder.write("list", folder.write("trace",
                                                            "0 init\n1 init\n0 compute 2e9\n0 send 1 0 3e6\n1 recv 0 0 "
                                                            "3e6\n1 compute 1e9\n0 finalize\n1 finalize\n") +
                                                   '\n');
  const auto total = [&](const std::string& plugin, const std::string& label) {
    const std::string log = run_command(SIMGRID_PREFIX "/bin/smpirun --cfg=plugin:" + plugin + ' ' + job).err;
    return std::stod(log.substr(log.find(label) + label.size()));
  };
  const Json result = Json::parse(output_of("smpirun --as-smpi --json - " + job));
  EXPECT_NEAR(result["host_joules"], total("host_energy", "Total energy consumption: "), 1e-4);
  // SMPI 4.1 leaves the link idle throughout.
  if (!std::string_view(SIMGRID_RELEASE).starts_with("3.32")) return;
  EXPECT_NEAR(result["link_joules"], total("link_energy", "Total energy over all links: "), 1e-4);
}

TEST_F(Energy, FollowsTheStateThatAProgramChooses) {
  const std::string job = "-np 1" + metered() + built("stated.c");
  const Json result = result_of(job + "pstate=1 speed flops=1e9 joules");
  EXPECT_THAT(printed, AllOf(HasSubstr("speed at 0.000: 5e+08"), HasSubstr("joules at 2.000: 240")));
  EXPECT_NEAR(result["unused_joules"], 2 * 50 + 2 * 1, 1e-6);
  EXPECT_THAT(complaint_of("smpirun " + job + "pstate=2"), HasSubstr("a has no pstate 2"));
}

TEST_F(Energy, SaysWhichFiguresItLacks) {
  const std::string stated = built("stated.c");
  EXPECT_THAT(notes_of(metered(">") + stated + "sleep=1"), HasSubstr("leaves out 1 of the job's 2 hosts"));
  EXPECT_THAT(complaint_of("smpirun" + two_hosts() + stated + "joules"), HasSubstr("has no figures for power"));
  EXPECT_THAT(complaint_of("smpirun -np 1 --set power.ranks_poll=false" + stated),
              HasSubstr("needs node_idle or link_idle"));
  EXPECT_THAT(complaint_of("smpirun -np 1 --set power.node_busy=1W" + own + stated),
              HasSubstr("less than power.node_idle"));
}

// A core adds 50 W. The message fills two links for 3 s.
TEST_F(Energy, OfOurPlatformsCountsRanksThatPoll) {
  const std::string job = "-np 2 --ppn 1" + own + built("stated.c") + "flops=2e9 send=3e6 sleep=1";
  const Json result = result_of(job);
  EXPECT_EQ(result["network_reason"], "it has figures for power");
  EXPECT_NEAR(result["host_joules"], 2 * (5 * 150 + 100), 1e-6);
  // The handshake's answer, which takes no time, has used the other two.
  EXPECT_NEAR(result["link_joules"], 4 * 6 * 2 + 2 * 3 * 3, 1e-6);
  EXPECT_NEAR(result_of("--set power.ranks_poll=false " + job)["host_joules"], 2 * (2 * 150 + 4 * 100), 1e-6);
  EXPECT_EQ(result_of("--set power=null " + job)["network"], "hybrid");
}

// Two senders share a receiver's link until the shorter message is through. Each link's load adds up to its bytes.
TEST_F(Energy, OfALinkFollowsWhatOtherTransfersDoToItsLoad) {
  const std::string trace =
      folder.write("trace",
                   "0 init\n1 init\n2 init\n0 irecv 1 0 1e6\n0 irecv 2 0 3e6\n1 send 0 0 1e6\n2 send 0 0 3e6\n"
                   "0 waitall\n0 finalize\n1 finalize\n2 finalize\n");
  const Json result = result_of("--ppn 1 --set protocols.between_nodes.eager_limit=1GB" + own + "-replay " + trace);
  EXPECT_NEAR(result["link_joules"], 3 * 4 * 2 + (1 + 3 + 4) * 3, 1e-6);
}

// It is full throughout: for 1 s at 1 MB/s, and for 2 s at half of that.
TEST_F(Energy, OfALinkFollowsItsProfile) {
  folder.write("bandwidth.txt", "1 500000\n");
  const Json result =
      result_of(two_hosts(">", "latency='0s' bandwidth_file='bandwidth.txt'><prop id='wattage_range' value='10:30'/>") +
                one_message(2'000'000));
  EXPECT_NEAR(result["link_joules"], 3 * 30, 1e-6);
}

TEST_F(Energy, CountsMeasuredComputeThatWaitsForMemory) {
  const Json result =
      Json::parse(output_of("mpiemu run -np 4 --json - --set power.ranks_poll=false --set node.memory_bandwidth=1GB/s" +
                            own + program("kernels") + "triad 2000000 4"));
  const double at_work = 4 * 50 * result["compute_seconds"].get<double>();
  EXPECT_NEAR(result["host_joules"], 100 * result["predicted_seconds"].get<double>() + at_work, at_work / 100);
}

TEST_F(Energy, JoinsSweeps) {
  const std::string table =
      output_of("mpiemu sweep -np 2 --ppn 1 --compute none --vary network.bandwidth=1MB/s,2MB/s --csv " +
                folder.path("out.csv") + own + built("stated.c") + "send=2e6");
  EXPECT_THAT(table, testing::ContainsRegex("energy.*628 J.*314 J"));
  EXPECT_THAT(folder.read("out.csv"), testing::ContainsRegex("failure,energy_joules\r?\n1MB/s,2,0,2,,62[78]"));
}

}  // namespace
}  // namespace mpiemu::tests
