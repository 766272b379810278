#include "tests/transport/messages.hpp"

namespace mpiemu::tests {
namespace {

const sim::Job vader = job_on("openmpi-sm", 2);
const sim::Job tcp = spread_on("openmpi-sm", 2, {"nodes=2"});

sim::Job copying_by(const std::string& mechanism) {
  return with(vader, {{"OMPI_MCA_btl_vader_single_copy_mechanism", mechanism}});
}

TEST(Ob1, EachTransportSwitchesAtItsEagerLimitLess56) {
  EXPECT_EQ(boundary(vader, 256), "inline | eager");
  EXPECT_EQ(boundary(vader, 4040), "eager | single copy");
  EXPECT_EQ(boundary(copying_by("xpmem"), 32712), "eager | single copy");
  EXPECT_EQ(boundary(copying_by("none"), 4040), "eager | pipelined copy");
  EXPECT_EQ(boundary(tcp, 65480), "eager | put");
  EXPECT_EQ(boundary(vader, 968, Mode::isend, 0), "eager | single copy");
  EXPECT_EQ(boundary(with(vader, {{"OMPI_MCA_btl_vader_eager_limit", "8k"}}), 8136), "eager | single copy");
}

TEST(Ob1, SendsThesePackets) {
  EXPECT_THAT(packets_of(vader, 256), ElementsAre("> header and data 270"));
  EXPECT_THAT(packets_of(vader, 257), ElementsAre("> header and data 271", "< fragment handed back 0"));
  EXPECT_THAT(packets_of(vader, 8, Mode::ssend), ElementsAre("> header and data 40", "< sync ack 40"));
  EXPECT_THAT(packets_of(vader, 4041), ElementsAre("> rendezvous header 48", "< fin 24"));
  EXPECT_THAT(packets_of(tcp, 70000),
              ElementsAre("> rendezvous header 32", "< put request 56", "> data and fin 70024"));
  EXPECT_THAT(packets_of(copying_by("none"), 4040 + 32736 + 100),
              ElementsAre("> rendezvous header 4072", "< ack 40", "> fragment 32768", "> fragment 132",
                          "< fragment handed back 0", "< fragment handed back 0"));
}

TEST(Vader, AnEagerFragmentWaitsForTheReceiverToPollButTcpDoesNot) {
  EXPECT_EQ(sends_before_blocking(vader, 257, 0), 0);
  EXPECT_EQ(sends_before_blocking(tcp, 257, 0), 200);
}

TEST(FastBox, FillsWhileTheReceiverIsAway) {
  EXPECT_EQ(sends_before_blocking(vader, 8, 20), 127);  // as measured with Open MPI 4.1.4
  EXPECT_EQ(sends_before_blocking(vader, 256, 20), 4064 / 288);
  EXPECT_EQ(sends_before_blocking(vader, 8, 0), 16 + 127);
}

TEST(FastBox, IsMadeAfter16SendsForAtMost32Peers) {
  const observe::Result result = run(job_on("openmpi-sm", 41), [](Port& port, int me) {
    for (int i = 0; i < 20; ++i) {
      for (int peer = 1; peer <= 40 && me == 0; ++peer) send(port, peer, 8);
      if (me > 0) receive(port, 0, 8);
    }
  });
  EXPECT_EQ(messages_by(result, "vader fast box"), 32 * (20 - 16));
  EXPECT_EQ(messages_by(result, "vader inline"), 40 * 20 - 32 * (20 - 16));
}

TEST(Vader, ADoubleCopyNeedsTheSenderButASingleCopyDoesNot) {
  const auto received_at = [](const sim::Job& job) {
    Time time{};
    run(job, [&](Port& port, int me) {
      const port::RequestId request = me == 0 ? start_send(port, 1, 100000) : start_receive(port, 0, 100000);
      if (me == 0) port.sleep(1ms);
      finish(port, request);
      if (me == 1) time = port.now();
    });
    return time;
  };
  EXPECT_LT(received_at(vader), 20us);
  EXPECT_GT(received_at(copying_by("emulated")), 1ms);
}

TEST(Ob1, AnEagerLimitBelowItsHeaderIsRefused) {
  EXPECT_THAT(error_of([] { protocol_of(with(vader, {{"OMPI_MCA_btl_vader_eager_limit", "40"}}), 8); }),
              AllOf(HasSubstr("btl_vader_eager_limit"), HasSubstr("at least 56")));
}

}  // namespace
}  // namespace mpiemu::tests
